"""One system's scores on one task."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vltint.data.splits import References
from vltint.metrics.base import Metrics, Statistics, score_of, scores_of
from vltint.metrics.significance import RESAMPLES, Resampled, resample


@dataclass(frozen=True)
class Evaluation:
    videos: list[str]
    is_predicted: list[bool]
    statistics: Statistics
    metrics: Metrics
    signature: str
    sentences: Mapping[str, Sequence[str]]  # by video
    references: References
    untested: Sequence[str] = ()  # metrics that would differ from another system's for no fault of either

    @property
    def figures(self) -> dict[str, Any]:
        """What `vltint score --json` gives."""
        coverage = {"predicted": sum(self.is_predicted), "videos": len(self.videos)}
        scores = {name: score_of(metric, self.statistics[name]) for name, metric in self.metrics.items()}
        return {**scores, **coverage, "signature": self.signature}

    def resampled(self, resamples: int = RESAMPLES, seed: int = 0) -> Resampled:
        tested = {name: rows for name, rows in self.statistics.items() if name not in self.untested}
        return resample(tested, self.metrics, resamples, seed)

    def per_video(self) -> Iterator[dict[str, Any]]:
        """Yields each video's scores, with None where it does not count."""
        with np.errstate(divide="ignore", invalid="ignore"):
            scores = {name: scores_of(metric, self.statistics[name]) for name, metric in self.metrics.items()}
        counts = {name: rows.any(1) & np.isfinite(scores[name]) for name, rows in self.statistics.items()}
        for row, (video, is_predicted) in enumerate(zip(self.videos, self.is_predicted, strict=True)):
            of_video = {name: float(values[row]) if counts[name][row] else None for name, values in scores.items()}
            yield {"video": video, "predicted": is_predicted, **of_video}
