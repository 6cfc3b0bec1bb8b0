"""The Transformer-in-Transformer decoder.

The inner transformer works within an event. The outer one works slot by slot: a row attends, through HAM,
to the rows that held its slot in earlier events, padding rows included.
"""

import torch
from torch import Tensor

from vltint.config.model import ModelSettings
from vltint.data.batch import ABSENT
from vltint.models.decoders.base import Rows, causal_mask
from vltint.models.decoders.stack import Layer, LayerStack, View, appended
from vltint.models.ham import Fuse, HybridAttention
from vltint.models.layers import Block, Residual, place, positions_of, take


class TinTLayer(Layer):
    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        self.inner = Block(settings)
        self.recall = HybridAttention(settings)
        self.fuse = Fuse(settings)
        self.output = Residual(settings.width, settings)

    def outer(self, hidden: Tensor, recalled: Tensor) -> Tensor:
        """(R, D), (R, D) -> (R, D)"""
        return self.output(hidden, self.fuse(torch.stack([hidden, recalled], dim=1)))

    def forward(self, rows: Tensor, view: View, state: dict[str, Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
        hidden, past = self.inner(rows, view.mask, state.get("past"))
        count = rows.shape[1]
        slots = slice(past.shape[1] - count, past.shape[1])
        memory = state["memory"][:, slots] if "memory" in state else None  # (B, Q, earlier events, D)
        if count == 1:
            word = hidden[:, 0]
            recalled = torch.zeros_like(word) if memory is None else self.recall.dense(memory[:, 0], word)
            output = self.outer(word, recalled)[:, None]
        else:
            output = self._outer_where_needed(hidden, memory, view.needed)
        kind = "text" if "video" in state else "video"  # apart, so that a new word copies no video rows
        return output, {**state, kind: appended(state, kind, hidden), "past": past}

    def _outer_where_needed(self, hidden: Tensor, memory: Tensor | None, needed: Tensor) -> Tensor:
        where = positions_of(needed)
        rows = take(hidden.flatten(0, 1), where)
        if memory is None:
            recalled = torch.zeros_like(rows)
        else:
            earlier = memory.shape[2]
            sets = where[:, None] * earlier + torch.arange(earlier, device=where.device)
            recalled, _ = self.recall(memory.flatten(0, 2), sets, rows)
        return place(self.outer(rows, recalled), where, needed.shape)

    def remember(self, state: dict[str, Tensor], real: Tensor) -> dict[str, Tensor]:
        newest = torch.cat([state["video"], state["text"]], dim=1)[:, :, None]
        return {"memory": torch.cat([state["memory"], newest], dim=2) if "memory" in state else newest}


class TinTDecoder(LayerStack):
    """The paper's decoder, with the interface of `vltint.decoders.Decoder`."""

    layer = TinTLayer

    def forward(self, video: Rows, text: Rows, turns: list[int], *, _text_only: bool = False) -> tuple[Tensor, Tensor]:
        """A layer's memory comes from that same layer, so all events go through it at once, packed."""
        values, real, needed = (torch.cat(pair, dim=1) for pair in zip(video, text, strict=True))
        video_slots, slots = video.real.shape[1], real.shape[1]
        is_video = torch.arange(slots, device=real.device) < video_slots
        mask = causal_mask(real, slots) | (real & is_video)[:, None, None, :]

        # A row goes only as far as something reads it. Padding serves as memory, and a real row as a key.
        remembered = needed & ~is_video if _text_only else needed  # by the last layer
        stages = torch.stack([needed, remembered | real, remembered, remembered & real])
        where, into_last, last_memory, outputs = map(positions_of, stages, stages.sum((1, 2)).tolist())
        after_each = [*[where] * len(self.layers), into_last, outputs][-len(self.layers) :]
        rows, sets = take(values.flatten(0, 1), where), earlier_rows(where, needed.shape, turns)
        for layer, going_on in zip(self.layers, after_each, strict=True):
            assert isinstance(layer, TinTLayer)
            if _text_only and going_on is outputs:
                memory = layer.inner.packed(rows, where, mask, torch.searchsorted(where, last_memory))
                where, sets = last_memory, earlier_rows(last_memory, needed.shape, turns)
            else:
                memory = layer.inner.packed(rows, where, mask)
            hidden = memory
            if len(going_on) < len(where):
                wanted = torch.searchsorted(where, going_on)
                hidden, sets, where = take(hidden, wanted), take(sets, wanted), going_on
            rows = layer.outer(hidden, layer.recall(memory, sets, hidden)[0])
        grid = place(rows, where, needed.shape)
        return grid[:, :video_slots], grid[:, video_slots:]


def earlier_rows(where: Tensor, shape: torch.Size, turns: list[int]) -> Tensor:
    """For each packed row, the packed rows (R, turns) in its slot of its video's earlier events."""
    counts = torch.tensor(turns).to(where.device, non_blocking=True)
    starts = counts.cumsum(0) - counts
    event, slot = where // shape[1], where % shape[1]
    turn = torch.searchsorted(starts, event, right=True) - 1
    same_video = starts + (event - starts[turn])[:, None]
    rows = torch.searchsorted(where, same_video * shape[1] + slot[:, None])
    return rows.masked_fill(torch.arange(len(turns), device=where.device) >= turn[:, None], ABSENT)
