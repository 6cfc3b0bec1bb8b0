"""Transformer pieces that the encoder and every decoder share."""

import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vltint._base.cuda import attention_without_cudnn
from vltint.config.model import ModelSettings
from vltint.models.cpu import Dropout, Linear, attend_with_dropout, cheaply, gelu, has_long_lines, recomputed


def layer_norm(width: int) -> nn.LayerNorm:
    return nn.LayerNorm(width, eps=1e-12)


def initialise(module: nn.Module) -> None:
    """Gives a linear layer or an embedding the paper's random weights. Use it as `self.apply(initialise)`."""
    if isinstance(module, nn.Linear | nn.Embedding):
        nn.init.normal_(module.weight, std=0.02)
    if isinstance(module, nn.Linear) and module.bias is not None:
        # Not zeros: the empty snippet would then reach LayerNorm as a constant row, whose gradient is
        # 1 / sqrt(epsilon) = 1e6 times too large, and clipping would scale all the others away.
        nn.init.normal_(module.bias, std=0.02)


def sinusoids(positions: Tensor, width: int) -> Tensor:
    """(...,) -> (..., D), with sines and cosines interleaved."""
    rates = torch.exp(torch.arange(0, width, 2, device=positions.device) * (-math.log(10_000) / width))
    angles = positions[..., None] * rates
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(-2)


def take(rows: Tensor, indices: Tensor) -> Tensor:
    """rows[indices], with a backward pass that is faster and, on a CPU, deterministic."""
    return rows.index_select(0, indices.flatten()).view(*indices.shape, *rows.shape[1:])


def take_in_turn(rows: Tensor, indices: Tensor) -> tuple[Tensor, Tensor]:
    """`rows[indices]`, and the `rows` for the next such call. Backward then fills one gradient for all the calls."""
    return _TakeInTurn.apply(rows, indices) if rows.requires_grad else (take(rows, indices), rows)


class _TakeInTurn(torch.autograd.Function):
    @staticmethod
    def forward(rows: Tensor, indices: Tensor) -> tuple[Tensor, Tensor]:
        return rows.index_select(0, indices), rows.view_as(rows)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Tensor, Tensor], output: Any) -> None:
        ctx.save_for_backward(inputs[1])

    @staticmethod
    def backward(ctx: Any, of_taken: Tensor, of_later_calls: Tensor) -> tuple[Tensor, None]:
        return of_later_calls.index_add_(0, ctx.saved_tensors[0], of_taken), None


def place(rows: Tensor, where: Tensor, shape: torch.Size) -> Tensor:
    """Spreads packed rows (R, D) over a grid of zeros (*shape, D), at the flat positions `where`."""
    grid = rows.new_zeros(shape.numel(), rows.shape[-1])
    return grid.index_copy_(0, where, rows).view(*shape, rows.shape[-1])


def positions_of(mask: Tensor, count: int | None = None) -> Tensor:
    """The flat places that are True. Given their `count`, a GPU's host need not wait to learn it."""
    flat = mask.flatten()
    return (flat.nonzero() if count is None else flat.nonzero_static(size=count))[:, 0]


def masked_mean(values: Tensor, real: Tensor) -> Tensor:
    """(B, L, D) -> (B, D) over the real rows; zeros where there is none."""
    return (values * real[..., None]).sum(1) / real.sum(1, keepdim=True).clamp(min=1)


class Project(nn.Sequential):
    def __init__(self, input_width: int, settings: ModelSettings) -> None:
        super().__init__(
            layer_norm(input_width),
            Dropout(settings.dropout),
            Linear(input_width, settings.width),
            nn.ReLU(inplace=True),
            layer_norm(settings.width),
        )


