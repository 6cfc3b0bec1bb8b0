"""How much a paragraph repeats itself. N-grams end where sentences do, however the text was divided into strings."""

import math
from collections.abc import Sequence
from itertools import pairwise

from vltint.data.sentences import split_sentences
from vltint.metrics.base import Corpus, MeanInPercent


def diversity_words(sentence: str) -> list[str]:
    return sentence.lower().strip().removesuffix(".").replace(",", " ").split()


def _words_by_sentence(texts: Sequence[str]) -> list[list[str]]:
    return [diversity_words(sentence) for sentence in split_sentences(texts)]


def repetition(sentences: Sequence[str]) -> float:
    """Returns R@4 of one paragraph, from 0 to 1: the share of its 4-grams that it has used before."""
    phrases = [p for w in _words_by_sentence(sentences) for p in zip(w, w[1:], w[2:], w[3:], strict=False)]
    return 1 - len(set(phrases)) / len(phrases) if phrases else 0.0


def diversity(sentences: Sequence[str]) -> float:
    """Returns Div@2 of one paragraph, from 0 to 1: its distinct bigrams per word."""
    words = _words_by_sentence(sentences)
    return len({bigram for each in words for bigram in pairwise(each)}) / max(sum(map(len, words)), 1)


class Repetition(MeanInPercent):
    title, higher_is_better = "repeated 4-grams", False

    def statistics(self, corpus: Corpus) -> list[float]:
        return [math.nan if sentences is None else repetition(sentences) for sentences in corpus.sentences]


class Diversity(MeanInPercent):
    title = "distinct bigrams"

    def statistics(self, corpus: Corpus) -> list[float]:
        return [math.nan if sentences is None else diversity(sentences) for sentences in corpus.sentences]
