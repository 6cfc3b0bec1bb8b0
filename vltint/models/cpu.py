"""Layers that compute what torch's do, in less time or memory on a CPU."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils._python_dispatch import is_in_torch_dispatch_mode
from torch.utils.checkpoint import checkpoint

from vltint.models import onednn, remade

_Result = TypeVar("_Result")
_WIDE = 256
_NUMBERS_AT_ONCE = 2048 * 768
_WORTH_RECOMPUTING = 2**18
_LONG_LINE = 2**14


def linear(rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if hooks := remade.hooks_for(rows):
        with hooks:
            return _linear(rows, weight, bias)
    return _linear(rows, weight, bias)


def _linear(rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if onednn.suits(rows, weight):
        return onednn.linear(rows, weight, bias)
    few = 1 < rows.shape[:-1].numel() <= 16 and weight.shape[1] >= _WIDE
    if torch.is_grad_enabled() or not (few and rows.is_cpu) or bias is None:
        return F.linear(rows, weight, bias)
    # Decoding multiplies a few rows by a large matrix. MKL does that twice as fast transposed.
    columns = torch.addmm(bias[:, None], weight, rows.flatten(0, -2).T)
    return columns.T.contiguous().view(*rows.shape[:-1], -1)


class Linear(nn.Linear):
    def forward(self, rows: Tensor) -> Tensor:
        return linear(rows, self.weight, self.bias)


def gelu(rows: Tensor) -> Tensor:
    """Torch would give it to oneDNN, which compiles and keeps a kernel for each shape. Hardly two batches share one."""
    if not rows.is_cpu or torch.compiler.is_compiling():
        return F.gelu(rows)
    return cheaply(_Gelu.apply, rows) if rows.requires_grad else _Gelu.forward(rows)


class GELU(nn.GELU):
    def forward(self, rows: Tensor) -> Tensor:
        return gelu(rows)


class _Gelu(torch.autograd.Function):
    @staticmethod
    def forward(rows: Tensor) -> Tensor:
        with _without_onednn():
            return F.gelu(rows)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Tensor], output: Tensor) -> None:
        ctx.save_for_backward(*inputs)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        with _without_onednn():
            return torch.ops.aten.gelu_backward(gradient, *ctx.saved_tensors)


@contextmanager
def _without_onednn() -> Iterator[None]:
    """`mkldnn.flags` would set three more flags, and warn of one."""
    flags: Any = torch.backends.mkldnn
    before, flags.enabled = flags.enabled, False
    try:
        yield
    finally:
        flags.enabled = before


def rows_at_once(rows: Tensor) -> int | None:
    """Blocks of this size are reused by the allocator. Each larger one comes from the system, a page at a time."""
    return _NUMBERS_AT_ONCE // rows.shape[-1] + 1 if rows.is_cpu else None


def _is_worth_recomputing(rows: Tensor, size: int) -> bool:
    return size >= _WORTH_RECOMPUTING and rows.is_cpu and rows.requires_grad


def recomputed(cheap: Callable[..., _Result], rows: Tensor, *arguments: Any, size: int) -> _Result:
    """`cheap(rows, *arguments)`. If its `size` is large, backward runs it again, so that it keeps nothing till then."""
    if _is_worth_recomputing(rows, size):
        return checkpoint(cheap, rows, *arguments, use_reentrant=False)
    return cheap(rows, *arguments)


def cheaply(cheap: Callable[[Tensor], Tensor], rows: Tensor) -> Tensor:
    """`cheap(rows)`, which keeps its input for backward. A linear layer after it then keeps no large result besides."""
    if _is_worth_recomputing(rows, rows.numel()) and not torch.compiler.is_compiling():
        return remade.marked(cheap, rows)
    return cheap(rows)


def has_long_lines(rows: Tensor, lines: int) -> bool:
    """Whether packed rows attend faster a line of their grid at a time, which costs more calls and no padding."""
    return rows.is_cpu and rows.numel() >= lines * _LONG_LINE and not is_in_torch_dispatch_mode()


def is_tiny_set(projected: Tensor) -> bool:
    """On any device: CUDA's flash kernel pads a length of 2 to 128 in its backward pass, which takes gigabytes.

    A counter of operations would miss the short cut, so it gets the usual kernel.
    """
    return projected.shape[1] <= 2 and not is_in_torch_dispatch_mode()


def attend_within_tiny_sets(projected: Tensor, heads: int, dropped_share: float = 0) -> Tensor:
    """Queries, keys and values (S, 1 or 2, 3D) -> (S, 1 or 2, D). Torch's kernel pays for each set and head apart."""
    queries, keys, values = projected.unflatten(-1, (3, heads, -1)).unbind(2)
    if projected.shape[1] == 1:
        if dropped_share:
            values = values * dropout(torch.ones_like(values[..., :1]), dropped_share)
        return values.flatten(2)
    (first_key, second_key), (first_value, second_value) = keys.chunk(2, dim=1), values.chunk(2, dim=1)
    lead = (queries * (second_key - first_key)).sum(-1, keepdim=True) * queries.shape[-1] ** -0.5
    if not dropped_share:
        return torch.addcmul(first_value, lead.sigmoid(), second_value - first_value).flatten(2)  # a softmax of two
    first, second = dropout(torch.stack([-lead, lead]).sigmoid(), dropped_share)
    return torch.addcmul(first * first_value, second, second_value).flatten(2)


def attend_with_dropout(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, share: float) -> Tensor:
    """As `scaled_dot_product_attention`, which has no fused kernel for dropout on a CPU."""
    scores = (queries @ keys.contiguous().mT).mul_(queries.shape[-1] ** -0.5)
    if mask is not None:
        barred = torch.finfo(scores.dtype).min  # finite, so that an empty set gives no NaN
        scores += torch.where(mask, 0, barred) if mask.dtype == torch.bool else mask
    return dropout(scores.softmax(-1), share) @ values


def dropout(rows: Tensor, share: float) -> Tensor:
    """Torch draws a number per element. On a CPU, cutting each 64-bit draw into four is 4 times faster."""
    if not rows.is_cpu:
        return F.dropout(rows, share)
    draws = torch.empty(-(-rows.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
    kept = draws.view(torch.int16)[: rows.numel()].view(rows.shape) >= int(share * 2**16) - 2**15
    return (rows * kept.view(torch.uint8)).mul_(1 / (1 - share))  # `where` is not vectorised, nor are booleans


class Dropout(nn.Dropout):
    def forward(self, rows: Tensor) -> Tensor:
        if not (self.training and self.p):
            return rows
        return dropout(rows, self.p)
