"""METEOR's own splitting of text into words, which follows a protocol's."""

import re
from functools import cache

from vltint.metrics.meteor.resources import lines_of

# Latin and Cyrillic. Any other letter is a symbol, and a word by itself.
_LETTERS = "A-Za-zÀ-ÖØ-öø-\u017e\u0400-\u0527\ua640-\ua66e\ua67e-\ua697\u1d00-\u1d7f"
_LETTER = re.compile(f"[{_LETTERS}]")
_PLAIN = re.compile(r"(?:[a-z0-9]+ |[.,] )*[a-z0-9]*")
# Each rule goes once from left to right, so `a,b,c` keeps its second comma, as in the jar.
_RULES = [
    (needed, re.compile(pattern), replacement)
    for needed, pattern, replacement in (
        ("", f"[^{_LETTERS}0-9 .'`,\u2018\u2019-]", r" \g<0> "),
        ("..", r"\.{2,}", r" \g<0> "),
        (",", r"([^0-9]),([^0-9])", r"\1 , \2"),
        (",", r"([0-9]),([^0-9])", r"\1 , \2"),
        (",", r"([^0-9]),([0-9])", r"\1 , \2"),
        ("", "[`\u2018\u2019]", "'"),
        ("", "[“”]|'{2}", ' " '),
        ("\u2013", "\u2013", "-"),
        ("--", "--", "-"),
        ("-", f"([{_LETTERS}0-9.])-([{_LETTERS}0-9])", r"\1 \2"),
        ("'", f"([^{_LETTERS}])'([^{_LETTERS}])", r"\1 ' \2"),
        ("'", f"([^{_LETTERS}0-9])'([{_LETTERS}])", r"\1 ' \2"),
        ("'", f"([{_LETTERS}])'([^{_LETTERS}])", r"\1 ' \2"),
        ("'", f"([{_LETTERS}])'([{_LETTERS}])", r"\1 '\2"),
        ("'", "([0-9])'(s)", r"\1 '\2"),
    )
]


def normalised(text: str) -> list[str]:
    """The text must have single spaces only."""
    text = text.replace("|||", "")  # as pycocoevalcap does, since the jar parts its input there
    if _PLAIN.fullmatch(text + " "):
        return text.split()
    text = f" {text} "
    for needed, pattern, replacement in _RULES:
        if needed in text:
            text = pattern.sub(replacement, text)
    words = text.split()
    for place, (word, following) in enumerate(zip(words, [*words[1:], ""], strict=False)):
        if word.endswith(".") and word.strip("."):
            words[place] = _with_final_dot(word[:-1], following)
    return " ".join(words).lower().split()


def _with_final_dot(word: str, following: str) -> str:
    if "." in word and _LETTER.search(word):
        return word.replace(".", "")
    always, before_numbers = _abbreviations()
    stays = word in always or "a" <= following[:1] <= "z" or (word in before_numbers and "0" <= following[:1] <= "9")
    return f"{word}." if stays else f"{word} ."


@cache
def _abbreviations() -> tuple[set[str], set[str]]:
    entries = [line.split() for line in lines_of("nonbreaking/english.prefixes") if line.strip()[:1] not in "#"]
    return {word for word, *mark in entries if not mark}, {word for word, *mark in entries if mark}
