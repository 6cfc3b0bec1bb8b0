"""A trial of extraction. It leaves one video's features and the text, which stand in for the data set's."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import av
import numpy as np

from vltint._base.allocator import reuse_freed_memory
from vltint._base.errors import InputError
from vltint._base.layout import DataPaths
from vltint._study.study import Study
from vltint._workflow.locations import video_files
from vltint.config.data import TRAIN
from vltint.data.splits import read_split
from vltint.features.base import Extractors
from vltint.features.presets import build_extractors
from vltint.features.snippets import Snippet, joined
from vltint.features.store import Origin, feature_path, write_features
from vltint.features.text import build_text

STAND_IN = "stand-in"
_SECONDS, _TEXTS = 8, 64


@dataclass(frozen=True)
class FeatureTrial:
    paths: DataPaths  # of the stand-ins
    index: dict[str, Any]
    loading_seconds: float
    seconds_per_video: float
    text_seconds: float


def try_features(number: int, study: Study, dataset: str, scratch: Path) -> FeatureTrial:
    """`scratch` is absolute, so as a study's name it moves the stand-ins out of data/."""
    reuse_freed_memory()
    real, paths = DataPaths(study.name, dataset), DataPaths(str(scratch / str(number)), dataset)
    started, extractors = time.perf_counter(), build_extractors(study.extractors)
    loading, per_video, widths, extractor = 0.0, 0.0, {}, {"snippets": study.extractors.snippets}
    if study.parts:
        first_batch, per_snippet, snippets = _look_at_some(extractors, _videos(study, dataset, paths), study)
        count = study.extractors.snippets
        features = joined(list(islice(cycle(snippets), count)), 1.0, study.parts, study.extractors)
        loading, written = first_batch - started, time.perf_counter()
        write_features(feature_path(paths.features, STAND_IN), features, Origin(extractor, "", ""))
        per_video = per_snippet * count + time.perf_counter() - written
        widths = {part: features.arrays[part].shape[1] for part in study.parts if part in features.arrays}
    text = _SampledText(extractors)
    if study.variants:
        videos = [video for video in read_split(real.annotations(TRAIN))[0] if video.events]
        build_text(paths, videos, text, extractors.labels() if study.parts else [])
    return FeatureTrial(paths, {"extractor": extractor, "widths": widths}, loading, per_video, text.seconds)


def _videos(study: Study, dataset: str, scratch: DataPaths) -> list[Path]:
    if not DataPaths(study.name, dataset).listing.exists():
        return [_made_video(scratch.root / "made.mp4")]
    files = list(video_files(study, dataset).values())
    return [files[index] for index in np.random.default_rng(0).permutation(len(files))]


def _made_video(path: Path) -> Path:
    """Two minutes of a drifting texture, for a data set that has not been downloaded."""
    texture = np.random.default_rng(0).integers(0, 256, (15, 40, 3), np.uint8).repeat(16, 0).repeat(16, 1)
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 25, {"preset": "ultrafast"}, height=240, width=320)
        for index in range(120 * 25):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(texture[:, index % 320 :][:, :320].copy())))
        container.mux(stream.encode())
    return path


def _look_at_some(extractors: Extractors, videos: list[Path], study: Study) -> tuple[float, float, list[Snippet]]:
    """When the networks had loaded, the seconds per snippet after that, and the snippets."""
    batches = extractors._seen_in_batches(cycle(videos), study.parts)
    next(batches)
    started, snippets = time.perf_counter(), list[Snippet]()
    while (spent := time.perf_counter() - started) < _SECONDS:
        snippets += [each for each in next(batches) if isinstance(each, Snippet)]
    batches.close()
    if not snippets:
        raise InputError(f"None of the videos that were tried can be decoded, such as {videos[0]}.")
    return started, spent / len(snippets), snippets


class _SampledText(Extractors):
    """Embeds a few of the texts and repeats their vectors. `seconds` is what all of them would take."""

    def __init__(self, real: Extractors) -> None:
        super().__init__(real.settings)
        started = time.perf_counter()
        real.embed_text(["a"])
        self.real, self.embeds_frames, self.seconds = real, real.embeds_frames, time.perf_counter() - started

    def embed_text(self, texts: Sequence[str]) -> np.ndarray:
        some, started = texts[:: len(texts) // _TEXTS + 1], time.perf_counter()
        vectors = self.real.embed_text(some)
        self.seconds += (time.perf_counter() - started) * len(texts) / len(some)
        return np.resize(vectors, (len(texts), vectors.shape[1]))

    def _scene_vectors(self, words: Sequence[str], text_vectors: np.ndarray) -> np.ndarray:
        some = self.real._scene_vectors(words[:_TEXTS], text_vectors[:_TEXTS])
        return np.resize(some, (len(words), some.shape[1]))

    def look(self, *arguments: Any) -> Snippet:
        return self.real.look(*arguments)

    def labels(self) -> list[str]:
        return self.real.labels()
