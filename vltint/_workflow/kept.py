"""A second name for each result, outside DVC's outputs, since DVC deletes what dvc.lock does not record.

The names are hard links, so they take no disk. There are two sets: the workspace's last results, and the last
experiment's. Nothing here is trusted: a file counts only where its record's hash says so.
"""

import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from vltint._base.files import link
from vltint._base.layout import STATE, dvc_experiment, home
from vltint._workflow import digests

_SECONDS_KEPT = 14 * 24 * 3600  # once the workspace has lost the file


def sets() -> list[Path]:
    """The one that this run adds to comes last."""
    names = ("workspace", "experiment") if dvc_experiment() else ("experiment", "workspace")
    return [home() / STATE / "kept" / name for name in names]


def keep(*files: Path) -> None:
    for file in (file for file in files if file.parts[0] in ("data", "results") and file.is_file()):
        if not ((kept := sets()[-1] / file).exists() and kept.samefile(file)):
            link(file, kept)


def forget(*files: Path) -> None:
    """For files that are deleted on purpose."""
    for kept in (folder / file for folder in sets() for file in files):
        kept.unlink(missing_ok=True)


def put_back(folder: Path, files: Mapping[str, str | None]) -> bool:
    """Brings one job's files back from that set, if all of them have these hashes."""
    if any(digests.of_file(folder / file) != digest for file, digest in files.items()):
        return False
    for file in files:
        link(folder / file, Path(file))
    return all(digests.of_file(Path(file)) == digest for file, digest in files.items())  # another run may write there


def put_back_missing(*folders: Path) -> int:
    """Overwrites nothing. Returns how many files came back."""
    count = 0
    for kept_set in sorted(sets(), reverse=True):
        for kept in (kept for folder in folders for kept in _files_in(kept_set / folder)):
            if not (file := kept.relative_to(kept_set)).exists():
                link(kept, file)
                count += 1
    return count


def prune() -> None:
    """Losing its other name sets a file's ctime, so that needs no record."""
    for kept in (kept for folder in sets() for kept in _files_in(folder)):
        status = kept.stat()
        if status.st_nlink == 1 and time.time() - status.st_ctime > _SECONDS_KEPT:
            kept.unlink(missing_ok=True)


def _files_in(folder: Path) -> Iterator[Path]:
    return (path for path in sorted(folder.rglob("*")) if path.is_file() and path.suffix != ".partial")
