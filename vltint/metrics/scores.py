"""Each paragraph metric as statistics per video and a reduction of their sum, so that videos can be resampled."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from vltint.data.splits import References
from vltint.metrics.bleu import bleu_counts, bleu_score
from vltint.metrics.cider import cider
from vltint.metrics.meteor.score import meteor_counts, meteor_score
from vltint.metrics.ngrams import Overlap
from vltint.metrics.protocols import prepared
from vltint.metrics.rouge import rouge
from vltint.metrics.variety import repetition_and_diversity

Statistics = dict[str, np.ndarray]  # per metric: (videos, k), videos in the order of their sorted ids
Reductions = Mapping[str, Callable[[np.ndarray], np.ndarray]]

LOWER_IS_BETTER = {"R@4"}


def mean(totals: np.ndarray) -> np.ndarray:
    """Of rows (value, 1), with (0, 0) for a video that does not count."""
    return totals[..., 0] / np.maximum(totals[..., 1], 1)


REDUCTIONS: Reductions = {"B@4": bleu_score, "M": meteor_score, "C": mean, "R": mean, "R@4": mean, "Div@2": mean}
METRICS = tuple(REDUCTIONS)


def percent(statistics: Statistics, reductions: Reductions = REDUCTIONS) -> dict[str, float]:
    return {name: 100 * float(reduce(statistics[name].sum(0))) for name, reduce in reductions.items()}


def measure(predictions: Mapping[str, Sequence[str]], references: References, protocol: str) -> Statistics:
    """A video with no prediction counts as an empty paragraph, except in the diversity metrics."""
    pairs, names = prepared(predictions, references, protocol), sorted(references.paragraphs)
    overlap, every = Overlap(pairs), np.ones(len(pairs))
    is_predicted = [name in predictions for name in names]
    repeated, distinct = np.array([repetition_and_diversity(predictions.get(name, ())) for name in names]).T
    return {
        "B@4": bleu_counts(overlap),
        "M": meteor_counts(pairs),
        "C": np.column_stack([cider(overlap), every]),
        "R": np.column_stack([[rouge(*pair) for pair in pairs], every]),
        "R@4": np.column_stack([repeated, is_predicted]),
        "Div@2": np.column_stack([distinct, is_predicted]),
    }
