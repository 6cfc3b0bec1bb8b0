"""Events and videos, and the mapping from time to snippets."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from vltint._base.files import FORMATS


@dataclass(frozen=True)
class Event:
    """A time span in seconds, with its sentence."""

    start: float
    end: float
    sentence: str = ""


class TimedText(NamedTuple):
    text: str
    span: tuple[float, float] | None = None  # as given


@dataclass(frozen=True)
class Video:
    """An annotated video."""

    id: str
    duration: float | None  # as annotated
    events: tuple[Event, ...]  # by start time

    @property
    def length(self) -> float:
        """As far as the annotations tell it."""
        return self.duration or max((event.end for event in self.events), default=0) or 1


def with_sentences(events: Sequence[Event], sentences: Sequence[str]) -> list[Event]:
    return [Event(event.start, event.end, sentence) for event, sentence in zip(events, sentences, strict=True)]


def predictions_record(paragraphs: Mapping[str, Sequence[Event]]) -> dict[str, Any]:
    results = {
        name: [{"sentence": event.sentence, "timestamp": [event.start, event.end]} for event in events]
        for name, events in paragraphs.items()
    }
    return {"format": FORMATS["results"], "results": results}


def snippets_of(event: Event, duration: float, snippets: int, most: int) -> np.ndarray:
    """Indices of the snippets that an event covers, thinned to `most`."""
    last = min(math.ceil(event.end / duration * snippets), snippets - 1)
    first = max(min(math.floor(event.start / duration * snippets), last - 1), 0)
    return thinned(first, last, most)


def thinned(first: int, last: int, most: int) -> np.ndarray:
    if last - first + 1 > most:
        return np.floor(np.linspace(first, last, most)).astype(np.int64)
    return np.arange(first, last + 1)


def middle_snippet(event: Event, duration: float, snippets: int) -> int:
    return min(int((event.start + event.end) / 2 / duration * snippets), snippets - 1)
