"""The cues of SRT and WebVTT files, as events."""

import html
import io
import re
from pathlib import Path

from vltint._base.errors import InputError
from vltint._base.userfiles import TIMED_SUFFIXES, read_text
from vltint.data import fields
from vltint.data.events import Event
from vltint.data.folders import list_files

_MARKUP = re.compile(r"</?[\w:.][^<>\n]*>|\{\\[^{}]*\}")
_LANGUAGE = re.compile(r"\.(?!ts$)([a-z]{2}|eng)([-_][A-Za-z]{2,4})?$")  # as players and yt-dlp name them


def is_subtitles(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in TIMED_SUFFIXES


def events_by_video(path: Path) -> dict[str, list[Event]]:
    """Of one file, or a folder of them, each named for its video."""
    files = [path / name for name in list_files(path, TIMED_SUFFIXES)] if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path} is a folder without {' or '.join(TIMED_SUFFIXES)} files. Name the annotations' file.")
    named: dict[str, Path] = {}
    for file in files:
        name = fields.video_id(_LANGUAGE.sub("", file.stem), str(file))
        if named.setdefault(name, file) != file:
            raise InputError(f"{named[name]} and {file} are both for the video '{name}'. Keep one in the folder.")
    return {
        name: [Event(e.start, round(e.end, 6), fields.sentence(e.sentence, str(file))) for e in read_cues(file)]
        for name, file in named.items()
    }


def read_cues(path: Path) -> list[Event]:
    import av  # which the install for scoring lacks

    text = read_text(path).strip()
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
