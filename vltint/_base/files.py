"""Writing the project's own files whole or not at all, and reading them back."""

import errno
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from vltint._base.errors import InputError

# One version per stored format. Raising one takes a migration and a test of it.
FORMATS = {
    "settings": 2,
    "features": 1,
    "stream": 1,
    "data": 1,
    "model": 1,
    "checkpoint": 1,
    "results": 1,
    "receipt": 1,
    "provenance": 2,
    "tags": 2,
    "paraphrases": 1,
    "download": 1,
    "copy": 1,
    "stamp": 1,
    "sources": 1,
}


class NewerFormat(InputError):
    """The file is sound, so it must not be overwritten as a damaged one would be."""


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yields a temporary path that replaces `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
        with partial.open("rb") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise OSError(
                error.errno, f"{error.strerror}, so {path} was not written. Make room and run again"
            ) from error
        raise
    finally:
        partial.unlink(missing_ok=True)


def link(source: Path, target: Path) -> None:
    """Gives a file a second name at no cost in disk, or copies it where the file system cannot."""
    with atomic(target) as partial:
        try:
            partial.hardlink_to(source.resolve())
        except OSError as error:
            if error.errno not in (errno.EXDEV, errno.EPERM, errno.EOPNOTSUPP):
                raise
            shutil.copyfile(source, partial)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic(path) as partial:
        partial.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def json_bytes(value: Any) -> bytes:
    return (json.dumps(value, indent=1, allow_nan=False) + "\n").encode()


def read_cache(path: Path) -> dict[str, Any]:
    """A JSON file that only spares work, and so counts as empty if it is missing or damaged."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}


def write_json(path: Path, value: Any) -> None:
    write_bytes(path, json_bytes(value))


def write_record(path: Path, kind: str, fields: dict[str, Any]) -> None:
    write_json(path, {"format": FORMATS[kind], **fields})


def check_format(path: Path, kind: str, record: Any) -> None:
    version = record.get("format") if isinstance(record, dict) else None
    if not isinstance(version, int):
        raise InputError(f"{path} has no format version: it is damaged, or vltint did not write it.")
    if version > FORMATS[kind]:
        raise NewerFormat(
            f"{path} has {kind} format {version}, and this vltint reads up to {FORMATS[kind]}. Upgrade vltint."
        )


def read_record(path: Path, kind: str) -> dict[str, Any]:
    try:
        record = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"{path} is damaged ({error}). Restore it, or delete it and run again.") from error
    check_format(path, kind, record)
    del record["format"]
    return record


def write_arrays(path: Path, kind: str, arrays: dict[str, np.ndarray], fields: dict[str, Any]) -> None:
    # One metadata key, since safetensors orders several differently each time.
    header = json.dumps({"format": FORMATS[kind], **fields}, sort_keys=True)
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    write_bytes(path, save(contiguous, {"vltint": header}))


@contextmanager
def open_arrays(path: Path, kind: str) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Yields the memory-mapped safetensors file and its fields."""
    try:
        file = safe_open(path, "numpy")
        fields = json.loads((file.metadata() or {}).get("vltint", "{}"))
    except (OSError, SafetensorError, ValueError) as error:
        raise InputError(f"{path} is missing or damaged ({error}). Restore it, or delete it and run again.") from error
    check_format(path, kind, fields)
    del fields["format"]
    with file:
        yield file, fields


def read_arrays(path: Path, kind: str) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    with open_arrays(path, kind) as (file, fields):
        return file.get_tensors(), fields


def check_free_space(folder: Path, needed: int, remedy: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if (free := shutil.disk_usage(folder).free) < needed:
        raise InputError(
            f"{folder.absolute()} has {free / 1e9:.1f} GB free, and {needed / 1e9:.1f} GB are needed. {remedy}"
        )
