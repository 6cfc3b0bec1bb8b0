"""Archives, whole or split, unpacked safely and checked to their last byte."""

import bisect
import bz2
import gzip
import io
import logging
import lzma
import posixpath
import re
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import accumulate
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple, Self

from vltint._base.errors import InputError, a_few
from vltint._base.files import atomic, check_free_space, link
from vltint._base.progress import bar

logger = logging.getLogger(__name__)

_STARTS = {
    "zip": rb"(PK\x07\x08|PK00)?PK\x03\x04",  # `zip -s` puts a mark first
    "gzip": rb"\x1f\x8b\x08[\x00-\x1f]",
    "bzip2": rb"BZh[1-9]1AY&SY",
    "xz": rb"\xfd7zXZ\x00",
    "tar": rb".{257}ustar",
}
# tarfile's own streaming skips gzip's checksum, and stops after the first of several compressed streams.
_DECOMPRESSORS: dict[str | None, Callable[[Any], Any]] = {"gzip": gzip.open, "bzip2": bz2.open, "xz": lzma.open}


_MOST_HOLES = 64 * 1024**2  # bytes


class Member(NamedTuple):
    path: PurePosixPath
    size: int  # as declared
    content: IO[bytes]
    link: PurePosixPath | None = None  # the member whose content it has


class DamagedArchive(Exception):
    pass


@contextmanager
def reading_archive() -> Iterator[None]:
    try:
        yield
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError) as error:
        if isinstance(error, OSError) and error.errno:  # the disk's fault. gzip and bz2 raise theirs without a number
            raise
        raise DamagedArchive(error) from error


def unpack(files: Sequence[Path], folder: Path, suffixes: tuple[str, ...]) -> None:
    """Streams the files with these endings out of archives, each whole or split. A link is its file's second name."""
    archives = group_parts(files)
    empty = [parts[0] for parts in archives if not _unpack_one(parts, folder, suffixes)]
    problem = f"{a_few(list(map(str, empty)))} holds no file ending in {', '.join(suffixes)}. Is it the right archive?"
    if len(empty) == len(archives):
        raise InputError(problem)
    if empty:
        logger.warning(problem)


def _kind(file: Path) -> str | None:
    with file.open("rb") as content:
        start = content.read(tarfile.BLOCKSIZE)
    return next((kind for kind, pattern in _STARTS.items() if re.match(pattern, start, re.DOTALL)), None)


def group_parts(files: Sequence[Path]) -> list[list[Path]]:
    """Each archive's parts. A part of a plain tar file can start like a whole one, so those are all read as one."""
    archives: list[list[Path]] = []
    for file in files:
        goes_on = archives and re.fullmatch(r"(?i)\.z\d+", archives[-1][-1].suffix)  # up to its .zip
        if not archives or (not goes_on and (kind := _kind(file)) and not kind == _kind(archives[-1][0]) == "tar"):
            archives.append([])
        archives[-1].append(file)
    return archives


def _unpack_one(parts: Sequence[Path], folder: Path, suffixes: tuple[str, ...]) -> int:
    name, written, links = " + ".join(map(str, parts)), dict[str, Path](), list[Member]()

    def place_of(path: PurePosixPath) -> Path:
        target = folder / path
        while target.exists():  # both are kept, so that the listing can tell whether they differ
            target = target.parent / "again" / target.name
        written[posixpath.normpath(path)] = target
        return target

    try:
        with reading_archive():
            for member in bar(members(parts), f"unpack {parts[0].name}", "file"):
                path = member.path
                if path.is_absolute() or not (folder / path).resolve().is_relative_to(folder.resolve()):
                    raise InputError(f"{name} holds '{path}', which would land outside {folder}. Get a sound copy.")
                if path.name.lower().endswith(suffixes) and member.link:
                    links.append(member)
                elif path.name.lower().endswith(suffixes):
                    remedy = f"{name} declares that much for '{path}'. Free some space, or get a sound copy."
                    check_free_space(folder, member.size, remedy)
                    with atomic(place_of(path)) as partial, partial.open("wb") as file:
                        shutil.copyfileobj(member.content, file)
    except DamagedArchive as error:
        raise InputError(
            f"{name} is damaged, lacks a part, or has its parts out of order ({error}). "
            "Replace it, or delete a download to fetch it anew, and run again."
        ) from error
    for member in links:
        if original := written.get(posixpath.normpath(str(member.link))):
            link(original, place_of(member.path))
        else:
            logger.warning("%s: '%s' links to '%s', which is none of its videos.", name, member.path, member.link)
    return len(written)


