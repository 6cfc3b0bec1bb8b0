"""Files of arrays, opened without running any code that they hold."""

import pickle
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from vltint._base.errors import InputError

Arrays = dict[str, Callable[[], Any]]  # a loader by key. A file that is one bare array has the key ""

_DAMAGE = (OSError, ValueError, EOFError, RuntimeError, KeyError, zipfile.BadZipFile, SafetensorError)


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
        content = np.load(path, allow_pickle=False)
        if isinstance(content, np.ndarray):
            return {"": lambda: content}
        stack.enter_context(content)
        return {key: partial(content.__getitem__, key) for key in content.files}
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
    return {key: partial(array.__getitem__, ()) for key, array in arrays.items()}


def _leaves(content: Any, key: str) -> Iterator[tuple[str, Callable[[], Any]]]:
    if isinstance(content, Mapping):
        for name, value in content.items():
            yield from _leaves(value, f"{key}/{name}" if key else str(name))
    else:
        yield key, lambda: content
