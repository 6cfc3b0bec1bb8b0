"""The paired bootstrap: over videos, and over seeds where a system has several."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, TypedDict

import numpy as np

from vltint._base.errors import InputError
from vltint.metrics.base import Metrics, Statistics, scores_of

SIGNIFICANCE = 0.05
RESAMPLES = 2000
FEWEST_VIDEOS = 20  # with fewer, the bootstrap finds differences far more often than it should
_RESAMPLES_AT_ONCE = 250
# A difference that prints as 0.00 is a tie: two BLEU scores of zero differ only by their guards against 0 / 0.
TIE = 0.005


class Difference(TypedDict):
    difference: float
    low: float
    high: float
    p: float


class Resampled(NamedTuple):
    """One run. Runs on the same videos get the same resamples, so each is resampled once for all its comparisons."""

    statistics: Statistics
    scores: dict[str, np.ndarray]  # of the videos as they are, then of each resample

    def interval(self, metric: str) -> tuple[float, float]:
        return _interval(self.scores[metric][1:])


def _interval(values: np.ndarray) -> tuple[float, float]:
    low, high = np.percentile(values, [2.5, 97.5])
    return float(low), float(high)


def _random(*seed: int) -> np.random.RandomState:
    """Stored resamples must pair with later ones, and only the legacy generator is the same in every NumPy."""
    return np.random.RandomState(np.random.PCG64(seed))


@lru_cache(RESAMPLES // _RESAMPLES_AT_ONCE)
def _weights(videos: int, seed: int, first: int, count: int) -> np.ndarray:
    """How often each of some resamples holds each video."""
    draws = _random(seed, first).randint(videos, size=(count, videos), dtype=np.int64)
    return np.array([np.bincount(draw, minlength=videos) for draw in draws], float)


def resample(statistics: Statistics, metrics: Metrics, resamples: int = RESAMPLES, seed: int = 0) -> Resampled:
    totals = {name: [rows.sum(0, keepdims=True)] for name, rows in statistics.items()}
    for first in range(0, resamples, _RESAMPLES_AT_ONCE):
        for name, rows in statistics.items():
            totals[name].append(_weights(len(rows), seed, first, min(resamples - first, _RESAMPLES_AT_ONCE)) @ rows)
    scores = {name: scores_of(metrics[name], np.concatenate(each)) for name, each in totals.items()}
    for name in (name for name, values in scores.items() if not np.isfinite(values).all()):
        raise InputError(f"The metric '{name}' is not finite on some resamples of the videos. Does it divide by zero?")
    return Resampled(statistics, scores)


def paired_bootstrap(first: Sequence[Resampled], second: Sequence[Resampled]) -> dict[str, Difference]:
    """First minus second, where each side is the mean of its seeds' scores."""
    runs = [*first, *second]
    results = {}
    for name in (name for name in runs[0].scores if all(name in run.scores for run in runs)):
        ours, theirs = (np.array([run.scores[name] for run in side]) for side in (first, second))
        differences = ours.mean(0) - theirs.mean(0)
        values = differences[1:] + _luck_of_training(ours[:, 0], theirs[:, 0], len(differences) - 1)
        # Two-sided: twice the share of resamples on the far side of zero, which agrees with the interval.
        tail = min((values < TIE).sum(), (values > -TIE).sum())
        rows = np.array([run.statistics[name] for run in runs])
        # Even if all the videos that differ lean one way, tossing a coin for each would do that this often.
        by_chance = 0.5 ** (int((rows != rows[0]).any((0, 2)).sum()) - 1)
        p = max(2 * (tail + 1) / (len(values) + 1), by_chance, rows.shape[1] < FEWEST_VIDEOS)
        low, high = _interval(values)
        results[name] = Difference(difference=float(differences[0]), low=low, high=high, p=float(min(p, 1)))
    return results


def _luck_of_training(first: np.ndarray, second: np.ndarray, resamples: int) -> np.ndarray:
    """What resampling each side's seeds adds to the difference.

    A few seeds show too little spread, so it is widened as in Welch's t-test.
    """
    random, sides = _random(0, 1), [scores - scores.mean() for scores in (first, -second) if np.ptp(scores) > 0]
    if not sides:
        return np.zeros(resamples)
    seeds = np.array([len(side) for side in sides])
    draws = [random.choice(side, (resamples, len(side))).mean(1) for side in sides]
    variances = np.array([side.var(ddof=1) for side in sides]) / seeds
    freedom = variances.sum() ** 2 / (variances**2 / (seeds - 1)).sum()
    return np.sqrt(seeds / (seeds - 1)) @ draws * np.sqrt(freedom / random.chisquare(freedom, resamples))
