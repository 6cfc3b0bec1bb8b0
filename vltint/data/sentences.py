"""Where sentences end."""

import re
from collections.abc import Iterable

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=\w)")
_ABBREVIATION = re.compile(r"(?:\b(?:mr|mrs|ms|dr|st|vs|etc|approx|oz|lbs?|tsp|tbsp)|\b[a-z]\.[a-z])\.$", re.IGNORECASE)


def split_sentences(texts: Iterable[str]) -> list[str]:
    sentences = list[str]()
    for text in texts:
        goes_on = False
        for piece in _SENTENCE_END.split(text):
            sentences.append(f"{sentences.pop()} {piece}" if goes_on else piece)
            goes_on = bool(_ABBREVIATION.search(piece[-8:]))
    return sentences
