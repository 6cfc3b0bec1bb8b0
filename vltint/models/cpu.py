"""Layers that compute what torch's do, faster on a CPU."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils._python_dispatch import is_in_torch_dispatch_mode

from vltint.models import onednn

_WIDE = 256


def linear(rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if torch.is_grad_enabled() and onednn.suits(rows, weight):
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


def is_tiny_set(projected: Tensor) -> bool:
    """A counter of operations would miss the short cut, so it gets the usual kernel."""
    return projected.is_cpu and projected.shape[1] <= 2 and not is_in_torch_dispatch_mode()


def attend_within_tiny_sets(projected: Tensor, heads: int) -> Tensor:
    """Queries, keys and values (S, 1 or 2, 3D) -> (S, 1 or 2, D). Torch's kernel pays for each set and head apart."""
    queries, keys, values = projected.unflatten(-1, (3, heads, -1)).unbind(2)
    if projected.shape[1] == 1:
        return values.flatten(2)
    (first_key, second_key), (first_value, second_value) = keys.chunk(2, dim=1), values.chunk(2, dim=1)
    lead = (queries * (second_key - first_key)).sum(-1, keepdim=True) * queries.shape[-1] ** -0.5
    return torch.addcmul(first_value, lead.sigmoid(), second_value - first_value).flatten(2)  # a softmax of two


class Dropout(nn.Dropout):
    """On a CPU, torch draws a number per element. Cutting each 64-bit draw into four is 4 times faster."""

    def forward(self, rows: Tensor) -> Tensor:
        if not (self.training and self.p):
            return rows
        if not rows.is_cpu:
            return super().forward(rows)
        draws = torch.empty(-(-rows.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        kept = draws.view(torch.int16)[: rows.numel()].view(rows.shape) >= int(self.p * 2**16) - 2**15
        return (rows * kept.view(torch.uint8)).mul_(1 / (1 - self.p))  # `where` is not vectorised, nor are booleans
