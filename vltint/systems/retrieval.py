"""Captioning with no model: each event gets the sentence of the training event that looks most like it."""

from collections.abc import Sequence

import numpy as np

from vltint.data.events import middle_snippet
from vltint.data.vocabulary import as_tokens
from vltint.systems.base import System
from vltint.systems.clip import Clip


class Retrieval(System):
    batch_size = 128

    def fit(self, clips: Sequence[Clip]) -> None:
        self._known = np.concatenate([_event_vectors(clip) for clip in clips])
        self._sentences = [event.sentence for clip in clips for event in clip.events]

    def caption_many(self, clips: Sequence[Clip]) -> list[list[str]]:
        nearest = iter((np.concatenate([_event_vectors(clip) for clip in clips]) @ self._known.T).argmax(1))
        return [[as_tokens(self._sentences[next(nearest)]) for _ in clip.events] for clip in clips]


def _event_vectors(clip: Clip) -> np.ndarray:
    """Unit vectors (events, width): the mean environment of the snippets whose middles lie in each event."""
    features = clip.features
    middles = (np.arange(features.snippets) + 0.5) / features.snippets * features.duration
    inside = np.array([(event.start <= middles) & (middles <= event.end) for event in clip.events])
    for row, event in zip(inside, clip.events, strict=True):  # a short event may hold none
        row[middle_snippet(event, features.duration, features.snippets)] = True
    sums = inside @ features.arrays["environment"].astype(np.float32)
    return sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9)
