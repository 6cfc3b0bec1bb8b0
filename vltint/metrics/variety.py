"""How much a paragraph repeats itself. N-grams end where sentences do, however the text was divided into strings."""

import re
from collections.abc import Iterable, Sequence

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


def diversity_words(sentence: str) -> list[str]:
    return sentence.lower().strip().removesuffix(".").replace(",", " ").split()


def repetition_and_diversity(texts: Sequence[str]) -> tuple[float, float]:
    sentences = [diversity_words(sentence) for sentence in split_sentences(texts)]
    bigrams = {bigram for words in sentences for bigram in zip(words, words[1:], strict=False)}  # noqa: RUF007
    phrases = [phrase for words in sentences for phrase in zip(words, words[1:], words[2:], words[3:], strict=False)]
    return 1 - len(set(phrases)) / len(phrases) if phrases else 0.0, len(bigrams) / max(sum(map(len, sentences)), 1)


def repetition(sentences: Sequence[str]) -> float:
    """R@4 of one paragraph, from 0 to 1: the share of its 4-grams that it has used before."""
    return repetition_and_diversity(sentences)[0]


def diversity(sentences: Sequence[str]) -> float:
    """Div@2 of one paragraph, from 0 to 1: distinct bigrams per word."""
    return repetition_and_diversity(sentences)[1]
