"""Times, sentences and ids, wherever they are read."""

import logging
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sized
from typing import Any, TypeVar

from vltint._base.errors import InputError

logger = logging.getLogger(__name__)

T = TypeVar("T")

MAX_EVENTS = 1000
MAX_SENTENCE_CHARACTERS = 5000
MAX_PARAGRAPH_CHARACTERS = 50_000
MAX_SECONDS = 10_000_000
USUAL_VIDEO_SUFFIXES = (".mp4", ".mkv", ".webm", ".avi", ".mov", ".m4v")
VIDEO_SUFFIXES = (
    *USUAL_VIDEO_SUFFIXES,
    *(".mts", ".m2ts", ".ts", ".flv", ".wmv", ".asf", ".mpg", ".mpeg", ".vob", ".3gp", ".ogv", ".mxf"),
)

_LANGUAGE = re.compile(r"\.(?!ts$)([a-z]{2}|eng)([-_][A-Za-z]{2,4})?$")  # as players and yt-dlp name subtitles
_IN_BRACKETS = re.compile(r"\[([\w-]+)\](?:\.[\w-]+)*$")  # as yt-dlp names a download: Title [id].mp4
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]?\d(?:\.\d+)?)")
_IN_UNITS = re.compile(
    r"(?=\d)(?:(\d+) ?h(?:ours?|rs?)? ?)?(?:(\d+) ?m(?:in(?:ute)?s?)? ?)?(?:(\d+(?:\.\d+)?)s(?:ec(?:ond)?s?)?)?"
)
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)(?:s|secs?|seconds?)?")
_DATE = re.compile(r"(?i)\d[-/.]\d+[-/.]\d|\d ?[ap]m\b|\d[-. ]+[a-z]{3}\b|^[a-z]{3}[-. ]+\d")
_GROUPED = re.compile(r"\d{1,3}(?:([,.'])\d{3})+(?!\1)[.,]\d+")  # 1,234.5 or 1.234,5


