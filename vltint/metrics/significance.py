"""The paired bootstrap over videos."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from vltint.metrics.scores import REDUCTIONS, Statistics

SIGNIFICANCE = 0.05
RESAMPLES = 2000
_RESAMPLES_AT_ONCE = 250
# A difference that prints as 0.00 is a tie: two BLEU scores of zero differ only by their guards against 0 / 0.
_TIE = 0.005


class Difference(TypedDict):
    difference: float
    low: float
    high: float
    p: float


def paired_bootstrap(
    first: Sequence[Statistics], second: Sequence[Statistics], resamples: int = RESAMPLES, seed: int = 0
) -> dict[str, Difference | None]:
    """First minus second, in percent, where each side is the mean of its runs' corpus scores."""
    metrics = [name for name in REDUCTIONS if all(name in run for run in (*first, *second))]
    videos, random = len(first[0]["C"]), np.random.default_rng(seed)

    def differences(weights: np.ndarray) -> np.ndarray:
        def side(runs: Sequence[Statistics]) -> np.ndarray:
            return np.mean([[REDUCTIONS[name](weights @ run[name]) for name in metrics] for run in runs], axis=0)

        return 100 * (side(first) - side(second))

    sizes = np.diff([*range(0, resamples, _RESAMPLES_AT_ONCE), resamples])
    draws = (random.multinomial(videos, np.full(videos, 1 / videos), size).astype(float) for size in sizes)
    resampled = np.concatenate([differences(weights) for weights in draws], axis=1)
    results: dict[str, Difference | None] = dict.fromkeys(REDUCTIONS)
    for name, observed, values in zip(metrics, differences(np.ones((1, videos)))[:, 0], resampled, strict=True):
        low, high = np.percentile(values, [2.5, 97.5])
        # Two-sided: twice the share of resamples on the far side of zero, which agrees with the interval.
        tail = min((values < _TIE).sum(), (values > -_TIE).sum())
        p = min(2 * (tail + 1) / (resamples + 1), 1.0) if videos > 1 else 1.0
        results[name] = Difference(difference=float(observed), low=float(low), high=float(high), p=float(p))
    return results
