"""Captioning with no model: each event gets the sentence of the training event that is most like it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from vltint._base.errors import InputError
from vltint.data.events import Event, middle_snippet
from vltint.data.vocabulary import as_tokens
from vltint.features.store import Features, counts_name
from vltint.systems.base import System
from vltint.systems.clip import Clip

_WORDS_AROUND = 25  # on each side, since people seldom speak of a step just while they do it


class Retrieval(System):
    """Events are compared by the sum of their streams' cosines. A text is a vector of its words' TF-IDF weights."""

    needs_streams: Sequence[str] = ("environment",)
    needs_training = True
    description = "gives each event the sentence of the most similar training event"
    batch_size = 128

    def fit(self, clips: Sequence[Clip]) -> None:
        self._weighers: dict[str, Any] = {}
        self._known = {stream: self._vectors(clips, stream) for stream in self.needs_streams}
        self._sentences = [event.sentence for clip in clips for event in clip.events]

    def caption_many(self, clips: Sequence[Clip]) -> list[list[str]]:
        cosines = [self._vectors(clips, stream) @ known.T for stream, known in self._known.items()]
        nearest = iter(np.ravel(sum(cosines[1:], cosines[0]).argmax(1)))
        return [[as_tokens(self._sentences[next(nearest)]) for _ in clip.events] for clip in clips]

    def _vectors(self, clips: Sequence[Clip], stream: str) -> Any:
        """Unit vectors (events, width). The first call learns the words' weights."""
        first = clips[0].features
        if stream in first.arrays and counts_name(stream) not in first.arrays:
            return np.concatenate([_means(clip.features, clip.events, stream) for clip in clips])
        if stream not in first.texts:
            raise InputError(f"Retrieval compares vectors or text, and the stream '{stream}' is neither.")
        from sklearn.feature_extraction.text import TfidfVectorizer  # slow to import

        texts = [text for clip in clips for text in _texts(clip.features, clip.events, stream)]
        if stream not in self._weighers:
            if not any(text.strip() for text in texts):
                raise InputError(f"No training event has any words in the stream '{stream}'. Check its files.")
            self._weighers[stream] = TfidfVectorizer(analyzer=str.split, sublinear_tf=True).fit(texts)
        return self._weighers[stream].transform(texts)


def _texts(features: Features, events: Sequence[Event], stream: str) -> list[str]:
    return [" ".join(features.passage(stream, event, _WORDS_AROUND)) for event in events]


def _means(features: Features, events: Sequence[Event], stream: str) -> np.ndarray:
    """Of the snippets whose middles lie in each event."""
    middles = (np.arange(features.snippets) + 0.5) / features.snippets * features.duration
    inside = np.array([(event.start <= middles) & (middles <= event.end) for event in events])
    for row, event in zip(inside, events, strict=True):  # a short event may hold none
        row[middle_snippet(event, features.duration, features.snippets)] = True
    sums = inside @ features.arrays[stream].astype(np.float32)
    return sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9)
