"""Videos as tensors.

Shapes throughout the package: B videos, N events, S snippets, A agents, M members of a set, R packed rows,
Lv video slots, Lt text slots, D model width, H heads, V vocabulary. Masks are True for real.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
import torch
from torch import Tensor

from vltint.data.vocabulary import BOS, CLS, EOS, PAD, SEP, VID

ABSENT = -1  # pads every list of indices
_Value = TypeVar("_Value")


class Stream(NamedTuple):
    """One stream of a batch's S snippets: a vector for each, or a set of members from a pool."""

    values: Tensor  # (S, width), or the pool (P, width). In a Batch, words are ids (P,)
    sets: Tensor | None = None  # (S, M) indices into the pool, padded with -1

    def padded(self) -> tuple[Tensor, Tensor]:
        """Returns the members (S, M, width), with zeros for padding, and which are real (S, M)."""
        if self.sets is None:
            return self.values[:, None], self.values.new_ones(len(self.values), 1, dtype=torch.bool)
        pool = torch.cat([self.values.new_zeros(1, self.values.shape[1]), self.values])
        return pool.index_select(0, self.sets.flatten() + 1).unflatten(0, self.sets.shape), self.sets != ABSENT

    def mean(self) -> Tensor:
        """Returns the vectors, or each set's mean (S, width), with zeros for an empty set."""
        members, real = self.padded()
        return members.sum(1) / real.sum(1, keepdim=True).clamp(min=1)


@dataclass(frozen=True)
class Example:
    """One video of T snippets, as a model reads it.

    A stream is vectors (T, width), or else members (A, width) or word ids (A,), snippet after snippet, with their
    `counts` (T,). `environment`, `agents`, `agent_counts` and `scene_words` are a short way to give the paper's three.
    """

    spans: Sequence[np.ndarray]  # each event's snippets
    environment: np.ndarray | None = None
    agents: np.ndarray | None = None
    agent_counts: np.ndarray | None = None
    scene_words: np.ndarray | None = None  # (T, M) ids, padded with -1
    words: Sequence[Sequence[int]] | None = None  # each event's sentence, in a Vocabulary's ids
    sentence_ids: Sequence[int] | None = None  # equal for identical sentences
    sentence_vectors: np.ndarray | None = None  # (events, width)
    streams: Mapping[str, np.ndarray] = field(default_factory=dict)
    counts: Mapping[str, np.ndarray] = field(default_factory=dict)
    sentences: Sequence[str] | None = None  # each event's, as text
    texts: Mapping[str, Sequence[str]] = field(default_factory=dict)  # a stream of words as a text for each event
    around: Mapping[str, Sequence[tuple[str, str]]] = field(default_factory=dict)  # the text before and after each
    times: np.ndarray | None = None  # (events, 2), in seconds

    def __post_init__(self) -> None:
        short = {"environment": (self.environment, None), "agents": (self.agents, self.agent_counts)}
        if self.scene_words is not None:
            is_word = self.scene_words != ABSENT
            short["words"] = self.scene_words[is_word], is_word.sum(1)
        for place, name in enumerate(("streams", "counts")):
            given = {stream: each[place] for stream, each in short.items() if each[place] is not None}
            object.__setattr__(self, name, {**getattr(self, name), **given})


@dataclass(frozen=True)
class Batch:
    """The N events of some videos, turn by turn: every video's first, then every second, as in a PackedSequence.

    Videos with more events come first, so those still running at any turn are a prefix.
    Only snippets that some event covers are held, once each. Snippet 0 is the empty snippet.
    """

    order: list[int]  # each video's place among the examples
    turns: list[int]  # videos per turn
    video_tokens: Tensor  # (N, Lv)
    slot_snippets: Tensor  # (N, Lv)
    streams: Mapping[str, Stream]
    texts: Mapping[str, list[str]]  # (N,) for each stream of words, if the model reads them as text
    sentences: list[str] | None  # (N,) in training
    text_tokens: Tensor | None  # (N, Lt) the same in VLTinT's ids
    sentence_ids: Tensor | None  # (N,)
    sentence_vectors: Tensor | None  # (N, width)
    around: Mapping[str, list[tuple[str, str]]] = field(default_factory=dict)  # (N,) the words before and after `texts`
    times: Tensor | None = None  # (N, 2) each event's start and end, in seconds

    def vectors(self, stream: str) -> tuple[Tensor, Tensor]:
        """Returns each event's snippets in order (N, L, width), and which are real (N, L). A set gives its mean."""
        real = self.video_tokens[:, 1:-1] == VID
        return self.streams[stream].mean()[self.slot_snippets[:, 1:-1]] * real[..., None], real

    def by_video(self, per_event: Sequence[_Value]) -> list[list[_Value]]:
        """Takes a value for each event, and returns a list for each video, in the order of the examples."""
        videos: list[list[_Value]] = [[] for _ in self.order]
        for place, value in zip(self._places, per_event, strict=True):
            videos[self.order[place]].append(value)
        return videos

    @property
    def _places(self) -> list[int]:
        """For each event, its video's place in `order`."""
        return [place for count in self.turns for place in range(count)]

    def _of_videos(self, places: Sequence[int]) -> Self:
        """The batch of the videos at these rising places, which may repeat."""
        starts = np.cumsum([0, *self.turns]).tolist()
        by_turn = [[starts[turn] + place for place in places if place < count] for turn, count in enumerate(self.turns)]
        return self._of_events([row for rows in by_turn for row in rows], [len(rows) for rows in by_turn if rows])

    def _of_events(self, rows: list[int], turns: list[int]) -> Self:
        def of(values: Any) -> Any:
            return values[rows] if isinstance(values, Tensor) else [values[row] for row in rows]

        per_event: dict[str, Any] = {
            name: {key: of(each) for key, each in values.items()} if isinstance(values, Mapping) else of(values)
            for name, values in vars(self).items()
            if values is not None and name not in ("order", "turns", "streams")
        }
        return replace(self, order=list(range(turns[0])), turns=turns, **per_event)

    def _map(self, change: Callable[[Tensor], Tensor]) -> Self:
        changed: dict[str, Any] = {name: change(v) for name, v in vars(self).items() if isinstance(v, Tensor)}
        streams = {
            name: Stream(change(values), None if sets is None else change(sets))
            for name, (values, sets) in self.streams.items()
        }
        return replace(self, **changed, streams=streams)

    def to(self, device: torch.device) -> Self:
        return self._map(lambda tensor: tensor.to(device, non_blocking=True))

    def pin_memory(self) -> Self:
        return self._map(lambda tensor: tensor.pin_memory())


