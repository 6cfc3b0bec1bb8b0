"""The words of subtitles, with their times, and of transcripts, which have none."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vltint._base.errors import InputError
from vltint._base.userfiles import read_text
from vltint.data.choice import Choice
from vltint.data.cues import read_cues
from vltint.data.events import Event
from vltint.data.reader import Reader
from vltint.features.streams.track import Track

_WORD = re.compile(r"\w+(?:'\w+)*")
_TIME_AT_START = re.compile(r"^\W*\d+:\d\d\b", re.MULTILINE)
_SHORTEST_CUE = 0.002  # seconds, so that a cue of no length still falls in a snippet


def words_of(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFC", text).lower().replace("\u2019", "'"))


def read_timed_text(path: Path) -> Track:
    return track_of(read_cues(path))


def track_of_json(content: Any, path: Path) -> Track | None:
    """Of segments with times, as Whisper writes them. None for any other JSON."""
    if not (isinstance(content, dict) or (isinstance(content, list) and content and isinstance(content[0], dict))):
        return None
    if isinstance(content, dict) and content.get("segments") == []:  # nothing was said
        return track_of([])
    said = Reader("references", Choice(), is_verbatim=True).said_in(content, str(path))
    if not all(each.span for each in said):
        raise InputError(f"{path} has text without times. Give it 'segments', or save it as .srt, .vtt or .txt.")
    return track_of([Event(*each.span, each.text) for each in said if each.span])


def read_transcript(path: Path) -> Track:
    """Each word is a row, so that they are spread evenly over the video."""
    if len(_TIME_AT_START.findall(text := read_text(path))) > 1 or re.search(r"\d *--> *\d", text):
        raise InputError(f"{path} has times, which would be read as words. Save it as .srt or .vtt, or take them out.")
    return Track(words=[[word] for word in words_of(text)])


def track_of(cues: Sequence[Event]) -> Track:
    spans = [(cue.start, max(cue.end, cue.start + _SHORTEST_CUE)) for cue in cues]
    return Track({"spans": np.array(spans).reshape(-1, 2)}, [words_of(cue.sentence) for cue in cues])
