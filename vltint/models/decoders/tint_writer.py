"""Writing with TinT. It gives what the decoder's own `read` and `extend` give, and computes nothing twice or unread."""

import torch
import torch.nn.functional as F
from torch import Tensor

from vltint.data.batch import ABSENT
from vltint.models.decoders.base import Rows, causal_mask, split_turns
from vltint.models.decoders.tint import TinTDecoder, TinTLayer
from vltint.models.decoders.writer import Writer
from vltint.models.ham import ragged_mean
from vltint.models.layers import masked_mean, place, positions_of, take

_ROWS_AT_ONCE = 2048  # of members, so that a long video's recall stays within the CPU's caches


def may_wait(device: torch.device) -> bool:
    """To skip the rows that HAM drops, the host must learn which they are. That would stall a GPU at every word."""
    return device.type == "cpu"


class TinTWriter(Writer):
    """Beams share their video's keys and values: every word is appended, and a mask shows a beam its own."""

    def __init__(self, decoder: TinTDecoder, video: Rows, turns: list[int], beam: int, text_slots: int) -> None:
        self.videos, self.beam, self.text_slots = split_turns(video, turns), beam, text_slots
        self.video_slots = video.real.shape[1]
        counts = [[rows.needed.sum(1).max(), rows.needed.sum(), rows.real.sum()] for rows in self.videos]
        self.counts = torch.stack([torch.stack(each) for each in counts]).tolist()
        text_rows = text_slots * sum(turns[1:])
        video_rows = sum(needed for _, needed, _ in self.counts)
        self.layers = [_Layer(layer, video.values, text_rows + video_rows) for layer in decoder.layers]
        # Where each slot's row of each event lies in every layer's pool.
        self.table = video.real.new_full(
            (turns[0], self.video_slots + text_slots, len(turns)), ABSENT, dtype=torch.long
        )
        self.stored = 0

    def begin(self, turn: int) -> None:
        self.turn, self.slot = turn, 0
        self.width, needed_rows, real_rows = self.counts[turn]
        values, self.real, needed = (part[:, : self.width] for part in self.videos[turn])
        where = positions_of(needed, needed_rows)
        sets, stored = self._earlier_rows(where, slice(self.width), needed.shape)
        rows, real = take(values.flatten(0, 1), where), positions_of(self.real.flatten()[where], real_rows)
        for depth, layer in enumerate(self.layers, start=1):
            queries = layer.start(rows, where, needed.shape, self.text_slots * self.beam)
            if depth == len(self.layers):  # words read its keys and values, and nothing reads its outputs
                break
            hidden = layer.inner(rows, queries, layer.video, self.real[:, None, None, :], where)
            layer.store(hidden, stored)
            if depth == len(self.layers) - 1:  # so padding rows need go no further
                hidden, sets, where = take(hidden, real), take(sets, real), take(where, real)
            rows = layer.outer(hidden, sets)
        self.visible = self.real.repeat_interleave(self.beam, dim=0)
        self.sees_itself = torch.eye(self.beam, dtype=torch.bool, device=where.device).repeat(len(self.real), 1)
        self.earlier = self.table[: len(self.real), self.video_slots :, :turn]

    def write(self, words: Rows) -> Tensor:
        self.visible = torch.cat([self.visible, self.sees_itself], dim=1)
        rows, mask = words.values[:, 0], self.visible.unflatten(0, (-1, 1, self.beam))
        sets = self.earlier[:, self.slot].repeat_interleave(self.beam, dim=0)
        shares_recall = self.beam > 1 and self.turn > 0 and may_wait(rows.device)
        for layer in self.layers:
            hidden = layer.append(rows, mask)
            rows = layer.outer_of_beams(hidden, sets) if shares_recall else layer.outer(hidden, sets, may_wait=False)
        self.slot += 1
        return rows

    def follow(self, parents: Tensor) -> None:
        self.visible = take(self.visible, parents)

    def keep(self, videos: Tensor, sentences: Tensor) -> None:
        self.visible, self.sees_itself = take(self.visible, sentences), self.sees_itself[: len(sentences)]
        self.earlier = take(self.earlier, videos)
        for layer in self.layers:
            layer.past = take(layer.past, videos)

    def end(self, text: Rows) -> None:
        videos, rows = len(text.real), text.values.flatten(0, 1)
        where = torch.arange(len(rows), device=rows.device)
        sets, stored = self._earlier_rows(where, slice(self.video_slots, None), text.real.shape)
        mask = causal_mask(torch.cat([self.real[:videos], text.real], dim=1), self.text_slots)
        for depth, layer in enumerate(self.layers, start=1):
            queries, keys_values = layer.project(rows.unflatten(0, text.real.shape))
            hidden = layer.inner(rows, queries, torch.cat([layer.video[:videos], keys_values], dim=1), mask, where)
            layer.store(hidden, stored)
            if depth < len(self.layers):
                rows = layer.outer(hidden, sets)

    def _earlier_rows(self, where: Tensor, slots: slice, shape: torch.Size) -> tuple[Tensor, slice]:
        """For new rows, the earlier events' (R, turn) in their slots, and their own place in the pools."""
        table, stored = self.table[:, slots], slice(self.stored, self.stored + len(where))
        video, slot = where // shape[1], where % shape[1]
        table[video, slot, self.turn] = torch.arange(stored.start, stored.stop, device=where.device)
        self.stored = stored.stop
        return table[video, slot, : self.turn], stored


