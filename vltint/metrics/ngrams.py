"""The n-grams that predictions share with their references, which BLEU and CIDEr both start from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vltint.metrics.arrays import Pair, Texts, changes, starts_of

LONGEST = 4


class Counts(NamedTuple):
    """A row for each distinct n-gram of each text. Rows of one n-gram in one pair stand together, as a run."""

    text: np.ndarray
    ngram: np.ndarray
    times: np.ndarray
    run: np.ndarray
    run_starts: np.ndarray
    predicted: np.ndarray  # per run, the count in the prediction
    referenced: np.ndarray  # per run, the highest count in a reference


class Overlap:
    """Texts are numbered pair by pair, the prediction first. Pairs of different `corpora` share no n-gram."""

    def __init__(self, pairs: Sequence[Pair], corpora: np.ndarray | None = None) -> None:
        texts = Texts.of([text.split() for prediction, truths in pairs for text in (prediction, *truths)])
        sizes = np.array([1 + len(truths) for _, truths in pairs], np.int64)
        self.corpora = np.zeros(len(pairs), np.int64) if corpora is None else corpora
        self.lengths, self.pair_of = texts.lengths, np.repeat(np.arange(len(pairs)), sizes)
        self.predictions, self.references = starts_of(sizes), sizes - 1  # per pair: a text, and a count
        self.is_prediction = changes(self.pair_of)

        self.orders: list[Counts] = []
        owners, remaining, places = texts.owners, texts.remaining, np.arange(len(texts.tokens))
        ngrams = self.corpora[self.pair_of[owners]]
        for size in range(1, LONGEST + 1):
            fits = remaining[places] >= size
            places = places[fits]
            _, ngrams = np.unique(
                ngrams[fits] * len(texts.words) + texts.tokens[places + size - 1], return_inverse=True
            )
            self.orders.append(self._counted(ngrams, owners[places]))

    def _counted(self, ngrams: np.ndarray, owners: np.ndarray) -> Counts:
        keys, count = np.unique(ngrams * len(self.lengths) + owners, return_counts=True)
        ngram, text = np.divmod(keys, len(self.lengths))
        begins = changes(ngram, self.pair_of[text])
        starts, predicted = np.flatnonzero(begins), count * self.is_prediction[text]
        referenced = np.maximum.reduceat(count - predicted, starts)
        return Counts(text, ngram, count, np.cumsum(begins) - 1, starts, predicted[starts], referenced)
