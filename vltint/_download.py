"""Downloads that resume, retry and verify, and archives that unpack safely.

pooch cannot resume a file, which a 144 GB download needs, so this uses requests.
"""

import io
import logging
import re
import shutil
import tarfile
import time
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import IO, Any
from urllib.parse import urldefrag

import requests
from tqdm import tqdm

from vltint import _fingerprints
from vltint._config.study import Download
from vltint._errors import InputError
from vltint._files import atomic

logger = logging.getLogger(__name__)

_ATTEMPTS, _TIMEOUT_SECONDS, _CHUNK_BYTES = 4, 60, 64 * 1024
_FIRST_PAUSE_SECONDS = 1.0
_DAMAGED_ARCHIVE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError)


class _Refused(Exception):
    """This address will not give the file, however often it is asked."""


def fetch(source: Download, target: Path) -> None:
    """Leaves a verified file at `target`. One that is already there, perhaps put by hand, is only checked."""
    if target.is_file():
        try:
            return _verify(target, source.sha256)
        except _Refused as error:
            raise InputError(f"{target}: {error}. Replace it, or delete it to download it again.") from error
    target.parent.mkdir(parents=True, exist_ok=True)
    failures = []
    for address in source.urls:
        # Each address has its own partial file, since two may not serve the same bytes.
        partial = target.with_name(f".{target.name}.{_fingerprints.of_value(address)}.download")
        try:
            return _fetch_from(address, partial, source.sha256, target)
        except _Refused as error:
            partial.unlink(missing_ok=True)
            failures.append(f"{address}: {error}")
        except requests.exceptions.SSLError as error:
            failures.append(f"{address}: its certificate is not valid, and verification stays on ({_cause(error)})")
        except requests.RequestException as error:
            failures.append(f"{address}: {_cause(error)}")
        logger.warning(failures[-1])
    checksum = f" (SHA-256 {source.sha256})" if source.sha256 else ""
    listed = "".join(f"\n  {failure}" for failure in failures)
    raise InputError(
        f"{target.name} could not be downloaded:{listed}\nPut a copy{checksum} at {target.absolute()} and run again."
    )


def _cause(error: BaseException) -> str:
    while deeper := error.__cause__ or error.__context__:
        error = deeper
    return str(error)[:200]


def _fetch_from(address: str, partial: Path, sha256: str | None, target: Path) -> None:
    url, member = urldefrag(address)
    failures, most_bytes = 0, 0
    while True:
        try:
            _continue_download(url, partial, target.name)
            break
        except requests.RequestException as error:
            size = partial.stat().st_size if partial.exists() else 0
            failures = 1 if size > most_bytes else failures + 1  # progress earns new attempts
            most_bytes = max(size, most_bytes)
            if failures == _ATTEMPTS or isinstance(error, requests.exceptions.SSLError):
                raise
            time.sleep(_FIRST_PAUSE_SECONDS * 2 ** (failures - 1))
    if member:
        _replace_by_member(partial, member)
    _verify(partial, sha256)
    partial.replace(target)


def _continue_download(url: str, partial: Path, name: str) -> None:
    done = partial.stat().st_size if partial.exists() else 0
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={done}-"} if done else {})
    with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as response:
        status, span = response.status_code, response.headers.get("Content-Range", "")
        if status == 416 and span == f"bytes */{done}":
            return
        if 400 <= status < 500 and status not in (408, 429):
            raise _Refused(f"HTTP {status} {response.reason}")
        response.raise_for_status()
        if status != 206:  # the server sends the whole file again
            done = 0
        elif not span.startswith(f"bytes {done}-"):
            raise _Refused(f"the server sent the wrong range ({span})")
        length = response.headers.get("Content-Length")
        progress = tqdm(
            desc=name,
            initial=done,
            total=done + int(length) if length else None,
            unit="B",
            unit_scale=True,
            disable=None,
        )
        with progress, partial.open("ab" if done else "wb") as file:
            for chunk in response.iter_content(_CHUNK_BYTES):
                progress.update(file.write(chunk))


def _refuse_web_page(path: Path) -> None:
    with path.open("rb") as file:
        if re.match(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html|head|body)", file.read(1024), re.IGNORECASE):
            raise _Refused("it is an HTML page, not the file")


def _verify(path: Path, sha256: str | None) -> None:
    _refuse_web_page(path)
    if sha256 and (found := _fingerprints.sha256(path)) != sha256:
        raise _Refused(f"its checksum is {found}, not {sha256}")


def _replace_by_member(archive: Path, name: str) -> None:
    _refuse_web_page(archive)
    try:
        for path, content in _members([archive]):
            if path.name == name:
                return _save(content, archive)
    except _DAMAGED_ARCHIVE as error:
        raise _Refused(f"it is not a sound archive ({error})") from error
    raise _Refused(f"the archive has no {name}")


def check_free_space(folder: Path, needed: int, remedy: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if (free := shutil.disk_usage(folder).free) < needed:
        raise InputError(
            f"{folder.absolute()} has {free / 1e9:.1f} GB free, and {needed / 1e9:.1f} GB are needed. {remedy}"
        )


def unpack(parts: Sequence[Path], folder: Path, suffixes: tuple[str, ...]) -> None:
    """Streams the files with these endings out of an archive, whole or split. Links are never made."""
    found = 0
    try:
        for path, content in tqdm(_members(parts), desc="unpack", unit="file", disable=None):
            target = folder / path
            if path.is_absolute() or not target.resolve().is_relative_to(folder.resolve()):
                raise InputError(f"{parts[0]} holds '{path}', which would land outside {folder}. Get a sound copy.")
            if path.name.lower().endswith(suffixes):
                _save(content, target)
                found += 1
    except _DAMAGED_ARCHIVE as error:
        raise InputError(f"{parts[0]} is damaged, or lacks a part ({error}). Replace it and run again.") from error
    if not found:
        raise InputError(f"{parts[0]} holds no file ending in {', '.join(suffixes)}. Is it the right archive?")


def _save(content: IO[bytes], target: Path) -> None:
    with atomic(target) as partial, partial.open("wb") as file:
        shutil.copyfileobj(content, file)


def _members(parts: Sequence[Path]) -> Iterator[tuple[PurePosixPath, IO[bytes]]]:
    with parts[0].open("rb") as file:
        is_zip = file.read(4) == b"PK\x03\x04"
    if is_zip:
        with zipfile.ZipFile(parts[0]) as zipped:
            yield from ((PurePosixPath(i.filename), zipped.open(i)) for i in zipped.infolist() if not i.is_dir())
        return
    with io.BufferedReader(_Joined(parts)) as stream, tarfile.open(fileobj=stream, mode="r|*") as tar:
        for member in tar:
            if member.isfile() and (content := tar.extractfile(member)):
                yield PurePosixPath(member.name), content


class _Joined(io.RawIOBase):
    """Several files read as one."""

    def __init__(self, parts: Sequence[Path]) -> None:
        self._files = [part.open("rb") for part in parts]

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while self._files:
            if count := self._files[0].readinto(buffer):
                return count
            self._files.pop(0).close()
        return 0

    def close(self) -> None:
        for file in self._files:
            file.close()
        super().close()
