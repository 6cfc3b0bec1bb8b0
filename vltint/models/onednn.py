"""Large matrix products through oneDNN, on the CPUs where torch's default, MKL, is the slower."""

import os
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import is_in_torch_dispatch_mode

_LEAST_WIDTH, _LEAST_ROWS = 512, 128  # the rows for a backward pass; decoding gains with any


def suits(rows: Tensor, weight: Tensor) -> bool:
    return (
        min(weight.shape) >= _LEAST_WIDTH
        and rows.is_cpu
        and rows.dtype == weight.dtype == torch.float32
        and rows.shape[:-1].numel() >= (_LEAST_ROWS if torch.is_grad_enabled() else 1)
        and not torch.is_autocast_enabled("cpu")
        and not torch.compiler.is_compiling()
        and not is_in_torch_dispatch_mode()  # such as a counter of operations, which would miss these
        and bool(torch.backends.mkldnn.enabled)
        and _is_faster_here()
    )


@cache
def _is_faster_here() -> bool:
    """By the CPU's make, since a choice by timing would let one seed give two models."""
    cpu = torch.cpu.get_capabilities()
    return torch.backends.mkldnn.is_available() and "AMD" in cpu.get("cpu_name", "") and cpu.get("avx512_f", False)


def linear(rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    # It keeps a kernel and its buffers for each shape, and hardly two batches have the same.
    for capacity in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(capacity, "32")
    multiply = _Linear.apply if torch.is_grad_enabled() else _Linear.forward
    return multiply(rows.reshape(-1, rows.shape[-1]), weight, bias).view(*rows.shape[:-1], -1)


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        ctx.save_for_backward(*inputs[:2])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        rows, weight = ctx.saved_tensors
        for_rows, for_weight, for_bias = ctx.needs_input_grad
        return (
            _Linear.apply(gradient, weight.T, None) if for_rows else None,
            _Linear.apply(gradient.T, rows.T, None) if for_weight else None,
            gradient.sum(0) if for_bias else None,
        )
