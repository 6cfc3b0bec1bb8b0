"""From stored features to batches. Videos are read as they are needed."""

import pickle
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from torch.utils.data import DataLoader

from vltint.config.model import ModelSettings
from vltint.data.batch import Batch, Example, collate
from vltint.data.events import Event, Video, snippets_of
from vltint.features.store import Features, counts_name, without_environment
from vltint.features.streams.alignment import FeatureStore
from vltint.features.text_store import Lexicon, TextStore, read_sentence_vectors

_WORDS_AROUND = 500


class Examples(Protocol):
    """A list of examples, or a data set that reads each when it is asked for."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> Example: ...


def make_example(
    features: Features, events: Sequence[Event], settings: ModelSettings, lexicon: Lexicon, words_as_text: bool = False
) -> Example:
    """Returns a video's events as a model reads them.

    For a saved model, give `saved.model.settings` and `saved.lexicon`, or call `saved.example`.
    With `words_as_text`, a stream of words comes as a text for each event, and not as the lexicon's ids.
    """
    spans = [snippets_of(event, features.duration, features.snippets, settings.max_snippets) for event in events]
    streams, counts, texts, around = {}, {}, {}, {}
    for name in settings.streams:
        is_words = name == "words" or name in features.labels
        if words_as_text and name in features.texts:
            passages = [features.passage(name, event, _WORDS_AROUND) for event in events]
            texts[name], around[name] = [each[1] for each in passages], [(each[0], each[2]) for each in passages]
        elif is_words and words_as_text:
            rows = features.labels.get(settings.scene_word_source if name == "words" else name)
            rows = rows or [
                [lexicon.vocabulary.tokens[i] for i in row] for row in _nearest_words(features, settings, lexicon)
            ]
            texts[name] = [
                " ".join(dict.fromkeys(word for row in rows[s[0] : s[-1] + 1] for word in row)) for s in spans
            ]
        elif is_words:
            ids = word_ids(features, name, settings, lexicon)
            streams[name], counts[name] = np.concatenate(ids).astype(np.int64), np.array(list(map(len, ids)))
        elif (sizes := features.arrays.get(counts_name(name))) is not None:
            most = sizes.max() if name == "agents" else settings.max_members  # the extractors have limited the agents
            ranks = np.arange(sizes.sum()) - np.repeat(sizes.cumsum() - sizes, sizes)
            streams[name], counts[name] = features.arrays[name][ranks < most], sizes.clip(max=most)
        else:
            streams[name] = features.arrays[name]
    times = np.array([[event.start, event.end] for event in events])
    return Example(spans, streams=streams, counts=counts, texts=texts, around=around, times=times)


def word_ids(features: Features, stream: str, settings: ModelSettings, lexicon: Lexicon) -> Sequence[Sequence[int]]:
    """The words of each snippet that the lexicon knows, best first."""
    if stream != "words":
        known = lexicon.stream_ids[stream]
        return [
            [known[word] for word in row if word in known][: settings.max_members] for row in features.labels[stream]
        ]
    if settings.scene_word_source not in features.labels:
        return list(_nearest_words(features, settings, lexicon))
    rows, known = features.labels[settings.scene_word_source], lexicon.vocabulary.ids
    return [[known[word] for word in row[: settings.scene_words] if word in known] for row in rows]


def _nearest_words(features: Features, settings: ModelSettings, lexicon: Lexicon) -> np.ndarray:
    """(T, M): the ids of the scene words that are nearest to each frame's embedding."""
    frames = torch.from_numpy(features.arrays[settings.scene_word_source]).float()
    cosines = frames @ torch.from_numpy(lexicon.scene_vectors).T
    return lexicon.scene_ids[cosines.topk(min(settings.scene_words, len(lexicon.scene_ids))).indices.numpy()]


@dataclass(frozen=True)
class VideoSet(torch.utils.data.Dataset):
    """A split's videos, without their sentences."""

    videos: Sequence[Video]
    store: FeatureStore
    settings: ModelSettings
    lexicon: Lexicon
    words_as_text: bool = False
    donors: Mapping[str, str] = field(default_factory=dict)  # whose features stand in for a video's own

    def __len__(self) -> int:
        return len(self.videos)

    def __getitem__(self, index: int) -> Example:
        video = self.videos[index]
        features = self.store.read(video.id, video.length) if self.settings.streams else self._blank(video)
        if video.id in self.donors:
            features = replace(self.store.read(self.donors[video.id], video.length), duration=features.duration)
        return make_example(features, video.events, self.settings, self.lexicon, self.words_as_text)

    def _blank(self, video: Video) -> Features:
        """From the annotations alone, so that a blind model reads the same with and without the videos."""
        snippets = (self.store.extractor or {}).get("snippets", self.settings.max_snippets)
        return without_environment(video.length, snippets)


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
        example, video = self.videos[index], self.videos.videos[index]
        numbers = self.text.captions[video.id][: self.max_events]
        return replace(
            example,
            spans=example.spans[: self.max_events],
            sentences=[event.sentence for event in video.events[: self.max_events]],
            words=[self.text.sentences[number][: self.videos.settings.max_words] for number in numbers],
            sentence_ids=numbers,
            sentence_vectors=read_sentence_vectors(self.sentence_vectors, numbers),
        )


@dataclass(frozen=True)
class _Parcel:
    """A batch on its way from a worker. As tensors it would pass through /dev/shm, of which a container has 64 MB."""

    pickled: bytes

    @classmethod
    def of(cls, examples: Sequence[Example]) -> "_Parcel":
        return cls(pickle.dumps(collate(examples)))

    def opened(self) -> Batch:
        return pickle.loads(self.pickled)

    def pin_memory(self) -> Batch:
        """The loader calls this in a thread of its own."""
        return self.opened().pin_memory()


def batches(
    videos: Examples, groups: Sequence[list[int]], device: torch.device, workers: int | None = None
) -> Iterable[Batch]:
    """A GPU is fed by worker processes through pinned memory. On a CPU they would only take its cores."""
    on_gpu = device.type == "cuda"
    if workers is None:
        workers = min(torch.get_num_threads() - 1, 8) if on_gpu else 0
    loader: DataLoader = DataLoader(
        videos,  # type: ignore[arg-type]
        batch_sampler=groups,
        collate_fn=_Parcel.of if workers else collate,
        num_workers=workers,
        pin_memory=on_gpu,
        generator=torch.Generator(),  # leaves the global random state to dropout
    )
    return ((each.opened() if isinstance(each, _Parcel) else each).to(device) for each in loader)
