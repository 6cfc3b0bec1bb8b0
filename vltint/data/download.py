"""Downloads that resume, retry and verify.

pooch cannot resume a file, which a 144 GB download needs, so this uses requests.
"""

import logging
import re
import time
from pathlib import Path
from urllib.parse import urldefrag

import requests

from vltint import _fingerprints
from vltint._errors import InputError
from vltint._progress import bar
from vltint.config.data import Download
from vltint.data.archives import DAMAGED_ARCHIVE, members, save_member

logger = logging.getLogger(__name__)

_ATTEMPTS, _TIMEOUT_SECONDS, _CHUNK_BYTES = 4, 60, 64 * 1024
_FIRST_PAUSE_SECONDS = 1.0


class _Refused(Exception):
    """This address will not give the file, however often it is asked."""


def fetch(source: Download, target: Path) -> None:
    """Leaves a verified file at `target`. One that is already there, perhaps put by hand, is only checked."""
    if target.is_file():
        return verify(source, target)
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


def verify(source: Download, target: Path) -> None:
    try:
        _verify(target, source.sha256)
    except _Refused as error:
        raise InputError(f"{target}: {error}. Replace it, or delete it to download it again.") from error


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
        progress = bar(None, name, "B", initial=done, total=done + int(length) if length else None, unit_scale=True)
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
        for path, content in members([archive]):
            if path.name == name:
                return save_member(content, archive)
    except DAMAGED_ARCHIVE as error:
        raise _Refused(f"it is not a sound archive ({error})") from error
    raise _Refused(f"the archive has no {name}")
