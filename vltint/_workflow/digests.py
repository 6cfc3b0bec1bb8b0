"""Content hashes of files, recomputed only when the file system says that a file was written."""

import atexit
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from vltint._base import fingerprints
from vltint._base.files import read_cache, write_json
from vltint._base.layout import PLANNING
from vltint.data.folders import list_files

_PATH = PLANNING / "digests.json"
# A file this new could be written again within one tick of the file system's clock.
_SETTLED_NANOSECONDS = 2 * 10**9


@cache
def _known() -> dict[str, list]:
    known, path = read_cache(_PATH), _PATH.absolute()
    before = dict(known)

    @atexit.register
    def store() -> None:
        with suppress(OSError):  # a full disk has been reported by the work itself
            if new := {name: entry for name, entry in known.items() if before.get(name) != entry}:
                write_json(path, read_cache(path) | new)  # with what other jobs have added

    return known


def of_file(path: Path) -> str | None:
    """SHA-256. None if there is no file that can be read."""
    try:
        status = path.stat()
        name, stamp = str(path), [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
        if _known().get(name, [])[:-1] == stamp:
            return _known()[name][-1]
        digest = fingerprints.sha256(path)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, PermissionError):
        return None
    if time.time_ns() - status.st_ctime_ns > _SETTLED_NANOSECONDS:
        _known()[name] = [*stamp, digest]
    return digest


def of_folder(folder: Path, suffixes: tuple[str, ...]) -> str:
    return fingerprints.of_value([(file, of_file(folder / file)) for file in list_files(folder, suffixes)])
