"""A video's events, and how far they overlap another's."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from vltint.data.events import Event


class Timeline(NamedTuple):
    spans: np.ndarray  # (events, 2)
    texts: list[str]

    @classmethod
    def of(cls, events: Sequence[Event], prepare: Callable[[str], str], puts_ends_in_order: bool) -> "Timeline":
        spans = np.array([(event.start, event.end) for event in events], float).reshape(-1, 2)
        return cls(np.sort(spans) if puts_ends_in_order else spans, [prepare(event.sentence) for event in events])

    @classmethod
    def joined(cls, timelines: Iterable["Timeline | None"]) -> "Timeline":
        present = [each for each in timelines if each is not None]
        return cls(np.concatenate([each.spans for each in present]), [text for each in present for text in each.texts])

    def first(self, count: int) -> "Timeline":
        return Timeline(self.spans[:count], self.texts[:count])

    def by_start(self) -> "Timeline":
        order = np.argsort(self.spans[:, 0], kind="stable")
        return Timeline(self.spans[order], [self.texts[index] for index in order])

    def tiou(self, other: "Timeline") -> np.ndarray:
        """(these events, the other's). The evaluator's guard against 0 / 0 puts an exact 0.5 just below 0.5."""
        (start, end), (other_start, other_end) = self.spans.T[:, :, None], other.spans.T[:, None, :]
        shared = np.maximum(np.minimum(end, other_end) - np.maximum(start, other_start), 0)
        hull = np.maximum(end, other_end) - np.minimum(start, other_start)
        return shared / (np.minimum(hull, other_end - other_start + end - start) + 1e-8)


class Video(NamedTuple):
    said: Timeline
    truths: list[Timeline | None]  # one for each file of references, or None if that lacks the video
