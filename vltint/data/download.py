"""Downloads that try each address in turn, and are verified. Only a failed checksum deletes what has arrived."""

import logging
from pathlib import Path
from urllib.parse import urldefrag

import requests

from vltint._base import fingerprints
from vltint._base.errors import InputError
from vltint._base.files import atomic
from vltint._base.secrets import without_secrets
from vltint._base.userfiles import MAX_FILE_BYTES
from vltint.config.data import Download
from vltint.data.archives import DamagedArchive, Member, members, reading_archive
from vltint.data.transfer import WEB_PAGE, Refused, Transfer, causes_of, is_bad_certificate, is_web_page

logger = logging.getLogger(__name__)


class _WrongBytes(Refused):
    """A checksum failed: ours, or an archive's own."""


def fetch(source: Download, target: Path) -> None:
    """Leaves a verified file at `target`. One that is already there, perhaps put by hand, is only checked."""
    if target.is_file():
        return verify(source, target)
    target.parent.mkdir(parents=True, exist_ok=True)
    failures = []
    for address in source.urls:
        url, member = urldefrag(address)
        # Each address has its own partial file, since two may not serve the same bytes.
        partial = target.with_name(f".{target.name}.{fingerprints.of_value(address)}.download")
        transfer = Transfer(url, partial, target.name, None if member else source.sha256)
        try:
            transfer.complete()
            if member:
                _take_member(partial, member, source.sha256, target)
            else:
                _verify(partial, source.sha256)
                partial.replace(target)
            return transfer.forget()
        except _WrongBytes as error:
            transfer.forget()
            cause = str(error)
        except (Refused, requests.RequestException) as error:
            cause = cause_of(error)
        if transfer.size:
            cause += f". The next run resumes after the {transfer.size:,} bytes in {partial}; delete that to start anew"
        failures.append(without_secrets(f"{address} ({cause})", address))
        logger.warning(failures[-1])
    checksum = f" (SHA-256 {source.sha256})" if source.sha256 else ""
    listed = "".join(f"\n  {failure}" for failure in failures)
    raise InputError(
        f"{target.name} could not be downloaded:{listed}\nPut a copy{checksum} at {target.absolute()} and run again."
    )


def verify(source: Download, target: Path) -> None:
    try:
        _verify(target, source.sha256)
    except Refused as error:
        raise InputError(f"{target}: {error}. Replace it, or delete it to download it again.") from error


def cause_of(error: Exception) -> str:
    *_, deepest = causes_of(error)
    if is_bad_certificate(error):
        return f"its certificate is not valid, and verification stays on ({deepest})"
    return str(error if isinstance(error, Refused) else deepest)


def _verify(path: Path, sha256: str | None) -> None:
    with path.open("rb") as file:
        if is_web_page(file.read(1024)):
            raise _WrongBytes(WEB_PAGE)
    if sha256 and (found := fingerprints.sha256(path)) != sha256:
        raise _WrongBytes(f"its checksum is {found}, not {sha256}")


def _whole(member: Member) -> bytes:
    if member.size > MAX_FILE_BYTES:
        raise Refused(f"its {member.path.name} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    return member.content.read()


def _take_member(archive: Path, name: str, sha256: str | None, target: Path) -> None:
    try:
        with reading_archive():  # to its end, where its checksum is
            found = [_whole(member) for member in members([archive]) if member.path.name == name and not member.link]
    except DamagedArchive as error:
        raise _WrongBytes(f"it is not a sound archive ({error})") from error
    if not found:
        raise Refused(f"the archive has no {name}")
    with atomic(target) as partial:
        partial.write_bytes(found[0])
        _verify(partial, sha256)
