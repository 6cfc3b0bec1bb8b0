"""Attention over sets: Fuse, and the hybrid attention mechanism (HAM) that picks a set's main members."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from vltint.config.model import ModelSettings
from vltint.data.batch import ABSENT
from vltint.models.cpu import Linear, attend_within_tiny_sets, is_tiny_set, linear, recomputed, rows_at_once
from vltint.models.layers import Block, masked_mean, positions_of, take, take_in_turn

Folded = tuple[Tensor, Tensor]
Group = tuple[int, int]  # a size, and how many sets have it


class Fuse(nn.Module):
    """The mean over a set of a transformer block's outputs, with no positions."""

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.block = Block(settings)
        self.mix = Linear(settings.width, settings.width)

    def forward(self, sets: Tensor, real: Tensor | None = None) -> Tensor:
        """(S, M, D) -> (S, D). Each set has at least one real member."""
        return self.dense(sets, real)

    def dense(
        self, sets: Tensor, real: Tensor | None = None, projected: Tensor | None = None, folded: Folded | None = None
    ) -> Tensor:
        """The same, for a caller who has kept the members' queries, keys and values (S, M, 3D), or `folded()`."""
        mask = None if real is None else real[:, None, None, :]
        projected = self.block.attention.qkv(sets) if projected is None else projected
        folded = folded or self._folded_if_it_pays(sets.shape[:-1].numel())
        members = self._finish(sets, self._attend(projected, mask), folded)
        return members.mean(1) if real is None else masked_mean(members, real)

    def ragged(
        self, pool: Tensor, sets: Tensor, projected: Tensor | None = None, folded: Folded | None = None
    ) -> Tensor:
        """Sets (S, M) of indices into a pool (P, D) -> (S, D), with no work on padding.

        A pool row is projected once however many sets hold it, and sets of one size attend together.
        """
        fused = pool.new_zeros(len(sets), pool.shape[-1])
        set_sizes = (sets != ABSENT).sum(1)
        sizes, by_size = set_sizes.sort(stable=True)
        is_used = _tally(sets.flatten() + 1, len(pool) + 1)[1:] > 0
        # Every shape below follows from these counts, so a GPU's host waits only here.
        used, *counts = torch.cat([is_used.sum()[None], _tally(sizes, sets.shape[1] + 1)]).tolist()
        if not used:
            return fused
        total = sum(size * count for size, count in enumerate(counts))
        sorted_sets = take(sets, by_size).flatten()
        rows = members = take(sorted_sets, positions_of(sorted_sets != ABSENT, total))
        if projected is None:
            projected = self.block.attention.qkv(take(pool, positions_of(is_used, used)))
            rows = take(is_used.cumsum(0) - 1, members)
        owners = by_size.repeat_interleave(sizes, output_size=total)
        folded = folded or self._folded_if_it_pays(total)
        for span, groups in _portions(counts, rows_at_once(pool) or total):
            numbers = (span.stop - span.start) * pool.shape[1]
            attended, projected = recomputed(self._attend_in_groups, projected, rows[span], groups, size=numbers)
            outputs = self._finish(take(pool, members[span]), attended, folded)
            # Not `index_add_`, which would keep the outputs for backward.
            fused.scatter_add_(0, owners[span, None].expand_as(outputs), outputs.to(fused.dtype))
        return fused / set_sizes[:, None].clamp(min=1)

    def folded(self) -> Folded:
        """The weight and bias of the two linear maps that follow the attention, as one."""
        output = self.block.attention.output.linear
        return linear(output.weight, self.mix.weight.T, None), output(self.mix.bias)

    def _folded_if_it_pays(self, rows: int) -> Folded | None:
        return self.folded() if rows > self.mix.in_features else None

    def _attend_in_groups(self, projected: Tensor, rows: Tensor, groups: list[Group]) -> tuple[Tensor, Tensor]:
        taken, projected = take_in_turn(projected, rows)
        parts = taken.split([size * count for size, count in groups])
        attended = [
            self._attend(part.view(count, size, -1)).flatten(0, 1)
            for (size, count), part in zip(groups, parts, strict=True)
        ]
        return torch.cat(attended), projected

    def _attend(self, projected: Tensor, mask: Tensor | None = None) -> Tensor:
        attend = self.block.attention.attend
        if mask is None and is_tiny_set(projected):
            return attend_within_tiny_sets(projected, attend.heads, attend.dropped_share)
        return attend(*projected.chunk(3, dim=-1), mask)

    def _finish(self, members: Tensor, attended: Tensor, folded: Folded | None) -> Tensor:
        output = self.block.attention.output
        projected = linear(attended, *folded) if folded else output.linear(self.mix(attended))
        return self.block.feed_forward(output.join(members, projected))


