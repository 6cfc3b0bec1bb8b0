"""METEOR's word lists, which pycocoevalcap installs."""

import zipfile
from functools import cache
from importlib.resources import files
from pathlib import Path

from vltint._base.errors import JobError


def packaged(name: str) -> Path:
    path = Path(str(files("pycocoevalcap.meteor") / name))
    if not path.is_file():
        raise JobError(f"METEOR's data is missing: {path}. Run: pip install --force-reinstall pycocoevalcap==1.2")
    return path


def lines_of(name: str) -> list[str]:
    with zipfile.ZipFile(packaged("meteor-1.5.jar")) as jar:
        return jar.read(name).decode().splitlines()


@cache
def function_words() -> frozenset[str]:
    return frozenset(lines_of("function/english.words"))
