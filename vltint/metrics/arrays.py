"""Many texts as flat arrays, so that NumPy can work on all of them at once."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np

Pair = tuple[str, Sequence[str]]  # a prediction, and its references


class Texts(NamedTuple):
    words: list[str]  # each distinct one
    tokens: np.ndarray  # indices of words, one text after another
    lengths: np.ndarray

    @classmethod
    def of(cls, texts: Sequence[Sequence[str]]) -> "Texts":
        ids: dict[str, int] = defaultdict(count().__next__)
        tokens = np.fromiter(map(ids.__getitem__, chain.from_iterable(texts)), np.int64)
        return cls(list(ids), tokens, np.fromiter(map(len, texts), np.int64))

    @property
    def starts(self) -> np.ndarray:
        return starts_of(self.lengths)

    @property
    def owners(self) -> np.ndarray:
        """Each token's text."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    @property
    def remaining(self) -> np.ndarray:
        """For each token, how many there are from it to the end of its text."""
        return np.repeat(np.cumsum(self.lengths), self.lengths) - np.arange(len(self.tokens))


def starts_of(lengths: np.ndarray) -> np.ndarray:
    return np.cumsum(lengths) - lengths


def ranges(starts: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The members of all these ranges in turn: the range of each, and its value."""
    which = np.repeat(np.arange(len(lengths)), lengths)
    return which, np.arange(len(which)) + (starts - starts_of(lengths))[which]


def changes(*columns: np.ndarray) -> np.ndarray:
    """Whether each row differs from the one before it."""
    differs = np.ones(len(columns[0]), bool)
    differs[1:] = np.any([column[1:] != column[:-1] for column in columns], axis=0)
    return differs
