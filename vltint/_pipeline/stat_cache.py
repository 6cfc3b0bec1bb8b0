"""File fingerprints, recomputed only when the file system says that a file was written."""

import json
import time
from pathlib import Path

from vltint import _fingerprints
from vltint._files import write_text
from vltint._layout import STATE

_PATH = STATE / "fingerprints.json"
# A file this new could be written again within one tick of the file system's clock.
_SETTLED_NANOSECONDS = 2 * 10**9


class StatCache:
    def __init__(self) -> None:
        try:
            self._known: dict[str, list] = json.loads(_PATH.read_bytes())
        except (FileNotFoundError, ValueError):  # only a cache
            self._known = {}
        self._changed = False

    def fingerprint(self, path: Path, bulk: bool = False) -> str | None:
        """None if the file is absent or unreadable."""
        bulk = bulk or path.suffix == ".safetensors"
        try:
            status = path.stat()
            stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino, bulk]
            known = self._known.get(str(path))
            if known and known[:-1] == stamp:
                return known[-1]
            fingerprint = _fingerprints.of_bulk_file(path) if bulk else _fingerprints.sha256(path)[:20]
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError, PermissionError):
            return None
        if time.time_ns() - status.st_ctime_ns > _SETTLED_NANOSECONDS:
            self._known[str(path)], self._changed = [*stamp, fingerprint], True
        return fingerprint

    def save(self) -> None:
        if self._changed:
            write_text(_PATH, json.dumps(self._known))
