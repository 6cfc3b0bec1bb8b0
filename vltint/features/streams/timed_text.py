"""The words of an SRT or WebVTT file, with their times."""

import re
import unicodedata
from pathlib import Path

import numpy as np

from vltint.data.cues import read_cues
from vltint.features.streams.track import Track

_WORD = re.compile(r"\w+(?:'\w+)*")
_SHORTEST_CUE = 0.002  # seconds, so that a cue of no length still falls in a snippet


def words_of(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFC", text).lower().replace("\u2019", "'"))


def read_timed_text(path: Path) -> Track:
    cues = read_cues(path)
    spans = [(cue.start, max(cue.end, cue.start + _SHORTEST_CUE)) for cue in cues]
    return Track({"spans": np.array(spans).reshape(-1, 2)}, [words_of(cue.sentence) for cue in cues])
