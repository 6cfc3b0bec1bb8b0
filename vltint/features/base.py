"""The interface of an extractor set, and its run over one video."""

import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import av
import numpy as np

from vltint.config.base import Part
from vltint.config.features import ExtractorSettings
from vltint.data.video import VideoFile
from vltint.features.store import Features


@dataclass
class Snippet:
    vectors: dict[str, np.ndarray] = field(default_factory=dict)  # environment, and words if embedded
    agents: np.ndarray | None = None  # (people, width)
    boxes: np.ndarray | None = None  # (people, 4): left, top, right and bottom, in fractions of the frame
    labels: dict[str, list[str]] = field(default_factory=dict)


class Extractors(ABC):
    """Networks load on first use, so a stream that nobody reads costs nothing."""

    frames_per_snippet = 1
    embeds_frames = False  # whether scene words are picked by similarity, not given as labels
    threads = 1

    def __init__(self, settings: ExtractorSettings) -> None:
        self.settings = settings

    @abstractmethod
    def look(self, frames: Sequence[av.VideoFrame], parts: Collection[Part]) -> Snippet:
        """At least the wanted parts of one snippet."""

    @abstractmethod
    def embed_text(self, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors (len(texts), width)."""

    @abstractmethod
    def labels(self) -> list[str]:
        """Every label that `look` can give."""

    def extract(self, path: str | os.PathLike[str], parts: Collection[Part]) -> Features:
        """A video's `parts`: `environment`, and any of `agents`, `words` and `detector_words`.

        Raises InputError if the file cannot be decoded.
        """
        video = VideoFile(Path(path), self.threads)
        snippets = [
            self.look(frames, parts) for frames in video.snippets(self.settings.snippets, self.frames_per_snippet)
        ]
        arrays = {name: np.stack([s.vectors[name] for s in snippets]) for name in snippets[0].vectors if name in parts}
        if "agents" in parts:
            for name in ("agents", "boxes"):
                arrays[name] = np.concatenate([getattr(s, name)[: self.settings.max_agents] for s in snippets])
        arrays = {name: array.astype(np.float16) for name, array in arrays.items()}
        if "agents" in parts:
            counts = [min(len(s.boxes), self.settings.max_agents) for s in snippets if s.boxes is not None]
            arrays["agent_counts"] = np.array(counts, np.int32)
        labels = {
            name: [list(dict.fromkeys(s.labels[name])) for s in snippets]
            for name in snippets[0].labels
            if name in parts
        }
        return Features(video.duration, arrays, labels)