class Attend(nn.Module):
    """Multi-head attention over queries, keys and values that are already projected."""

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.heads = settings.heads
        self.dropout = settings.dropout

    @property
    def dropped_share(self) -> float:
        return self.dropout if self.training else 0.0

    def split_heads(self, rows: Tensor) -> Tensor:
        """(B, L, D) -> (B, H, L, D / H)"""
        return rows.unflatten(-1, (self.heads, -1)).transpose(1, 2)

    @attention_without_cudnn()
    def forward(self, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None = None) -> Tensor:
        """(B, Q, D), (B, K, D), (B, K, D) and a mask that broadcasts to (B, H, Q, K) -> (B, Q, D)"""
        queries, keys, values = map(self.split_heads, (queries, keys, values))
        if self.dropped_share and queries.is_cpu:
            attended = attend_with_dropout(queries, keys, values, mask, self.dropped_share)
        else:
            attended = F.scaled_dot_product_attention(queries, keys, values, mask, self.dropped_share)
        return attended.transpose(1, 2).flatten(2)


class Residual(nn.Module):
    """LN(skip + Dropout(Linear(update)))"""

    def __init__(self, input_width: int, settings: ModelSettings) -> None:
        super().__init__()
        self.linear = Linear(input_width, settings.width)
        self.dropout = Dropout(settings.dropout)
        self.norm = layer_norm(settings.width)

    def forward(self, skip: Tensor, update: Tensor) -> Tensor:
        return self.join(skip, self.linear(update))

    def join(self, skip: Tensor, projected: Tensor) -> Tensor:
        return cheaply(self.norm, skip + self.dropout(projected))


class FeedForward(nn.Module):
    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.expand = Linear(settings.width, settings.feed_forward)
        self.output = Residual(settings.feed_forward, settings)

    def forward(self, rows: Tensor) -> Tensor:
        return self.output(rows, gelu(self.expand(rows)))


class SelfAttention(nn.Module):
    """LN(X + Dropout(SelfAttention(X)))"""

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.qkv = Linear(settings.width, 3 * settings.width)
        self.attend = Attend(settings)
        self.output = Residual(settings.width, settings)

    def forward(self, rows: Tensor, mask: Tensor, past: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """`past` (B, K, 2D) holds earlier rows' keys and values. It comes back with these rows' appended."""
        width = rows.shape[-1]
        queries, keys_values = self.qkv(rows).split([width, 2 * width], dim=-1)
        if past is not None:
            keys_values = torch.cat([past, keys_values], dim=1)
        return self.output(rows, self.attend(queries, *keys_values.chunk(2, dim=-1), mask)), keys_values


class Block(nn.Module):
    """A post-norm transformer layer: self-attention, then a feed-forward network."""

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.attention = SelfAttention(settings)
        self.feed_forward = FeedForward(settings)

    def forward(self, rows: Tensor, mask: Tensor, past: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Rows (B, L, D) and a mask (B, 1, L, K + L) -> new rows, and the `past` of the rows that follow."""
        attended, past = self.attention(rows, mask, past)
        return self.feed_forward(attended), past

    def packed(self, rows: Tensor, where: Tensor, mask: Tensor, asking: Tensor | None = None) -> Tensor:
        """The same on rows (R, D) that lie at `where` in a (B, L) grid. Only attention sees the grid.

        With `asking`, only those of the rows come out.
        """
        attend = self._attend_line_by_line if has_long_lines(rows, len(mask)) else self._attend_on_grid
        attended = attend(self.attention.qkv(rows), where, mask)
        if asking is not None:
            rows, attended = take(rows, asking), take(attended, asking)
        return self.feed_forward(self.attention.output(rows, attended))

    def _attend_on_grid(self, projected: Tensor, where: Tensor, mask: Tensor) -> Tensor:
        def attend(projected: Tensor) -> Tensor:
            grid = place(projected, where, mask[:, 0, 0].shape)
            return take(self.attention.attend(*grid.chunk(3, dim=-1), mask).flatten(0, 1), where)

        return recomputed(attend, projected, size=projected.numel() // 3)

    def _attend_line_by_line(self, projected: Tensor, where: Tensor, mask: Tensor) -> Tensor:
        length = mask.shape[-1]
        counts = (where // length).bincount(minlength=len(mask)).tolist()
        attended = [
            self.attention.attend(*rows[None].chunk(3, dim=-1), sees[slots[:, None], slots])
            for rows, slots, (sees,) in zip(projected.split(counts), (where % length).split(counts), mask, strict=True)
        ]
        return torch.cat(attended, dim=1)[0]
