"""Layers that compute what torch's do, faster on a CPU."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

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
