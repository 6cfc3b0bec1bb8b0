"""Captioning with no model: each event gets the sentence of the training event that is most like it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from vltint._base.errors import InputError
from vltint.data.events import Event, middle_snippet
from vltint.data.vocabulary import as_tokens
from vltint.features.store import Features, counts_name
from vltint.features.streams.timed_text import words_of
from vltint.systems.base import System
from vltint.systems.clip import Clip

_WORDS_AROUND = 25  # on each side, since people seldom speak of a step just while they do it


class Retrieval(System):
    """Events are compared by the sum of their streams' cosines.

    An event's text is compared with the training sentences themselves, by TF-IDF. Comparing it with the training
    events' text finds the same chatter, and not the same step.
    """

    needs_streams: Sequence[str] = ("environment",)
    needs_training = True
    description = "gives each event the sentence of the most similar training event"
    batch_size = 128

    def fit(self, clips: Sequence[Clip]) -> None:
        self._weighers: dict[str, Any] = {}
        self._sentences = [event.sentence for clip in clips for event in clip.events]
        self._known = {stream: self._index(clips, stream) for stream in self.needs_streams}

    def caption_many(self, clips: Sequence[Clip]) -> list[list[str]]:
        cosines = [self._vectors(clips, stream) @ known.T for stream, known in self._known.items()]
        nearest = iter(np.ravel(sum(cosines[1:], cosines[0]).argmax(1)))
        return [[as_tokens(self._sentences[next(nearest)]) for _ in clip.events] for clip in clips]

    def _index(self, clips: Sequence[Clip], stream: str) -> Any:
        first = clips[0].features
        if stream in first.arrays and counts_name(stream) not in first.arrays:
            return self._vectors(clips, stream)
        if stream not in first.texts:
            raise InputError(f"Retrieval compares vectors or text, and the stream '{stream}' is neither.")
        if not any(map(str.strip, texts := _texts(clips, stream))):
            raise InputError(f"No training event has any words in the stream '{stream}'. Check its files.")
        from sklearn.feature_extraction.text import TfidfVectorizer  # slow to import

        self._weighers[stream] = TfidfVectorizer(analyzer=words_of, sublinear_tf=True).fit(texts)
        return self._weighers[stream].transform(self._sentences)

    def _vectors(self, clips: Sequence[Clip], stream: str) -> Any:
        """Unit vectors (events, width)."""
        if stream in self._weighers:
            return self._weighers[stream].transform(_texts(clips, stream))
        return np.concatenate([_means(clip.features, clip.events, stream) for clip in clips])


def _texts(clips: Sequence[Clip], stream: str) -> list[str]:
    read = ((clip.features, clip.events) for clip in clips)
    return [" ".join(features.passage(stream, event, _WORDS_AROUND)) for features, events in read for event in events]


def _means(features: Features, events: Sequence[Event], stream: str) -> np.ndarray:
    """Of the snippets whose middles lie in each event."""
    middles = (np.arange(features.snippets) + 0.5) / features.snippets * features.duration
    inside = np.array([(event.start <= middles) & (middles <= event.end) for event in events])
    for row, event in zip(inside, events, strict=True):  # a short event may hold none
        row[middle_snippet(event, features.duration, features.snippets)] = True
    sums = inside @ features.arrays[stream].astype(np.float32)
    return sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9)
