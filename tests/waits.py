"""Counts, on a CPU, the operations at which a GPU's host would wait for it."""

from contextlib import contextmanager

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

aten = torch.ops.aten
_INDEXING = (aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_)


class _Operations(TorchDispatchMode):
    """torch tags those whose result's value or shape the host must learn."""

    def __init__(self, waits):
        super().__init__()
        self.waits = waits

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if operation.overloadpacket in _INDEXING:
            waits = any(index is not None and index.dtype == torch.bool for index in args[1])
        else:
            tags = {torch.Tag.dynamic_output_shape, torch.Tag.data_dependent_output}
            waits = tags & set(operation.tags) and kwargs.get("output_size") is None
        if waits:
            self.waits.append(str(operation))
        return operation(*args, **kwargs)


class _Copies(TorchFunctionMode):
    """A copy between host and device, which is no operation on a CPU."""

    def __init__(self, waits):
        super().__init__()
        self.waits = waits

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, getattr(function, "__name__", "")
        if name in ("tolist", "numpy", "cpu", "new_tensor") or (name in ("tensor", "as_tensor") and "device" in kwargs):
            self.waits.append(name)
        return function(*args, **kwargs)


@contextmanager
def counted_waits():
    waits = []
    with _Copies(waits), _Operations(waits):
        yield waits
