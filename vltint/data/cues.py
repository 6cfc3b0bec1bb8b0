"""The cues of SRT and WebVTT files, as events."""

import html
import io
import re
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from vltint._base.errors import InputError
from vltint._base.userfiles import TIMED_SUFFIXES, read_text
from vltint.data import fields
from vltint.data.events import Event
from vltint.data.folders import list_files

_MARKUP = re.compile(r"</?[\w:.][^<>\n]*>|\{\\[^{}]*\}")
_WORD_TIME = re.compile(r"<\d[\d:.]+>")
_FLASH = 0.05  # seconds, in which nobody reads a cue


def is_subtitles(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in TIMED_SUFFIXES


def events_by_video(path: Path) -> dict[str, list[Event]]:
    """Of one file, or a folder of them, each named for its video."""
    files = [path / name for name in list_files(path, TIMED_SUFFIXES)] if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path} is a folder without {' or '.join(TIMED_SUFFIXES)} files. Name the annotations' file.")
    videos: dict[str, list[Event]] = {}
    for file in files:
        name = fields.video_id(fields.without_language(file.stem), str(file))
        events = [Event(e.start, round(e.end, 6), fields.sentence(e.sentence, str(file))) for e in read_cues(file)]
        # Whisper writes each transcript in every format.
        if videos.get(name, events) != events:
            raise InputError(f"{file} and another file are both for the video '{name}'. Keep one in the folder.")
        videos[name] = events
    return videos


def read_cues(path: Path) -> list[Event]:
    cues = _cues_in(text := read_text(path).strip(), path)
    return _unrolled(cues) if _is_rolling(cues, text) else cues


def has_rolling_lines(path: Path) -> bool:
    with suppress(InputError):  # which the job that reads it reports
        return _is_rolling(_cues_in(text := read_text(path).strip(), path), text)
    return False


def _cues_in(text: str, path: Path) -> list[Event]:
    import av  # which the install for scoring lacks

    is_vtt = text.startswith("WEBVTT")
    cues = []
    try:
        with av.open(io.BytesIO(f"{text}\n".encode()), "r", format="webvtt" if is_vtt else "srt") as file:
            for packet in file.demux():
                if packet.pts is not None and packet.time_base:
                    start, length = (float(time * packet.time_base) for time in (packet.pts, packet.duration or 0))
                    said = html.unescape(_MARKUP.sub("", bytes(packet).decode()))
                    cues.append(Event(start, start + length, said))
    except av.FFmpegError as error:
        raise InputError(f"{path} is neither SRT nor WebVTT ({error.strerror}).") from error
    # FFmpeg passes over a cue whose times it cannot read.
    expected = len(re.findall(r"^.*\d *-+> *\d.*\n *(?!\d+\n.*->)\S", text, re.MULTILINE))
    if len(cues) < expected or (text and not is_vtt and "-->" not in text):
        example = "00:01:05.500 --> 00:01:07.000" if is_vtt else "00:01:05,500 --> 00:01:07,000"
        raise InputError(
            f"{path}: only {len(cues)} of its cues can be read. Write each one's times as {example}, "
            "after an empty line. A WebVTT file begins with the line WEBVTT."
        )
    return cues


def _lines(cue: Event) -> list[str]:
    return [line for each in cue.sentence.splitlines() if (line := " ".join(each.split()))]


def _repeated(before: Event, cue: Event) -> int:
    """How many of a cue's first lines were the last of the one that it follows on from."""
    old, new = _lines(before), _lines(cue)
    counts = range(min(len(old), len(new)), 0, -1) if cue.start - before.end < _FLASH else ()
    return next((count for count in counts if old[-count:] == new[:count]), 0)


def _is_rolling(cues: list[Event], text: str) -> bool:
    """As automatic captions are, in which each line moves up through several cues. Two equal cues alone are not."""
    repeats = [(cue, count) for before, cue in pairwise(cues) if (count := _repeated(before, cue))]
    rolls = any(count < len(_lines(cue)) or cue.end - cue.start < _FLASH for cue, count in repeats)
    return 3 * len(repeats) >= len(cues) - 1 and (rolls or bool(repeats and _WORD_TIME.search(text)))


def _unrolled(cues: list[Event]) -> list[Event]:
    """Each line once, at the time at which it is spoken."""
    events: list[Event] = []
    for before, cue in pairwise([Event(-1, -1), *cues]):
        if new := _lines(cue)[_repeated(before, cue) :]:
            events.append(Event(cue.start, cue.end, " ".join(new)))
        elif events and cue.start - events[-1].end < _FLASH and cue.end - cue.start < _FLASH:
            events[-1] = replace(events[-1], end=cue.end)
    return events