def collate(examples: Sequence[Example]) -> Batch:
    """Packs videos, each with at least one event and all with the same streams, into one batch on the CPU."""
    order = sorted(range(len(examples)), key=lambda index: -len(examples[index].spans))
    videos = [examples[index] for index in order]
    turns = [sum(len(video.spans) > turn for video in videos) for turn in range(len(videos[0].spans))]
    events = [(place, turn) for turn, count in enumerate(turns) for place in range(count)]

    used = [np.unique(np.concatenate(video.spans)) for video in videos]
    offsets = np.cumsum([1] + [len(snippets) for snippets in used])
    spans = [offsets[place] + np.searchsorted(used[place], videos[place].spans[turn]) for place, turn in events]

    def per_event(name: str) -> list | None:
        if getattr(videos[0], name) is None:
            return None
        return [getattr(videos[place], name)[turn] for place, turn in events]

    def by_stream(name: str) -> dict[str, list]:
        return {s: [getattr(videos[place], name)[s][turn] for place, turn in events] for s in getattr(videos[0], name)}

    words, ids, vectors, times = map(per_event, ("words", "sentence_ids", "sentence_vectors", "times"))
    return Batch(
        order=order,
        turns=turns,
        video_tokens=_padded([[CLS] + [VID] * len(span) + [SEP] for span in spans], PAD),
        slot_snippets=_padded([[0, *span, 0] for span in spans], 0),
        streams={name: _stream(name, videos, used) for name in videos[0].streams},
        texts=by_stream("texts"),
        sentences=per_event("sentences"),
        text_tokens=None if words is None else text_tokens(words),
        sentence_ids=None if ids is None else torch.tensor(ids),
        sentence_vectors=None if vectors is None else torch.from_numpy(np.stack(vectors)).float(),
        around=by_stream("around"),
        times=None if times is None else torch.from_numpy(np.stack(times)).float(),
    )


def text_tokens(sentences: Sequence[Sequence[int]]) -> Tensor:
    """(N, Lt), from each sentence's word ids."""
    return _padded([[BOS, *sentence, EOS] for sentence in sentences], PAD)


def _padded(rows: Sequence[Sequence[int]], filler: int) -> Tensor:
    table = np.full((len(rows), max(map(len, rows))), filler, dtype=np.int64)
    for index, row in enumerate(rows):
        table[index, : len(row)] = row
    return torch.from_numpy(table)


def _stream(name: str, videos: Sequence[Example], used: Sequence[np.ndarray]) -> Stream:
    """`used` has the snippets of each video that the batch holds."""
    if name not in videos[0].counts:
        rows = [video.streams[name][snippets] for video, snippets in zip(videos, used, strict=True)]
        return Stream(torch.from_numpy(np.concatenate([np.zeros_like(rows[0][:1]), *rows])).float())
    rows, sizes = [], [np.zeros(1, dtype=np.int64)]
    for video, snippets in zip(videos, used, strict=True):
        is_used = np.zeros(len(video.counts[name]), bool)
        is_used[snippets] = True
        rows.append(video.streams[name][is_used.repeat(video.counts[name])])
        sizes.append(video.counts[name][snippets])
    counts, pool = np.concatenate(sizes), torch.from_numpy(np.concatenate(rows))
    rank = np.arange(max(counts.max(), 1))
    sets = np.where(rank < counts[:, None], (counts.cumsum() - counts)[:, None] + rank, ABSENT)
    return Stream(pool.long() if pool.ndim == 1 else pool.float(), torch.from_numpy(sets))
