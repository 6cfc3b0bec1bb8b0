"""Captioning with no model: each event gets the sentence of the training event that looks most like it."""

from collections.abc import Callable, Sequence

import numpy as np

from vltint.data.events import Video, middle_snippet
from vltint.features.store import Features

_VIDEOS_AT_ONCE = 128


def nearest_sentences(
    videos: Sequence[Video], training: Sequence[Video], features_of: Callable[[str], Features]
) -> dict[str, list[str]]:
    known = np.concatenate([_event_vectors(video, features_of(video.id)) for video in training])
    sentences = [event.sentence for video in training for event in video.events]
    paragraphs: dict[str, list[str]] = {}
    for start in range(0, len(videos), _VIDEOS_AT_ONCE):
        group = videos[start : start + _VIDEOS_AT_ONCE]
        vectors = np.concatenate([_event_vectors(video, features_of(video.id)) for video in group])
        nearest = iter((vectors @ known.T).argmax(1))
        paragraphs |= {video.id: [sentences[next(nearest)] for _ in video.events] for video in group}
    return paragraphs


def _event_vectors(video: Video, features: Features) -> np.ndarray:
    """Unit vectors (events, width): the mean environment of the snippets whose middles lie in each event."""
    middles = (np.arange(features.snippets) + 0.5) / features.snippets * features.duration
    inside = np.array([(event.start <= middles) & (middles <= event.end) for event in video.events])
    for row, event in zip(inside, video.events, strict=True):  # a short event may hold none
        row[middle_snippet(event, features.duration, features.snippets)] = True
    sums = inside @ features.arrays["environment"].astype(np.float32)
    return sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9)
