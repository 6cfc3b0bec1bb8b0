"""The interface of a decoder."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vltint._base.plugins import load_subclass
from vltint.config.model import ModelSettings

# None, a tensor with one entry per video along its first axis, or a list, tuple or dict of states.
State = Any


class Rows(NamedTuple):
    """The embedded slots of some events."""

    values: Tensor  # (B, L, D)
    real: Tensor  # (B, L); False for padding
    needed: Tensor  # (B, L); real here, or real in the same slot of a later event


class Decoder(nn.Module, ABC):
    """Reads an event's video rows, then its text rows, then remembers it for the next event.

    State goes in and comes out, and is never changed in place.
    """

    absolute_positions = True  # whether rows arrive with sinusoids added

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()

    @abstractmethod
    def read(self, video: Rows, memory: State) -> tuple[Tensor, State]:
        """Returns the outputs (B, Lv, D) of the video rows, and a cache. `memory` is None for the first event."""

    @abstractmethod
    def extend(self, text: Rows, cache: State) -> tuple[Tensor, State]:
        """Returns the outputs (B, L, D) of the next text rows, one or many, and the cache that includes them."""

    def remember(self, cache: State) -> State:
        """Returns the memory for the next event, from the cache of a finished one."""
        return None

    def forward(self, video: Rows, text: Rows, turns: list[int]) -> tuple[Tensor, Tensor]:
        """Teacher forcing over all N events of a batch: (N, Lv, D) and (N, Lt, D), valid on real rows."""
        video_outputs: list[Tensor] = []
        text_outputs, cache = [], None
        for video_turn, text_turn in zip(split_turns(video, turns), split_turns(text, turns), strict=True):
            running = slice(len(video_turn.real))
            memory = self.remember(select(cache, running)) if video_outputs else None
            video_output, cache = self.read(video_turn, memory)
            text_output, cache = self.extend(text_turn, cache)
            video_outputs.append(video_output)
            text_outputs.append(text_output)
        return torch.cat(video_outputs), torch.cat(text_outputs)


def decoder_class(settings: ModelSettings) -> type[Decoder]:
    name, what = settings.classes["model.decoder"], f"The decoder '{settings.decoder}'"
    return load_subclass(name, Decoder, what, "vltint.decoders.Decoder", 1, settings.decoder_options)


def select(state: State, videos: slice | Tensor) -> State:
    if state is None:
        return None
    if isinstance(state, Tensor):
        return state[videos]
    if isinstance(state, dict):
        return {key: select(value, videos) for key, value in state.items()}
    return [select(value, videos) for value in state]


def split_turns(rows: Rows, turns: list[int]) -> list[Rows]:
    return [Rows(*parts) for parts in zip(*(tensor.split(turns) for tensor in rows), strict=True)]


def real_now_or_later(real: Tensor, turns: list[int]) -> Tensor:
    needed, later = [], real[:0]
    for turn in reversed(real.split(turns)):
        later = turn | F.pad(later, (0, 0, 0, len(turn) - len(later)))
        needed.append(later)
    return torch.cat(needed[::-1])


def causal_mask(real: Tensor, queries: int) -> Tensor:
    """Takes `real` (B, K). Returns (B, 1, Q, K), by which each of the last Q rows sees the real rows up to itself."""
    slots = torch.arange(real.shape[1], device=real.device)
    return real[:, None, None, :] & (slots <= slots[-queries:, None])
