"""From a model's tokens to a sentence as people write it."""

import re


def as_prose(sentence: str) -> str:
    from nltk.tokenize import TreebankWordDetokenizer  # slow to import

    text = TreebankWordDetokenizer().detokenize(sentence.split())
    # The detokenizer expects one full stop, at the end.
    text = re.sub(r" ([.!?])(?= |$)", r"\1", text).rstrip(" ,;:")
    text = re.sub(r"(^\W*|[.!?] )(\w)", lambda start: start[1] + start[2].upper(), text)
    text = re.sub(r"\bi\b(?![.-]\w)", "I", text)
    return text if not text or text.rstrip("\"')").endswith((".", "!", "?")) else f"{text}."
