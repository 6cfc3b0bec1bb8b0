"""From stored features to batches. Videos are read as they are needed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from torch.utils.data import DataLoader

from vltint.config.model import ModelSettings
from vltint.data.batch import ABSENT, Batch, Example, collate
from vltint.data.events import Event, Video, snippets_of
from vltint.features.store import Features, counts_name
from vltint.features.streams.alignment import stored_features
from vltint.features.text_store import Lexicon, TextStore, read_sentence_vectors


class Examples(Protocol):
    """A list of examples, or a data set that reads each when it is asked for."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> Example: ...


def make_example(features: Features, events: Sequence[Event], settings: ModelSettings, lexicon: Lexicon) -> Example:
    """A video's events as a model reads them. For a saved model, give `saved.model.settings` and `saved.lexicon`."""
    streams: dict[str, Any] = {}
    if "environment" in settings.streams:
        streams["environment"] = features.arrays["environment"]
    if "agents" in settings.streams:
        streams |= {name: features.arrays[name] for name in ("agents", "agent_counts")}
    if "words" in settings.streams:
        streams["scene_words"] = scene_word_ids(features, settings, lexicon)
    spans = [snippets_of(event, features.duration, features.snippets, settings.max_snippets) for event in events]
    own = {name: _own_stream(features, name, settings.max_members, lexicon) for name in settings.own_streams}
    counts = {name: each for name, (_, each) in own.items() if each is not None}
    return Example(spans, **streams, streams={name: values for name, (values, _) in own.items()}, counts=counts)


def _own_stream(features: Features, name: str, most: int, lexicon: Lexicon) -> tuple[np.ndarray, np.ndarray | None]:
    """Its vectors, or else each snippet's first members and their counts."""
    if name in features.labels:
        known = lexicon.stream_ids[name]
        rows = [[known[word] for word in words if word in known][:most] for words in features.labels[name]]
        return np.array([word for row in rows for word in row], np.int64), np.array(list(map(len, rows)))
    values, counts = features.arrays[name], features.arrays.get(counts_name(name))
    if counts is None:
        return values, None
    ranks = np.arange(len(values)) - np.repeat(counts.cumsum() - counts, counts)
    return values[ranks < most], counts.clip(max=most)


def scene_word_ids(features: Features, settings: ModelSettings, lexicon: Lexicon) -> np.ndarray:
    """(T, M), best first: the stored labels, or else the words nearest to each frame's embedding."""
    ids = np.full((features.snippets, settings.scene_words), ABSENT)
    source, known = settings.scene_word_source, lexicon.vocabulary.ids
    if source in features.labels:
        for row, labels in zip(ids, features.labels[source], strict=True):
            found = [known[label] for label in labels[: len(row)] if label in known]
            row[: len(found)] = found
    else:
        cosines = torch.from_numpy(features.arrays[source]).float() @ torch.from_numpy(lexicon.scene_vectors).T
        count = min(settings.scene_words, len(lexicon.scene_ids))
        ids[:, :count] = lexicon.scene_ids[cosines.topk(count).indices.numpy()]
    return ids


@dataclass(frozen=True)
class VideoSet(torch.utils.data.Dataset):
    """A split's videos, without their sentences."""

    videos: Sequence[Video]
    folder: Path
    extractor: dict[str, Any]
    settings: ModelSettings
    lexicon: Lexicon
    donors: Mapping[str, str] = field(default_factory=dict)  # whose features stand in for a video's own
    streams: Mapping[str, Path] = field(default_factory=dict)  # the folders of those that were imported

    def __len__(self) -> int:
        return len(self.videos)

    def __getitem__(self, index: int) -> Example:
        video = self.videos[index]
        features = self.features(video.id) if self.settings.streams else self._blank(video)
        if video.id in self.donors:
            features = replace(self.features(self.donors[video.id]), duration=features.duration)
        return make_example(features, video.events, self.settings, self.lexicon)

    def _blank(self, video: Video) -> Features:
        """From the annotations alone, so that a blind model reads the same with and without the videos."""
        duration = video.duration or max(event.end for event in video.events) or 1
        snippets = self.extractor.get("snippets", self.settings.max_snippets)
        return Features(duration, {"environment": np.empty((snippets, 0))})

    def features(self, name: str) -> Features:
        return stored_features(self.folder, name, self.streams, self.extractor)


@dataclass(frozen=True)
class TrainingSet(torch.utils.data.Dataset):
    """The first events of each video, with their sentences."""

    videos: VideoSet
    text: TextStore
    sentence_vectors: Path
    max_events: int

    def __len__(self) -> int:
        return len(self.videos)

    def __getitem__(self, index: int) -> Example:
        example = self.videos[index]
        numbers = self.text.captions[self.videos.videos[index].id][: self.max_events]
        return replace(
            example,
            spans=example.spans[: self.max_events],
            words=[self.text.sentences[number][: self.videos.settings.max_words] for number in numbers],
            sentence_ids=numbers,
            sentence_vectors=read_sentence_vectors(self.sentence_vectors, numbers),
        )


def batches(videos: Examples, groups: Sequence[list[int]], device: torch.device) -> Iterable[Batch]:
    """A GPU is fed by worker processes through pinned memory. On a CPU they would only take its cores."""
    on_gpu = device.type == "cuda"
    loader: DataLoader = DataLoader(
        videos,  # type: ignore[arg-type]
        batch_sampler=groups,
        collate_fn=collate,
        num_workers=min(torch.get_num_threads() - 1, 8) if on_gpu else 0,
        pin_memory=on_gpu,
        generator=torch.Generator(),  # leaves the global random state to dropout
    )
    return (batch.to(device) for batch in loader)
