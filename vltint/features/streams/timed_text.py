"""The words of an SRT or WebVTT file, with their times."""

import html
import io
import re
import unicodedata
from pathlib import Path

import av
import numpy as np

from vltint._errors import InputError
from vltint._userfiles import read_text
from vltint.features.streams.track import Track

_MARKUP = re.compile(r"</?[\w:.][^<>\n]*>|\{\\[^{}]*\}")
_WORD = re.compile(r"\w+(?:'\w+)*")
_SHORTEST_CUE = 0.002  # seconds, so that a cue of no length still falls in a snippet


def words_of(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFC", text).lower().replace("\u2019", "'"))


def read_timed_text(path: Path) -> Track:
    text = read_text(path).strip()
    is_vtt = text.startswith("WEBVTT")
    cues = []
    try:
        with av.open(io.BytesIO(f"{text}\n".encode()), "r", format="webvtt" if is_vtt else "srt") as file:
            for packet in file.demux():
                if packet.pts is not None and packet.time_base:
                    start, length = (float(time * packet.time_base) for time in (packet.pts, packet.duration or 0))
                    said = html.unescape(_MARKUP.sub("", bytes(packet).decode()))
                    cues.append(((start, start + max(length, _SHORTEST_CUE)), words_of(said)))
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
    return Track({"spans": np.array([span for span, _ in cues]).reshape(-1, 2)}, [words for _, words in cues])
