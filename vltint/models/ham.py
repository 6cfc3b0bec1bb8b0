"""Attention over sets: Fuse, and the hybrid attention mechanism (HAM) that picks a set's main members."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vltint.config.model import ModelSettings
from vltint.data.batch import ABSENT
from vltint.models.cpu import Linear
from vltint.models.layers import Block, masked_mean, take


class Fuse(nn.Module):
    """The mean over a set of a transformer block's outputs, with no positions."""

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.block = Block(settings)
        self.mix = Linear(settings.width, settings.width)

    def forward(self, sets: Tensor, real: Tensor | None = None) -> Tensor:
        """(S, M, D) -> (S, D). Each set has at least one real member."""
        attention = self.block.attention
        mask = None if real is None else real[:, None, None, :]
        members = self._finish(sets, attention.attend(*attention.qkv(sets).chunk(3, dim=-1), mask))
        return members.mean(1) if real is None else masked_mean(members, real)

    def ragged(self, pool: Tensor, sets: Tensor) -> Tensor:
        """Sets (S, M) of indices into a pool (P, D) -> (S, D), with no work on padding.

        A pool row is projected once however many sets hold it, and sets of one size attend together.
        """
        fused = pool.new_zeros(len(sets), pool.shape[-1])
        sizes, by_size = (sets != ABSENT).sum(1).sort(stable=True)
        sorted_sets = sets[by_size]
        members = sorted_sets[sorted_sets != ABSENT]
        if not len(members):
            return fused
        distinct, uses = members.unique(return_inverse=True)
        attention = self.block.attention
        projected = take(attention.qkv(take(pool, distinct)), uses)
        groups = [(size, count) for size, count in enumerate(sizes.bincount().tolist()) if size and count]
        attended = [
            attention.attend(*group.view(count, size, -1).chunk(3, dim=-1)).flatten(0, 1)
            for (size, count), group in zip(groups, projected.split([s * c for s, c in groups]), strict=True)
        ]
        outputs = self._finish(take(pool, members), torch.cat(attended))
        sums = fused.index_add_(0, by_size.repeat_interleave(sizes), outputs.to(fused.dtype))
        return sums / (sets != ABSENT).sum(1, keepdim=True).clamp(min=1)

    def _finish(self, members: Tensor, attended: Tensor) -> Tensor:
        output = self.block.attention.output
        if attended.shape[:-1].numel() > attended.shape[-1]:
            # Two linear maps in a row: with more rows than columns, their product is cheaper.
            projected = F.linear(attended, output.linear.weight @ self.mix.weight, output.linear(self.mix.bias))
        else:
            projected = output.linear(self.mix(attended))
        return self.block.feed_forward(output.join(members, projected))


def ragged_mean(pool: Tensor, sets: Tensor) -> Tensor:
    """The plain mean of each set of pool rows; zeros for an empty one."""
    real = sets != ABSENT
    sums = pool.new_zeros(len(sets), pool.shape[-1]).index_add_(0, real.nonzero()[:, 0], take(pool, sets[real]))
    return sums / real.sum(1, keepdim=True).clamp(min=1)


class HybridAttention(nn.Module):
    """Keeps the members that stand out beside a reference vector, then fuses them."""

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.selects = settings.attention != "soft"
        self.fuse = None if settings.attention == "hard" else Fuse(settings)

    def forward(self, pool: Tensor, sets: Tensor, reference: Tensor) -> tuple[Tensor, Tensor]:
        """A pool (P, D), sets (S, M) of its indices and references (S, D) -> (S, D), and who was kept."""
        kept = sets != ABSENT
        if self.selects:
            with torch.no_grad():
                sums = take(pool, sets[kept]).float().add_(take(reference, kept.nonzero()[:, 0]))
                norms = sums.new_full(sets.shape, -torch.inf).masked_scatter_(kept, sums.norm(dim=-1))
                kept = kept & _stand_out(norms, kept.sum(1, keepdim=True))
        chosen = sets.masked_fill(~kept, ABSENT)
        return ragged_mean(pool, chosen) if self.fuse is None else self.fuse.ragged(pool, chosen), kept

    def dense(self, sets: Tensor, reference: Tensor) -> Tensor:
        """The same for full sets (S, M, D). No shape depends on the data, so a GPU need not wait."""
        kept = torch.ones_like(sets[..., 0], dtype=torch.bool)
        if self.selects:
            kept = _stand_out((sets.float() + reference[:, None]).norm(dim=-1), kept.sum(1, keepdim=True))
        return masked_mean(sets, kept) if self.fuse is None else self.fuse(sets, kept)


def _stand_out(norms: Tensor, sizes: Tensor) -> Tensor:
    # The best member is always kept: rounding can put every member of a tie below 1 / N.
    best = torch.arange(norms.shape[1], device=norms.device) == norms.argmax(1, keepdim=True)
    return (norms.softmax(1) >= 1 / sizes) | best