class _Layer:
    """One layer's memory: a pool of earlier rows, each with what the recall projects from it."""

    def __init__(self, layer: torch.nn.Module, like: Tensor, capacity: int) -> None:
        assert isinstance(layer, TinTLayer)
        self.layer, self.width, self.recall = layer, like.shape[-1], layer.recall.fuse
        self.pool = like.new_empty(0)
        self.make_room(capacity)
        self.folded = {fuse: fuse.folded() for fuse in (layer.fuse, self.recall) if fuse}

    def make_room(self, capacity: int) -> None:
        """Starts an empty pool."""
        self.pool = self.pool.new_empty(capacity, self.width)
        self.projected = self.pool.new_empty(capacity if self.recall else 0, 3 * self.width)

    def project(self, rows: Tensor) -> list[Tensor]:
        return list(self.layer.inner.attention.qkv(rows).split([self.width, 2 * self.width], dim=-1))

    def start(self, rows: Tensor, where: Tensor, shape: torch.Size, room: int) -> Tensor:
        """Keeps the keys and values of an event's video rows, with `room` for its words'. Returns the queries."""
        queries, self.video = (place(part, where, shape) for part in self.project(rows))
        self.past = F.pad(self.video, (0, 0, 0, room))
        return queries

    def inner(self, rows: Tensor, queries: Tensor, past: Tensor, mask: Tensor, where: Tensor | None = None) -> Tensor:
        """Rows (R, D), which lie at `where` in the grid of queries (B, Q, D) or else fill it."""
        block = self.layer.inner
        attended = block.attention.attend(queries, *past.chunk(2, dim=-1), mask).flatten(0, 1)
        return block.feed_forward(block.attention.output(rows, attended if where is None else take(attended, where)))

    def store(self, hidden: Tensor, stored: slice) -> None:
        self.pool[stored] = hidden
        if self.recall:
            self.projected[stored] = self.recall.block.attention.qkv(hidden)

    def append(self, rows: Tensor, mask: Tensor) -> Tensor:
        """The inner transformer on one word of each sentence, whose keys and values join the `past`."""
        beam, end = mask.shape[2:]
        queries, self.past[:, end - beam : end] = self.project(rows.unflatten(0, (-1, beam)))
        return self.inner(rows, queries, self.past[:, :end], mask)

    def outer(self, hidden: Tensor, sets: Tensor, may_wait: bool = True) -> Tensor:
        """Unless it `may_wait`, no shape depends on the data, which suits a GPU and few rows."""
        if not sets.shape[1]:
            return self._join(hidden, torch.zeros_like(hidden))
        size = _ROWS_AT_ONCE * (1 if hidden.is_cpu else 32) // sets.shape[1] + 1
        recall = self._from_kept_rows if may_wait else self._from_all_rows
        return self._join(hidden, torch.cat(list(map(recall, hidden.split(size), sets.split(size)))))

    def outer_of_beams(self, hidden: Tensor, sets: Tensor) -> Tensor:
        """A video's beams have one memory, and mostly keep the same of it. Each choice is fused once."""
        choices, of_row = self._chosen(hidden, sets).unique(dim=0, return_inverse=True)
        return self._join(hidden, take(self._fused(choices), of_row))

    def _from_kept_rows(self, hidden: Tensor, sets: Tensor) -> Tensor:
        return self._fused(self._chosen(hidden, sets))

    def _chosen(self, hidden: Tensor, sets: Tensor) -> Tensor:
        return sets.masked_fill(~self.layer.recall.keep(self.pool, sets, hidden), ABSENT)

    def _fused(self, chosen: Tensor) -> Tensor:
        if not self.recall:
            return ragged_mean(self.pool, chosen)
        return self.recall.ragged(self.pool, chosen, self.projected, self.folded[self.recall])

    def _from_all_rows(self, hidden: Tensor, sets: Tensor) -> Tensor:
        kept, rows = self.layer.recall.keep(self.pool, sets, hidden), sets.clamp(min=0)
        if not self.recall:
            return masked_mean(take(self.pool, rows), kept)
        is_empty = sets[:, :1] == ABSENT
        fused = self.recall.dense(
            take(self.pool, rows), kept | is_empty, take(self.projected, rows), self.folded[self.recall]
        )
        return fused.masked_fill(is_empty, 0)

    def _join(self, hidden: Tensor, recalled: Tensor) -> Tensor:
        fuse, pairs = self.layer.fuse, torch.stack([hidden, recalled], dim=1)
        return self.layer.output(hidden, fuse.dense(pairs, folded=self.folded[fuse]))