def shown(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= 40 else text[:37] + "..."


def seconds(value: Any, where: str) -> float:
    """Reads 65.5, "65.5", "65,5", "1:05.5", "1m5.5s" and "00:01:05,500"."""
    number = None
    if isinstance(value, str):
        number = _typed_seconds(value)
    elif isinstance(value, int | float) and not isinstance(value, bool):
        number = value
    if number is None or not abs(number) <= MAX_SECONDS or not math.isfinite(number):
        hint = " A spreadsheet may have made it a date or an hour: format the column as text and type it again."
        raise InputError(
            f"{where}: {shown(value)} is not a time. Write seconds (65.5) or minutes:seconds (1:05.5)."
            + (hint if _DATE.search(str(value)) else "")
        )
    return float(number)


def _typed_seconds(typed: str) -> float | None:
    text = unicodedata.normalize("NFKC", typed).strip().lower().lstrip("'").replace("\u2212", "-")
    text = re.sub(r"(?<=\d) (?=\d{3}\b)| (?=s)", "", text)
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    text = text.replace(",", ".")
    if number := _NUMBER.fullmatch(text):
        return float(number[1])
    if clock := _CLOCK.fullmatch(text) or _IN_UNITS.fullmatch(text):
        return round(float(clock[1] or 0) * 3600 + float(clock[2] or 0) * 60 + float(clock[3] or 0), 9)
    return None


def span(value: Any, where: str) -> tuple[float, float]:
    if not isinstance(value, list) or len(value) != 2:
        raise InputError(f"{where}: {shown(value)} is not a time span. Write [start, end].")
    return seconds(value[0], where), seconds(value[1], where)


def sentence(value: Any, where: str, limit: int = MAX_SENTENCE_CHARACTERS) -> str:
    """The text with single spaces, in one Unicode form."""
    if not isinstance(value, str):
        raise InputError(f"{where}: {shown(value)} is not a sentence. Write text in quotes.")
    if len(value) > limit:
        raise InputError(f"{where}: a text of {len(value):,} characters is over the limit of {limit:,}. Split it.")
    # JSON can spell half a surrogate pair, which no file or pipe can then carry.
    text = re.sub("[\ud800-\udfff]", "\ufffd", value).replace("\u200b", "").replace("\0", " ")
    return " ".join(unicodedata.normalize("NFC", text).split())


def words_in(texts: Iterable[str]) -> tuple[str, ...]:
    """What stays the same when texts are parted, punctuated or capitalised in another way."""
    return tuple(re.findall(r"\w+", " ".join(texts).lower()))


def video_id(value: str, where: str) -> str:
    name = unicodedata.normalize("NFC", value).strip()
    if not name or len(name) > 1000 or not name.replace("\u00a0", " ").isprintable():
        raise InputError(f"{where}: {shown(value)} is not a video id. Use the video's file name.")
    return name


def by_video(content: dict[str, Any], file: str, read: Callable[[Any, str], T]) -> dict[str, T]:
    """Reads each video's value, telling `read` where it stands."""
    videos = {}
    for key, value in content.items():
        name = video_id(key, file)
        if name in videos:
            raise InputError(f"{file}: the video '{name}' stands twice. Keep one.")
        videos[name] = read(value, f"{file}, video {name}")
    return videos


def loosely_spelt(name: str) -> str:
    return without_extension(unicodedata.normalize("NFKC", name).casefold().rstrip("."))


def warn_of_near_ids(names: Iterable[str], file: str) -> None:
    """They are not merged, since letter case does tell YouTube's ids apart."""
    first: dict[str, str] = {}
    for name in names:
        known = first.setdefault(loosely_spelt(name), name)
        if known != name:
            logger.warning(
                "%s: '%s' and '%s' count as two videos. If they are one, spell them alike.", file, known, name
            )
            return


def check_event_count(events: Sized, where: str) -> None:
    if len(events) > MAX_EVENTS:
        raise InputError(f"{where}: {len(events):,} events are over the limit of {MAX_EVENTS:,}. Split the video.")


def without_extension(name: str) -> str:
    return name.rpartition(".")[0] if name.lower().endswith(VIDEO_SUFFIXES) else name


def without_language(name: str) -> str:
    return _LANGUAGE.sub("", name)


def inner_id(name: str) -> str:
    """The id within a name such as `Title [id]` or `id.en`."""
    return found[1] if (found := _IN_BRACKETS.search(name)) else without_language(name)


def match_ids(wanted: Iterable[str], available: Iterable[str]) -> dict[str, str]:
    """Pairs ids one to one: exactly where possible, then with `v_` added or removed, then without one side's extension.

    Last, an id matches a download's `Title [id]`, and a number matches without the zeros that a spreadsheet drops.
    Each id is judged by itself, because some YouTube ids begin with `v_`.
    """
    free, unmatched, pairs = set(available), list(wanted), dict[str, str]()
    for bare_wanted, bare_free in ((str, str), (without_extension, str), (str, without_extension)):
        by_spelling = {bare_free(name): name for name in sorted(free, reverse=True)}
        for spell in (lambda name: name, lambda name: "v_" + name, lambda name: name.removeprefix("v_")):
            unmatched = [name for name in unmatched if name not in pairs]
            for name in unmatched:
                if name not in pairs and (found := by_spelling.pop(spell(bare_wanted(name)), None)):
                    pairs[name] = found
                    free.remove(found)
    wanted_keys, free_keys = _by_key(name for name in unmatched if name not in pairs), _by_key(free)
    return pairs | {name: free_keys[key] for key, name in wanted_keys.items() if key in free_keys}


def _by_key(names: Iterable[str]) -> dict[str, str]:
    """Those that are the only spelling of their id."""
    inner = {name: found[1] if (found := _IN_BRACKETS.search(name)) else name.removeprefix("v_") for name in names}
    keys = {name: key.lstrip("0") if key.isdecimal() else key for name, key in inner.items()}
    counts = Counter(keys.values())
    return {key: name for name, key in keys.items() if counts[key] == 1}
