"""Bringing one address into a partial file, over as many connections as it takes. Nothing here shortens that file.

pooch cannot resume a file, which a 144 GB download needs, so this uses requests.
"""

import logging
import re
import ssl
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from vltint._base import fingerprints
from vltint._base.files import read_record, write_record
from vltint._base.progress import bar

logger = logging.getLogger(__name__)

_ATTEMPTS, _TIMEOUT_SECONDS, _CHUNK_BYTES = 4, 60, 64 * 1024
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 1.0, 3600
_TRIAL_SECONDS = 10
WEB_PAGE = "it is an HTML page, not the file"


class Refused(Exception):
    """Asking again now would not help."""


def is_web_page(start: bytes) -> bool:
    return bool(re.match(rb"(?i)(\xef\xbb\xbf)?\s*(<[?!][^>]*>\s*)*?<(!doctype html|html|head|body)", start[:1024]))


def causes_of(error: BaseException | None) -> Iterator[BaseException]:
    """The error, and then each one beneath it."""
    while error:
        yield error
        error = error.__cause__ or error.__context__


def is_bad_certificate(error: BaseException) -> bool:
    """Any other fault of TLS is a connection that was cut."""
    return any(isinstance(cause, ssl.SSLCertVerificationError) for cause in causes_of(error))


def first_bytes(url: str) -> bytes:
    """Asks for little, to see whether an address would serve. Raises Refused or a RequestException if not."""
    headers = {"Range": "bytes=0-1023", "Accept-Encoding": "identity"}
    with requests.get(url, headers=headers, stream=True, timeout=_TRIAL_SECONDS) as response:
        if not response.ok:
            raise Refused(f"HTTP {response.status_code} {response.reason}")
        if is_web_page(start := next(response.iter_content(1024), b"")) or not start:
            raise Refused(WEB_PAGE if start else "it is empty")
        return start


@dataclass(frozen=True)
class Transfer:
    url: str
    partial: Path
    name: str  # for messages
    sha256: str | None  # of the whole, if it is known

    @property
    def size(self) -> int:
        return self.partial.stat().st_size if self.partial.exists() else 0

    @property
    def _note(self) -> Path:
        """Holds the size and version of the file that the partial one is the start of."""
        return self.partial.with_suffix(".json")

    def forget(self) -> None:
        self.partial.unlink(missing_ok=True)
        self._note.unlink(missing_ok=True)

    def complete(self) -> None:
        failures, most_bytes = 0, self.size
        while True:
            try:
                return self._connect()
            except requests.RequestException as error:
                failures = 1 if self.size > most_bytes else failures + 1  # progress earns new attempts
                most_bytes = max(self.size, most_bytes)
                if failures == _ATTEMPTS or is_bad_certificate(error):
                    raise
                time.sleep(max(_FIRST_PAUSE_SECONDS * 2 ** (failures - 1), self._asked_pause(error.response)))

    def _asked_pause(self, response: requests.Response | None) -> float:
        seconds = 0.0
        if response is not None and "Retry-After" in response.headers:
            with suppress(InvalidHeader):  # then our own pause stands
                seconds = Retry().parse_retry_after(response.headers["Retry-After"])
        if response is not None and response.status_code == 429:  # Hugging Face says when its limit is lifted
            seconds = max([seconds, *map(int, re.findall(r";\s*t=(\d+)", response.headers.get("RateLimit", "")))])
        if seconds > _LONGEST_PAUSE_SECONDS:
            raise Refused(f"the server asks for a wait of {seconds / 3600:.1f} hours or more")
        if seconds:
            logger.warning("%s: the server asks for a wait of %.0f s.", self.name, seconds)
        return seconds

    def _connect(self) -> None:
        done = self.size
        known = read_record(self._note, "download") if done and self._note.exists() else {}
        headers = {"Accept-Encoding": "identity"}
        if done:
            headers |= {"Range": f"bytes={done}-"} | ({"If-Range": known["version"]} if known.get("version") else {})
        with requests.get(self.url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            status, span = response.status_code, response.headers.get("Content-Range", "")
            if status == 416 and done and self._is_whole(_total(span) or known.get("size")):
                return
            if 400 <= status < 500 and status not in (408, 429) and "Retry-After" not in response.headers:
                raise Refused(f"HTTP {status} {response.reason}")
            response.raise_for_status()
            if re.search(r"(?i)\.t?gz\b", f"{urlsplit(self.url).path} {self.name}"):
                # Some servers call such a file's own compression an encoding, and requests would then undo it.
                response.raw.headers.discard("Content-Encoding")
            chunks = response.iter_content(_CHUNK_BYTES)
            if is_web_page(first := next(chunks, b"")):
                raise Refused(WEB_PAGE)
            if status == 206:
                self._go_on(chain([first], chunks), span, known.get("size"))
            else:
                self._start_again(chain([first], chunks), _description(response))

    def _go_on(self, chunks: Iterator[bytes], span: str, known_total: int | None) -> None:
        total = _total(span) or known_total
        if not span.startswith(f"bytes {self.size}-") or known_total not in (None, total):
            raise Refused(f"the server sent the wrong range, or one of another file ({span})")
        with self.partial.open("ab") as file:
            file.writelines(self._shown(chunks, self.size, total))
        if total and self.size < total:
            raise requests.ConnectionError(f"the server stopped at {self.size} of {total} bytes")

    def _is_whole(self, total: int | None) -> bool:
        return self.size == total if total else fingerprints.sha256(self.partial) == self.sha256

    def _start_again(self, chunks: Iterator[bytes], description: dict[str, Any]) -> None:
        """The answer may be an error in disguise, so it takes the partial file's place only once it is as long."""
        done, fresh = self.size, self.partial.with_suffix(".again")
        chunks = self._shown(chunks, 0, description["size"])
        try:
            with fresh.open("wb") as file:
                while file.tell() < done and (chunk := next(chunks, None)) is not None:
                    file.write(chunk)
            if (sent := fresh.stat().st_size) < done and fingerprints.sha256(fresh) != self.sha256:
                raise Refused(f"the server now gives a file of only {sent} bytes")
            self._note.unlink(missing_ok=True)
            fresh.replace(self.partial)
        finally:
            fresh.unlink(missing_ok=True)
        write_record(self._note, "download", description)
        with self.partial.open("ab") as file:
            file.writelines(chunks)

    def _shown(self, chunks: Iterator[bytes], done: int, total: int | None) -> Iterator[bytes]:
        with bar(None, self.name, "B", initial=done, total=total, unit_scale=True) as progress:
            for chunk in chunks:
                progress.update(len(chunk))
                yield chunk


def _total(content_range: str) -> int | None:
    total = content_range.rpartition("/")[2]
    return int(total) if total.isdecimal() else None


def _description(response: requests.Response) -> dict[str, Any]:
    tag = response.headers.get("ETag", "")
    version = tag if tag and not tag.startswith("W/") else response.headers.get("Last-Modified")  # If-Range bars W/
    return {"version": version, "size": _total(response.headers.get("Content-Length", ""))}
