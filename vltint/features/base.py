"""The interface of an extractor set, and its run over videos."""

import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import av
import numpy as np

from vltint._base.errors import UnusableVideo
from vltint.config.base import Part
from vltint.config.features import ExtractorSettings
from vltint.data.video import VideoFile
from vltint.features.snippets import Snippet, joined
from vltint.features.store import Features

_Item = TypeVar("_Item")


class _End(NamedTuple):
    """Follows a video's snippets."""

    outcome: float | UnusableVideo  # its duration, or why it has no features


class Extractors(ABC):
    """Turns videos into features, and text into vectors. Subclass it for extractors of your own."""

    frames_per_snippet = 1
    embeds_frames = False  # whether scene words are picked by similarity, not given as labels
    batch_size = 1  # snippets per call of `look_at_many`
    threads = 1  # that decode

    def __init__(self, settings: ExtractorSettings) -> None:
        self.settings = settings

    @abstractmethod
    def look(self, frames: Sequence[av.VideoFrame], parts: Collection[Part]) -> Snippet:
        """Returns at least the wanted parts of one snippet."""

    @abstractmethod
    def embed_text(self, texts: Sequence[str]) -> np.ndarray:
        """Returns unit vectors (len(texts), width)."""

    @abstractmethod
    def labels(self) -> list[str]:
        """Returns every label that `look` can give."""

    def prepare(self, frames: Sequence[av.VideoFrame], parts: Collection[Part]) -> Any:
        """Returns what `look_at_many` gets of a snippet. It runs in the decoding thread, so resize here."""
        return frames

    def look_at_many(self, prepared: Sequence[Any], parts: Collection[Part]) -> list[Snippet]:
        """Looks at up to `batch_size` snippets, in order, from one video or several."""
        return [self.look(frames, parts) for frames in prepared]

    def _scene_vectors(self, words: Sequence[str], text_vectors: np.ndarray) -> np.ndarray:
        """Words in the space of the frame embeddings, given what `embed_text` made of them."""
        return text_vectors

    def extract(self, path: str | os.PathLike[str], parts: Collection[Part]) -> Features:
        """Returns a video's `parts`: `environment`, and any of `agents`, `words` and `detector_words`.

        Raises InputError if the file cannot be decoded.
        """
        (outcome,) = self._extract_each([Path(path)], parts)
        if isinstance(outcome, UnusableVideo):
            raise outcome
        return outcome

    def _extract_each(self, paths: Iterable[Path], parts: Collection[Part]) -> Iterator[Features | UnusableVideo]:
        """A batch runs on across videos, and the next one is decoded meanwhile."""
        snippets = list[Snippet]()
        for item in chain.from_iterable(self._seen_in_batches(paths, parts)):
            if not isinstance(item, _End):
                snippets.append(item)
                continue
            if isinstance(item.outcome, UnusableVideo):
                yield item.outcome
            else:
                yield joined(snippets, item.outcome, parts, self.settings)
            snippets = []

    def _seen_in_batches(
        self, paths: Iterable[Path], parts: Collection[Part]
    ) -> Generator[list[Snippet | _End], None, None]:
        stream = self._prepared(paths, parts)
        for batch in _one_ahead(iter(lambda: list(islice(stream, self.batch_size)), [])):
            prepared = [item for item in batch if not isinstance(item, _End)]
            seen = iter(self.look_at_many(prepared, parts) if prepared else ())
            yield [item if isinstance(item, _End) else next(seen) for item in batch]

    def _prepared(self, paths: Iterable[Path], parts: Collection[Part]) -> Iterator[Any]:
        for path in paths:
            try:
                video = VideoFile(path, self.threads)
                for frames in video.snippets(self.settings.snippets, self.frames_per_snippet):
                    yield self.prepare(frames, parts)
            except UnusableVideo as error:
                yield _End(error)
            else:
                yield _End(video.duration)


def _one_ahead(items: Iterator[list[_Item]]) -> Iterator[list[_Item]]:
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item
