"""Activations that the backward pass makes again, so that a linear layer need not keep them until then.

Torch's checkpoint would repeat the layer's product as well, which is most of a step's time.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.autograd.graph import saved_tensors_hooks

_MARK = "_vltint_remade_by"
_Layout = tuple[torch.Size, tuple[int, ...]]  # the shape and the strides of a view


def marked(make: Callable[[Tensor], Tensor], rows: Tensor) -> Tensor:
    """`make(rows)`, which must give the same each time."""
    made = make(rows)
    setattr(made, _MARK, (make, rows.detach(), made._version))
    return made


def hooks_for(made: Tensor) -> saved_tensors_hooks | None:
    """Hooks under which an operation does not keep `made`. None unless it is marked, and unchanged since."""
    make, rows, version = getattr(made, _MARK, (None, None, None))
    if make is None or version != made._version or not (made.is_contiguous() and torch.is_grad_enabled()):
        return None
    address = made.data_ptr()

    def pack(tensor: Tensor) -> Tensor | _Layout:
        return (tensor.shape, tensor.stride()) if tensor.data_ptr() == address else tensor.detach()

    def unpack(kept: Tensor | _Layout) -> Tensor:
        with torch.no_grad():
            return kept if isinstance(kept, Tensor) else make(rows).as_strided(*kept)

    return saved_tensors_hooks(pack, unpack)
