"""The interface of a metric: statistics for each video and a reduction of their sum, so videos can be resampled."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from vltint._base.errors import InputError
from vltint._base.plugins import load_subclass
from vltint.data.splits import References
from vltint.metrics.arrays import Pair
from vltint.metrics.ngrams import Overlap
from vltint.metrics.protocols import prepared

Statistics = dict[str, np.ndarray]  # per metric: (videos, k), with the videos in the order of their sorted ids


@dataclass(frozen=True)
class Corpus:
    """One system's paragraphs on a split. Each list has an entry for every video that has references."""

    ids: list[str]
    predictions: list[str]  # as the protocol prepares them, and empty where there is none
    references: list[Sequence[str]]  # prepared in the same way
    sentences: list[Sequence[str] | None]  # as the system wrote them, and None where it wrote none

    @classmethod
    def of(cls, sentences: Mapping[str, Sequence[str]], references: References, protocol: str) -> Self:
        ids, pairs = sorted(references.paragraphs), prepared(sentences, references, protocol)
        return cls(ids, [said for said, _ in pairs], [truths for _, truths in pairs], list(map(sentences.get, ids)))

    @property
    def pairs(self) -> list[Pair]:
        """Each video's prediction with its references."""
        return list(zip(self.predictions, self.references, strict=True))

    @cached_property
    def _overlap(self) -> Overlap:
        return Overlap(self.pairs)


class Metric(ABC):
    """A score of paragraphs. Subclass it for one of your own; its constructor takes the metric's `options`."""

    title = ""  # what a table's caption says that the metric's name stands for
    higher_is_better = True
    uses_corpus = False  # whether a video's score depends on the other videos' references, as CIDEr's does

    @abstractmethod
    def statistics(self, corpus: Corpus) -> ArrayLike:
        """Returns a number for each video, with NaN for one that does not count. The score is then their mean.

        For any other score, it returns k numbers for each video, which add up over videos, and `reduce` is overridden.
        """

    def reduce(self, totals: np.ndarray) -> np.ndarray:
        """Takes the summed statistics of some sets of videos, (k, sets), and returns each set's score, (sets,)."""
        total, count = totals
        return total / np.maximum(count, 1)


Metrics = Mapping[str, Metric]  # by the name that heads its column


class MeanInPercent(Metric, ABC):
    def reduce(self, totals: np.ndarray) -> np.ndarray:
        return 100 * super().reduce(totals)


def build_metric(class_name: str, options: Mapping[str, Any]) -> Metric:
    what = f"The metric '{class_name}'"
    return load_subclass(class_name, Metric, what, "vltint.metrics.Metric", 0, options)(**options)


def measure(corpus: Corpus, metrics: Metrics) -> Statistics:
    """Raises InputError if a metric gives anything but finite numbers for each video."""
    return {name: _checked(name, metric, corpus) for name, metric in metrics.items()}


def _checked(name: str, metric: Metric, corpus: Corpus) -> np.ndarray:
    rows = np.asarray(metric.statistics(corpus), float)
    if rows.ndim not in (1, 2) or len(rows) != len(corpus.ids):
        raise InputError(
            f"The metric '{name}' gave the shape {rows.shape} for {len(corpus.ids)} videos. Give a row each."
        )
    if rows.ndim == 2 and type(metric).reduce is Metric.reduce:
        raise InputError(f"The metric '{name}' gives several numbers for each video, so it needs a method 'reduce'.")
    if rows.ndim == 1:
        rows = np.column_stack([np.where(np.isnan(rows), 0, rows), ~np.isnan(rows)])
    if not (np.isfinite(rows).all() and np.isfinite(score_of(metric, rows))):
        raise InputError(f"The metric '{name}' gave a number that is not finite. Does it divide by zero?")
    return rows


def scores_of(metric: Metric, totals: np.ndarray) -> np.ndarray:
    """(sets, k) -> (sets,)"""
    return np.asarray(metric.reduce(totals.T), float)


def score_of(metric: Metric, rows: np.ndarray) -> float:
    """The score of all the videos, from their statistics (videos, k)."""
    return float(scores_of(metric, rows.sum(0, keepdims=True))[0])