def members(parts: Sequence[Path]) -> Iterator[Member]:
    kind = _kind(parts[0])
    with io.BufferedReader(_Joined(parts)) as joined, _DECOMPRESSORS.get(kind, nullcontext)(joined) as stream:
        yield from _zipped(stream, parts) if kind == "zip" else _tarred(stream)


def _zipped(stream: IO[bytes], parts: Sequence[Path]) -> Iterator[Member]:
    is_in_volumes = stream.read(4) == b"PK\x07\x08"
    try:
        archive = zipfile.ZipFile(stream)
    except zipfile.BadZipFile as error:
        if "multiple disks" in str(error):
            raise InputError(f"{parts[-1]} is a ZIP64 set. Join it first: zip -s 0 NAME.zip --out whole.zip") from error
        raise
    with archive:
        if is_in_volumes:
            _place_volumes(archive, [0, *accumulate(part.stat().st_size for part in parts[:-1])])
        for info in (info for info in archive.infolist() if not info.is_dir()):
            try:
                content = archive.open(info)
            except RuntimeError as error:  # a password, or a compression that Python lacks
                raise InputError(f"{info.filename} cannot be unzipped ({error}). Unpack its archive first.") from error
            yield Member(PurePosixPath(info.filename), info.file_size, content)


def _place_volumes(archive: zipfile.ZipFile, starts: list[int]) -> None:
    """`zip -s` counts each member's place from the start of its own part, and zipfile from the directory's part."""
    assumed = starts[bisect.bisect_right(starts, archive.start_dir) - 1]
    for info in archive.infolist():
        if info.volume >= len(starts):
            raise zipfile.BadZipFile(f"it has more than {len(starts)} parts")
        info.header_offset += starts[info.volume] - assumed
    ordered = sorted(archive.infolist(), key=lambda info: info.header_offset)
    for info, end in zip(ordered, [*(each.header_offset for each in ordered[1:]), archive.start_dir], strict=True):
        if hasattr(info, "_end_offset"):  # by which zipfile refuses members that overlap
            info._end_offset = end


def _tarred(stream: IO[bytes]) -> Iterator[Member]:
    empty_blocks, has_trailer = 0, False

    class Header(tarfile.TarInfo):
        """tarfile takes a damaged or missing header for the archive's end."""

        @classmethod
        def fromtarfile(cls, tar: tarfile.TarFile) -> Self:
            nonlocal empty_blocks, has_trailer
            try:
                header = super().fromtarfile(tar)
            except tarfile.HeaderError as error:
                fault = type(error).__name__
                empty_blocks += fault == "EOFHeaderError"
                is_at_end = fault in ("EOFHeaderError", "EmptyHeaderError")
                if empty_blocks < (1 if is_at_end else 2):  # two mark the end, after which any bytes may follow
                    raise tarfile.ReadError(str(error)) from error
                has_trailer |= not is_at_end
                raise
            if has_trailer:
                raise tarfile.ReadError(f"what stands before '{header.name}' is no member")
            empty_blocks = 0
            return header

    with tarfile.open(fileobj=stream, mode="r|", tarinfo=Header, ignore_zeros=True) as tar:
        for member in tar:
            if member.isfile() and (content := tar.extractfile(member)):
                # The holes of a sparse file take no room in the archive, and no video has many.
                filled: Any = [(0, member.size)] if member.sparse is None else member.sparse
                stored = sum(size for _, size in filled)
                if member.size > 2 * stored + _MOST_HOLES:
                    raise tarfile.ReadError(f"'{member.name}' declares {member.size:,} bytes, and holds {stored:,}")
                yield Member(PurePosixPath(member.name), member.size, content)
            elif member.islnk() or member.issym():
                start = PurePosixPath(member.name).parent if member.issym() else PurePosixPath()
                yield Member(PurePosixPath(member.name), 0, io.BytesIO(), start / member.linkname)
    if has_trailer:
        logger.warning("The bytes after the end of a tar archive are no part of it, and are left out.")


class _Joined(io.RawIOBase):
    """Several files read as one."""

    def __init__(self, parts: Sequence[Path]) -> None:
        self._files = [part.open("rb", buffering=0) for part in parts]
        self._starts = [0, *accumulate(part.stat().st_size for part in parts)]
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self._starts[-1])[whence], 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        if (index := bisect.bisect_right(self._starts, self._position) - 1) == len(self._files):
            return 0
        self._files[index].seek(self._position - self._starts[index])
        count = self._files[index].readinto(buffer) or 0
        self._position += count
        return count

    def close(self) -> None:
        for file in self._files:
            file.close()
        super().close()
