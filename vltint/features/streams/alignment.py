"""Streams at their own rates, brought to a video's snippets."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from vltint.config.base import PARTS
from vltint.features.store import Features, Text, counts_name, feature_path, read_features, without_environment
from vltint.features.streams.track import Track, read_track


@dataclass(frozen=True)
class FeatureStore:
    """Reads a video's stored features, with its imported streams at the same snippets."""

    folder: Path
    streams: Mapping[str, Path] = field(default_factory=dict)  # the folder of each imported one
    extractor: dict[str, Any] | None = None  # if given, a file that other extractors made is refused
    snippets: int | None = None  # given where there is no environment, so that a video is cut into that many

    def read(self, video: str, length: float | None = None) -> Features:
        """`length` is the annotated one, which counts only where there is no environment."""
        tracks = {name: read_track(feature_path(place, video)) for name, place in self.streams.items()}
        if "environment" in tracks:
            return aligned(None, tracks)
        if self.snippets:
            assert length is not None
            return aligned(without_environment(length, self.snippets), tracks)
        return aligned(read_features(feature_path(self.folder, video), self.extractor)[0], tracks)


def aligned(features: Features | None, tracks: Mapping[str, Track]) -> Features:
    """Adds the tracks to `features`. Without those, the rows of the track `environment` are the snippets."""
    if features is None:
        environment = tracks["environment"]
        assert environment.end is not None
        features = Features(environment.end, {"environment": environment.arrays["values"]})
    arrays, labels, texts = dict(features.arrays), dict(features.labels), dict(features.texts)
    edges = np.linspace(0, features.duration, features.snippets + 1)
    for name, track in tracks.items():
        if name == "environment":
            continue
        spans = track.lasting(features.duration).arrays["spans"]
        if track.words is not None:
            labels[name] = _words(track.words, spans, edges)
            texts |= {} if name in PARTS else {name: _text(track.words, spans / features.duration)}
        elif "counts" in track.arrays:
            sets, nearest = track.arrays["counts"], _nearest_rows(spans, edges)
            members = np.split(track.arrays["values"], sets.cumsum()[:-1])
            arrays[name], arrays[counts_name(name)] = np.concatenate([members[row] for row in nearest]), sets[nearest]
        else:
            arrays[name] = _means(track.arrays["values"], spans, edges)
    return Features(features.duration, arrays, labels, texts)


def _nearest_rows(spans: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The row at each snippet's middle, or the last one."""
    return np.searchsorted(spans[:, 1], (edges[:-1] + edges[1:]) / 2).clip(max=len(spans) - 1)


def _means(values: np.ndarray, spans: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Of the rows whose middles lie in each snippet. A snippet that has none takes the nearest."""
    bounds = np.searchsorted(spans.mean(1), edges)
    means = values[_nearest_rows(spans, edges)]
    for snippet in np.flatnonzero(np.diff(bounds)):
        means[snippet] = values[bounds[snippet] : bounds[snippet + 1]].mean(0, dtype=np.float32)
    return means


def _words(rows: list[list[str]], spans: np.ndarray, edges: np.ndarray) -> list[list[str]]:
    """The distinct words of the rows that overlap each snippet. Less than a millisecond is no overlap."""
    overlaps = (spans[:, 0] < edges[1:, None] - 5e-4) & (spans[:, 1] > edges[:-1, None] + 5e-4)
    return [list(dict.fromkeys(word for row in np.flatnonzero(each) for word in rows[row])) for each in overlaps]


def _text(rows: list[list[str]], spans: np.ndarray) -> Text:
    """A row's words are spread over its span. Where rows overlap, the later one waits, so that the order holds."""
    counts = np.array(list(map(len, rows)), np.int64)
    row_of = np.repeat(np.arange(len(rows)), counts)
    shares = (np.arange(len(row_of)) - (counts.cumsum() - counts)[row_of] + 0.5) / counts[row_of]
    starts, ends = spans[row_of].T
    return Text([word for row in rows for word in row], np.maximum.accumulate(starts + shares * (ends - starts)))
