"""Each video's share of a stream's files."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from vltint._base.errors import InputError, a_few
from vltint.config.streams import ID, SUFFIXES, TRANSCRIPT, StreamSettings
from vltint.data.fields import match_ids
from vltint.data.fields import without_extension as bare
from vltint.data.folders import list_files, near_miss, with_inner_ids
from vltint.features.streams.containers import opened
from vltint.features.streams.reading import content_of

_FORMATS = ("vtt", "srt", "json")


class Place(NamedTuple):
    where: str  # for messages
    load: Callable[[], Any]


@contextmanager
def places(settings: StreamSettings, ids: Collection[str]) -> Iterator[tuple[dict[str, Place], str]]:
    """Yields the places of the videos that have one, and where the others were looked for."""
    by_id: dict[str, list[Place]] = defaultdict(list)
    with ExitStack() as stack:
        if settings.holds_many:
            pattern, keys = _regex(settings.key or ID, "" if settings.key else "(?:/.+)?"), []
            for path in (Path(name).expanduser() for name in settings.files):
                for key, load in stack.enter_context(opened(path)).items():
                    keys.append(key or "one bare array")
                    if match := pattern.fullmatch(key):
                        by_id[match[1]].append(Place(f"{path}, key {key},", load))
            expected = f"the key '{settings.key or ID}' in {', '.join(settings.files)}, which holds {a_few(keys)}"
        else:
            folder, names = settings.folder, list_files(settings.folder, SUFFIXES)
            below = settings.files[0][settings.files[0].rfind("/", 0, settings.files[0].find(ID)) + 1 :]
            if ID not in below:  # beside other files, a .txt is a note or the same text without its times
                names = _one_format_each([name for name in names if not name.lower().endswith(TRANSCRIPT)] or names)
            pattern = _regex(below, "", "(?:.*/)?") if ID in below else _regex(ID, r"\.\w+", "(?:.*/)?")
            for name in names:
                if match := pattern.fullmatch(unicodedata.normalize("NFC", name)):
                    load = partial(content_of, folder / name, settings.key and settings.key.replace(ID, match[1]))
                    by_id[match[1]].append(Place(str(folder / name), load))
            expected = f"{folder.absolute()}/{below if ID in below else ID + '.npy or the like'}, at any depth"
        found = _matched(ids, with_inner_ids(by_id) if not settings.holds_many else by_id)
        if not settings.holds_many and (lacking := next((name for name in ids if name not in found), None)):
            expected += near_miss(lacking, folder, names)
        yield found, expected


def _one_format_each(names: list[str]) -> list[str]:
    """Whisper writes each transcript as .vtt, .srt and .json, and yt-dlp a video's details as .info.json."""
    known = set(names)

    def has_better(name: str) -> bool:
        stem, _, suffix = name.rpartition(".")
        return suffix in _FORMATS and any(f"{stem}.{better}" in known for better in _FORMATS[: _FORMATS.index(suffix)])

    return [name for name in names if not (has_better(name) or name.endswith(".info.json"))]


def _regex(pattern: str, after: str, before: str = "") -> re.Pattern[str]:
    head, tail = map(re.escape, unicodedata.normalize("NFC", pattern).split(ID))
    return re.compile(f"{before}{head}([^/]+){tail}{after}", re.IGNORECASE)


def _matched(ids: Iterable[str], by_id: dict[str, list[Place]]) -> dict[str, Place]:
    """A video's extension may stand in its id, in its file's name, or in neither."""
    wanted, held = list(ids), {bare(name): name for name in by_id}
    loosely = match_ids(map(bare, wanted), held)
    exactly = match_ids(wanted, by_id)
    spellings = {name: held[loosely[bare(name)]] for name in wanted if bare(name) in loosely} | exactly
    for name, spelling in spellings.items():
        if len(by_id[spelling]) > 1:
            several = a_few([place.where.rstrip(",") for place in by_id[spelling]])
            raise InputError(f"The video {name} could be any of: {several}. Narrow 'files' or 'key' to one.")
    return {name: by_id[spelling][0] for name, spelling in spellings.items()}
