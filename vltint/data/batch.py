"""Videos as tensors.

Shapes throughout the package: B videos, N events, S snippets, A agents, M members of a set, R packed rows,
Lv video slots, Lt text slots, D model width, H heads, V vocabulary. Masks are True for real.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from vltint.data.vocabulary import BOS, CLS, EOS, PAD, SEP, VID

ABSENT = -1  # pads every list of indices


class Stream(NamedTuple):
    """One stream of a batch's S snippets: a vector for each, or a set of members from a pool."""

    values: Tensor  # (S, width), or the pool (P, width). In a Batch, words are ids (P,)
    sets: Tensor | None = None  # (S, M) indices into the pool, padded with -1

    def padded(self) -> tuple[Tensor, Tensor]:
        """The members (S, M, width), with zeros for padding, and which are real (S, M). A vector is a set of one."""
        if self.sets is None:
            return self.values[:, None], self.values.new_ones(len(self.values), 1, dtype=torch.bool)
        pool = torch.cat([self.values.new_zeros(1, self.values.shape[1]), self.values])
        return pool.index_select(0, self.sets.flatten() + 1).unflatten(0, self.sets.shape), self.sets != ABSENT

    def mean(self) -> Tensor:
        """(S, width), with zeros for an empty set."""
        members, real = self.padded()
        return members.sum(1) / real.sum(1, keepdim=True).clamp(min=1)


@dataclass(frozen=True)
class Example:
    """One video of T snippets. A stream that the model does not read is None."""

    spans: Sequence[np.ndarray]  # each event's snippets
    environment: np.ndarray | None = None  # (T, width)
    agents: np.ndarray | None = None  # (A, width), snippet after snippet
    agent_counts: np.ndarray | None = None  # (T,)
    scene_words: np.ndarray | None = None  # (T, M) ids
    words: Sequence[Sequence[int]] | None = None  # each event's sentence
    sentence_ids: Sequence[int] | None = None  # equal for identical sentences
    sentence_vectors: np.ndarray | None = None  # (events, width)
    # Streams of your own: vectors (T, width), or else members (A, width) or word ids (A,), with their counts (T,).
    streams: Mapping[str, np.ndarray] = field(default_factory=dict)
    counts: Mapping[str, np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True)
class Batch:
    """Events come turn by turn: every video's first, then every second, as in a PackedSequence.

    Videos with more events come first, so those still running at any turn are a prefix.
    Only snippets that some event covers are held, once each. Snippet 0 is the empty snippet.
    """

    order: list[int]  # each video's place among the examples
    turns: list[int]  # videos per turn
    video_tokens: Tensor  # (N, Lv)
    slot_snippets: Tensor  # (N, Lv)
    environment: Tensor | None  # (S, width)
    agents: Tensor | None  # (A, width)
    agent_sets: Tensor | None  # (S, M) indices into agents
    scene_words: Tensor | None  # (S, M) ids
    text_tokens: Tensor | None  # (N, Lt)
    sentence_ids: Tensor | None  # (N,)
    sentence_vectors: Tensor | None  # (N, width)
    streams: Mapping[str, Stream] = field(default_factory=dict)  # of your own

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

    def per_snippet(name: str) -> list[np.ndarray] | None:
        if getattr(videos[0], name) is None:
            return None
        return [getattr(video, name)[snippets] for video, snippets in zip(videos, used, strict=True)]

    def per_event(name: str) -> list | None:
        if getattr(videos[0], name) is None:
            return None
        return [getattr(videos[place], name)[turn] for place, turn in events]

    environment, scene_words = per_snippet("environment"), per_snippet("scene_words")
    words, ids, vectors = per_event("words"), per_event("sentence_ids"), per_event("sentence_vectors")
    agents = None if videos[0].agents is None else _sets([(v.agents, v.agent_counts) for v in videos], used)
    return Batch(
        order=order,
        turns=turns,
        video_tokens=_padded([[CLS] + [VID] * len(span) + [SEP] for span in spans], PAD),
        slot_snippets=_padded([[0, *span, 0] for span in spans], 0),
        environment=None if environment is None else _after_empty_snippet(environment, 0).float(),
        agents=None if agents is None else agents.values.float(),
        agent_sets=None if agents is None else agents.sets,
        scene_words=None if scene_words is None else _after_empty_snippet(scene_words, ABSENT).long(),
        text_tokens=None if words is None else _padded([[BOS, *sentence, EOS] for sentence in words], PAD),
        sentence_ids=None if ids is None else torch.tensor(ids),
        sentence_vectors=None if vectors is None else torch.from_numpy(np.stack(vectors)).float(),
        streams={name: _own_stream(name, videos, used) for name in videos[0].streams},
    )


def _padded(rows: Sequence[Sequence[int]], filler: int) -> Tensor:
    table = np.full((len(rows), max(map(len, rows))), filler, dtype=np.int64)
    for index, row in enumerate(rows):
        table[index, : len(row)] = row
    return torch.from_numpy(table)


def _after_empty_snippet(blocks: list[np.ndarray], filler: int) -> Tensor:
    return torch.from_numpy(np.concatenate([np.full_like(blocks[0][:1], filler), *blocks]))


def _own_stream(name: str, videos: Sequence[Example], used: Sequence[np.ndarray]) -> Stream:
    if name not in videos[0].counts:
        rows = [video.streams[name][snippets] for video, snippets in zip(videos, used, strict=True)]
        return Stream(_after_empty_snippet(rows, 0).float())
    pool, sets = _sets([(video.streams[name], video.counts[name]) for video in videos], used)
    return Stream(pool.long() if pool.ndim == 1 else pool.float(), sets)


def _sets(videos: Sequence[tuple[Any, Any]], used: Sequence[np.ndarray]) -> Stream:
    """From each video's members and their counts."""
    rows, sizes = [], [np.zeros(1, dtype=np.int64)]
    for (members, per_snippet), snippets in zip(videos, used, strict=True):
        owners = np.repeat(np.arange(len(per_snippet)), per_snippet)
        rows.append(members[np.isin(owners, snippets)])
        sizes.append(per_snippet[snippets])
    counts = np.concatenate(sizes)
    rank = np.arange(max(counts.max(), 1))
    sets = np.where(rank < counts[:, None], (counts.cumsum() - counts)[:, None] + rank, ABSENT)
    return Stream(torch.from_numpy(np.concatenate(rows)), torch.from_numpy(sets))
