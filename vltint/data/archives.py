"""Archives, whole or split, unpacked safely."""

import io
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import IO, Any

from vltint._errors import InputError
from vltint._files import atomic
from vltint._progress import bar

DAMAGED_ARCHIVE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError)


def unpack(parts: Sequence[Path], folder: Path, suffixes: tuple[str, ...]) -> None:
    """Streams the files with these endings out of an archive, whole or split. Links are never made."""
    found = 0
    try:
        for path, content in bar(members(parts), "unpack", "file"):
            target = folder / path
            if path.is_absolute() or not target.resolve().is_relative_to(folder.resolve()):
                raise InputError(f"{parts[0]} holds '{path}', which would land outside {folder}. Get a sound copy.")
            if path.name.lower().endswith(suffixes):
                save_member(content, target)
                found += 1
    except DAMAGED_ARCHIVE as error:
        raise InputError(f"{parts[0]} is damaged, or lacks a part ({error}). Replace it and run again.") from error
    if not found:
        raise InputError(f"{parts[0]} holds no file ending in {', '.join(suffixes)}. Is it the right archive?")


def save_member(content: IO[bytes], target: Path) -> None:
    with atomic(target) as partial, partial.open("wb") as file:
        shutil.copyfileobj(content, file)


def members(parts: Sequence[Path]) -> Iterator[tuple[PurePosixPath, IO[bytes]]]:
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