def _portions(counts: list[int], most: int) -> Iterator[tuple[slice, list[Group]]]:
    """Cuts the members of `counts[size]` sets of each size into runs of whole sets, about `most` members long."""
    start, length, groups = 0, 0, list[Group]()
    for size, left in enumerate(counts):
        while size and left:
            count = min(left, math.ceil((most - length) / size))
            groups.append((size, count))
            length, left = length + size * count, left - count
            if length >= most:
                yield slice(start, start + length), groups
                start, length, groups = start + length, 0, []
    if groups:
        yield slice(start, start + length), groups


def _tally(values: Tensor, length: int) -> Tensor:
    """As `bincount`, which waits for a GPU twice."""
    return values.new_zeros(length).scatter_add_(0, values, torch.ones_like(values))


def _padded(pool: Tensor, sets: Tensor) -> Tensor:
    """(S, M, D), with any row in the place of an absent member."""
    return take(pool, sets.clamp(min=0)) if len(pool) else pool.new_zeros(*sets.shape, pool.shape[-1])


def ragged_mean(pool: Tensor, sets: Tensor) -> Tensor:
    """The plain mean of each set of pool rows; zeros for an empty one."""
    return masked_mean(_padded(pool, sets), sets != ABSENT)


class HybridAttention(nn.Module):
    """Keeps the members that stand out beside a reference vector, then fuses them."""

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.selects = settings.attention != "soft"
        self.fuse = None if settings.attention == "hard" else Fuse(settings)

    def forward(self, pool: Tensor, sets: Tensor, reference: Tensor) -> tuple[Tensor, Tensor]:
        """A pool (P, D), sets (S, M) of its indices and references (S, D) -> (S, D), and who was kept."""
        kept = self.keep(pool, sets, reference)
        chosen = sets.masked_fill(~kept, ABSENT)
        return ragged_mean(pool, chosen) if self.fuse is None else self.fuse.ragged(pool, chosen), kept

    @torch.no_grad()
    def keep(self, pool: Tensor, sets: Tensor, reference: Tensor) -> Tensor:
        real = sets != ABSENT
        if not self.selects:
            return real
        norms = _padded(pool, sets).float().add_(reference[:, None]).norm(dim=-1)
        return real & _stand_out(norms.masked_fill_(~real, -torch.inf), real.sum(1, keepdim=True))

    def dense(self, sets: Tensor, reference: Tensor) -> Tensor:
        """The same for full sets (S, M, D). No shape depends on the data, so a GPU need not wait."""
        kept = self.keep_dense(sets, reference)
        return masked_mean(sets, kept) if self.fuse is None else self.fuse(sets, kept)

    def keep_dense(self, sets: Tensor, reference: Tensor) -> Tensor:
        kept = torch.ones_like(sets[..., 0], dtype=torch.bool)
        if not self.selects:
            return kept
        return _stand_out((sets.float() + reference[:, None]).norm(dim=-1), kept.sum(1, keepdim=True))


def _stand_out(norms: Tensor, sizes: Tensor) -> Tensor:
    # The best member is always kept: rounding can put every member of a tie below 1 / N.
    best = torch.arange(norms.shape[1], device=norms.device) == norms.argmax(1, keepdim=True)
    return (norms.softmax(1) >= 1 / sizes) | best
