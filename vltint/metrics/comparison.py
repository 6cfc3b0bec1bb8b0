"""Two systems on the same videos: whether they differ, and where."""

import logging
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from vltint._base.errors import InputError
from vltint.config.names import CIDER
from vltint.metrics.evaluation import Evaluation
from vltint.metrics.signature import OWN_EVENTS, has_mark
from vltint.metrics.significance import FEWEST_VIDEOS, TIE, paired_bootstrap

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Comparison:
    a: Evaluation
    b: Evaluation

    def tests(self, resamples: int, seed: int) -> dict[str, Any]:
        """What `vltint.compare` returns."""
        if not 100 <= resamples <= 1_000_000 or seed < 0:
            raise InputError("Give from 100 to 1,000,000 resamples, and a seed of 0 or more.")
        if (count := len(self.a.videos)) < FEWEST_VIDEOS:
            logger.warning("%d videos are too few to test, so every p is 1. It takes %d.", count, FEWEST_VIDEOS)
        tests = paired_bootstrap([self.a.resampled(resamples, seed)], [self.b.resampled(resamples, seed)])
        own = [side for side, each in (("a", self.a), ("b", self.b)) if has_mark(each.signature, OWN_EVENTS)]
        marks = {"own_events": own} if own else {}
        return {
            name: {**tests[name], **self._counts(name), **marks} if name in tests else None for name in self.a.metrics
        }

    @cached_property
    def per_video(self) -> list[dict[str, Any]]:
        rows = []
        for first, second in zip(self.a.per_video(), self.b.per_video(), strict=True):
            rows.append(row := {"video": first["video"]})
            for name in self.a.metrics:
                a, b = first[name], second[name]
                row |= {f"{name} a": a, f"{name} b": b, f"{name} difference": None if None in (a, b) else a - b}
        return rows

    def _leads(self, metric: str) -> dict[str, float]:
        """By how much `a` is the better, on each video that counts for both."""
        sign, key = 1 if self.a.metrics[metric].higher_is_better else -1, f"{metric} difference"
        return {row["video"]: sign * row[key] for row in self.per_video if row[key] is not None}

    def _counts(self, metric: str) -> dict[str, int]:
        leads = self._leads(metric).values()
        wins, losses = sum(lead >= TIE for lead in leads), sum(lead <= -TIE for lead in leads)
        return {"wins": wins, "losses": losses, "ties": len(leads) - wins - losses}

    @property
    def deciding_metric(self) -> str:
        return CIDER if CIDER in self.a.metrics else next(iter(self.a.metrics))

    def widest(self, count: int) -> list[tuple[str, str, float]]:
        """For each side, the videos that it wins by most, with its margin."""
        leads = self._leads(self.deciding_metric)
        return [
            (side, video, sign * leads[video])
            for side, sign in (("A", 1), ("B", -1))
            for video in sorted(leads, key=leads.__getitem__, reverse=sign > 0)[: max(count, 0)]
            if sign * leads[video] >= TIE
        ]

    def paragraphs(self, video: str) -> list[tuple[str, str]]:
        said = [(side, " ".join(each.sentences.get(video, ()))) for side, each in (("A", self.a), ("B", self.b))]
        return said + [("Reference", paragraph) for paragraph in self.a.references.paragraphs[video]]
