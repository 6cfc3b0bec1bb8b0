"""Content hashes of settings and files."""

import hashlib
import json
from pathlib import Path
from typing import Any

_BLOCK_BYTES = 32 * 1024
_BLOCKS = 8
_HASHED_WHOLE_UP_TO = 1024 * 1024


def of_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]


def of_value(value: Any) -> str:
    return of_bytes(json.dumps(value, sort_keys=True).encode())


def seed_of(*values: Any) -> int:
    return int(of_value(values)[:8], 16)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def of_file(path: Path) -> str:
    return sha256(path)[:20]


def of_samples(path: Path) -> str:
    """Of the size and evenly spaced blocks. Models saved before version 0.3 name their extractors' weights by it."""
    size = path.stat().st_size
    if size <= _HASHED_WHOLE_UP_TO:
        return of_bytes(path.read_bytes())
    sample = [str(size).encode()]
    with path.open("rb") as file:
        for block in range(_BLOCKS):
            file.seek((size - _BLOCK_BYTES) * block // (_BLOCKS - 1))
            sample.append(file.read(_BLOCK_BYTES))
    return of_bytes(b"".join(sample))
