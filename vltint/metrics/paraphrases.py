"""The part of METEOR's paraphrase table that some references can use. Loading it whole takes Java ten seconds."""

import gzip
import io
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from filelock import FileLock
from pycocoevalcap.meteor import meteor as packaged

from vltint import _fingerprints
from vltint._files import atomic

_TABLE = Path(packaged.__file__).with_name("data") / "paraphrase-en.gz"
_NOT_LETTERS = re.compile(r"[^a-z\s]")
_LONGEST_WORD = 60  # letters; longer than any in the table


def paraphrases_for(references: Iterable[str], folder: Path) -> Path:
    """A table that gives the same scores against these references. It is made once, and kept in `folder`."""
    words = sorted({word for text in references for word in _NOT_LETTERS.sub("", text.lower()).split()})
    path = folder / f"{_fingerprints.of_value(words)}.gz"
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            _write_usable(words, path)
    return path


def _write_usable(words: list[str], path: Path) -> None:
    # METEOR only splits words and drops their punctuation, so whatever it makes of one is among these.
    pieces = {
        word[start:end]
        for word in words
        for start in range(len(word))
        for end in range(start + 1, min(start + _LONGEST_WORD, len(word)) + 1)
    }

    @cache
    def may_occur(phrase: bytes) -> bool:
        return pieces.issuperset(_NOT_LETTERS.sub("", phrase.decode()).split())

    with io.BufferedReader(gzip.open(_TABLE)) as lines, atomic(path) as partial, gzip.open(partial, "wb", 1) as kept:
        # An entry is three lines: a probability and two phrases, of which a match needs either in the reference.
        entries = zip(lines, lines, lines, strict=True)
        kept.writelines(b"".join(entry) for entry in entries if may_occur(entry[1]) or may_occur(entry[2]))
