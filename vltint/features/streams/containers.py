"""Files of arrays, opened without running any code that they hold."""

import math
import pickle
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from safetensors import SafetensorError, safe_open

from vltint._base.errors import InputError

Arrays = dict[str, Callable[[], Any]]  # a loader by key. A file that is one bare array has the key ""

_DAMAGE = (
    OSError,
    ValueError,
    EOFError,
    RuntimeError,
    KeyError,
    zipfile.BadZipFile,
    zlib.error,
    SafetensorError,
    MemoryError,
)
# Of one video's array. An hour of 2,048 numbers for each of 30 frames a second has 221 million.
_MOST_VALUES, _MOST_ROWS = 2**28, 2_000_000


def require_size(shape: Sequence[int], where: object, bytes_each: int = 4) -> None:
    """Before the array is read or copied, since a few bytes can declare any shape."""
    values = math.prod(max(size, 1) for size in shape) * max(bytes_each // 8, 1)
    if values > _MOST_VALUES or max(shape, default=0) > _MOST_ROWS:
        raise InputError(
            f"{where} declares the shape {tuple(shape)}, over the limit of {_MOST_VALUES:,} numbers "
            f"or {_MOST_ROWS:,} rows for a video. It may be damaged; otherwise, keep fewer rows."
        )


@contextmanager
def opened(path: Path) -> Iterator[Arrays]:
    with ExitStack() as stack:
        with _readable(path):
            loaders = _open(path, stack)
        yield {key: partial(_load, path, load) for key, load in loaders.items()}


def _load(path: Path, load: Callable[[], Any]) -> Any:
    with _readable(path):
        return load()


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    try:
        yield
    except pickle.UnpicklingError as error:
        raise InputError(
            f"{path} holds more than tensors, or is damaged. Save a tensor, or a dict of tensors, with torch.save."
        ) from error
    except _DAMAGE as error:
        raise InputError(f"{path} is not a plain {path.suffix} file of arrays ({error}). Save it again.") from error


def _open(path: Path, stack: ExitStack) -> Arrays:
    suffix = path.suffix.lower()
    if suffix in (".npy", ".npz"):
        if not zipfile.is_zipfile(path):
            return {"": partial(_numpy_array, lambda: path.open("rb"), path)}
        archive = stack.enter_context(zipfile.ZipFile(path))
        members = {name.removesuffix(".npy"): partial(archive.open, name) for name in archive.namelist()}
        return {key: partial(_numpy_array, member, f"{path}, key {key},") for key, member in members.items()}
    if suffix == ".safetensors":
        file = stack.enter_context(safe_open(path, "pt"))  # NumPy has no bfloat16
        return {key: partial(file.get_tensor, key) for key in file.offset_keys()}
    if suffix in (".pt", ".pth"):
        import torch

        return dict(_leaves(torch.load(path, "cpu", weights_only=True, mmap=zipfile.is_zipfile(path)), ""))
    import h5py

    items: dict[str, Any] = {}
    stack.enter_context(h5py.File(path, "r", locking=False)).visititems(items.__setitem__)
    arrays = {key: item for key, item in items.items() if isinstance(item, h5py.Dataset)}
    for key in (key for key, array in arrays.items() if array.external or array.is_virtual):
        raise InputError(
            f"{path} keeps '{key}' in other files, and so could bring any file of yours into the stream. "
            "If you trust it, copy its arrays into a plain HDF5 file."
        )
    return {key: partial(_hdf5_array, array, f"{path}, key {key},") for key, array in arrays.items()}


def _numpy_array(opened: Callable[[], IO[bytes]], where: object) -> np.ndarray:
    with opened() as file:
        is_first_version = npy.read_magic(file) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0)(file)
    require_size(shape, where, dtype.itemsize)
    with opened() as file:
        return npy.read_array(file, allow_pickle=False)


def _hdf5_array(array: Any, where: str) -> Any:
    require_size(array.shape or (), where, array.dtype.itemsize)
    if array.size and not array.id.get_storage_size():
        raise InputError(f"{where} declares the shape {array.shape}, but was never written. Extract it again.")
    return array[()]


def _leaves(content: Any, key: str) -> Iterator[tuple[str, Callable[[], Any]]]:
    if isinstance(content, Mapping):
        for name, value in content.items():
            yield from _leaves(value, f"{key}/{name}" if key else str(name))
    else:
        yield key, lambda: content
