"""Checking for room before a large write."""

import shutil
from pathlib import Path

from vltint._base.errors import InputError


def check_free_space(folder: Path, needed: int, remedy: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if (free := shutil.disk_usage(folder).free) < needed:
        raise InputError(
            f"{folder.absolute()} has {free / 1e9:.1f} GB free, and {needed / 1e9:.1f} GB are needed. {remedy}"
        )
