"""METEOR's 5.3 million paraphrases, as an index that is built once and kept in the user's cache folder."""

import gzip
import logging
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from platformdirs import user_cache_path

from vltint._base.errors import InputError
from vltint._base.files import FORMATS, read_arrays, write_arrays
from vltint.metrics.arrays import Texts, changes, ranges
from vltint.metrics.meteor.resources import packaged

logger = logging.getLogger(__name__)

_LONGEST_PHRASE = 7  # words
_BYTES_AT_ONCE = 1 << 18
_SIEVE_BITS = 24
_BASE = 0x9E3779B97F4A7C15  # odd, so that it has an inverse


class Phrases(NamedTuple):
    """Where phrases stand in some texts."""

    phrase: np.ndarray
    place: np.ndarray  # among all tokens
    length: np.ndarray


class Paraphrases(NamedTuple):
    """A phrase is known by a 64-bit hash of its text, and numbered by that hash's rank."""

    hashes: np.ndarray
    starts: np.ndarray  # of each phrase's entries
    targets: np.ndarray  # each entry's paraphrase

    @property
    def size(self) -> int:
        return len(self.hashes)

    def find(self, texts: Texts) -> Phrases:
        text = np.frombuffer(" ".join([*map(texts.words.__getitem__, texts.tokens.tolist()), ""]).encode(), np.uint8)
        place, length = ranges(np.ones_like(texts.tokens), np.minimum(texts.remaining, _LONGEST_PHRASE))
        spaces = np.append(-1, np.flatnonzero(text == ord(" ")))
        hashes = _Hasher(len(text)).of(text, spaces[place] + 1, spaces[place + length])
        # Most are no phrase, and the rest are found many times faster in order.
        begins_a_hash = np.zeros(1 << _SIEVE_BITS, bool)
        begins_a_hash[(self.hashes >> (64 - _SIEVE_BITS)).view(np.int64)] = True
        order = np.flatnonzero(begins_a_hash[(hashes >> (64 - _SIEVE_BITS)).view(np.int64)])
        order = order[np.argsort(hashes[order])]
        phrase = np.minimum(np.searchsorted(self.hashes, hashes[order]), self.size - 1)
        known = self.hashes[phrase] == hashes[order]
        return Phrases(phrase[known], place[order[known]], length[order[known]])

    def between(self, sources: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The entries that lead from one of these phrases to one of those: by source, then in the file's order."""
        is_wanted = np.zeros(self.size, bool)
        is_wanted[targets] = True
        which, entries = ranges(self.starts[sources], self.starts[sources + 1] - self.starts[sources])
        kept = is_wanted[self.targets[entries]]
        return sources[which[kept]], self.targets[entries[kept]]


class _Hasher:
    """Polynomial hashes modulo 2**64, for which one running sum serves every span of a text."""

    def __init__(self, longest: int) -> None:
        self._powers, self._inverses = (
            np.full(longest + 1, base, np.uint64).cumprod() for base in (_BASE, pow(_BASE, -1, 2**64))
        )

    def of(self, text: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        sums = np.zeros(len(text) + 1, np.uint64)
        np.cumsum(text * self._powers[: len(text)], out=sums[1:])
        return (sums[ends] - sums[starts]) * self._inverses[starts]


@cache
def paraphrases() -> Paraphrases:
    table = packaged("data/paraphrase-en.gz")
    path = user_cache_path("vltint") / f"paraphrases-{FORMATS['paraphrases']}-{table.stat().st_size}.safetensors"
    if path.exists():
        try:
            return Paraphrases(**read_arrays(path, "paraphrases")[0])
        except InputError as error:
            logger.warning("METEOR's index is made again, since it cannot be read: %s", error.__cause__ or error)
    logger.info("Indexing METEOR's paraphrases, once, in %s.", path.parent)
    index = _index(table)
    try:
        write_arrays(path, "paraphrases", index, {})
    except OSError as error:
        logger.warning("The index cannot be kept, so each run makes it again: %s. Set XDG_CACHE_HOME.", error)
    return Paraphrases(**index)


def _index(table: Path) -> dict[str, np.ndarray]:
    entries = _hashed_lines(table).reshape(-1, 3)[:, 1:].ravel()  # an unused probability, a phrase, its paraphrase
    order = np.argsort(entries)
    entries = entries[order]
    is_new, phrases = changes(entries), np.empty(len(entries), np.int32)
    phrases[order] = np.cumsum(is_new, dtype=np.int32) - 1
    sources, targets = phrases[0::2], phrases[1::2]
    return {
        "hashes": entries[is_new],
        "starts": np.cumsum(np.bincount(sources + 1, minlength=is_new.sum() + 1), dtype=np.int32),
        "targets": targets[np.sort(sources * np.int64(len(sources)) + np.arange(len(sources))) % len(sources)],
    }


def _hashed_lines(table: Path) -> np.ndarray:
    hasher, hashes = _Hasher(2 * _BYTES_AT_ONCE), []
    with gzip.open(table) as file:
        while lines := file.read(_BYTES_AT_ONCE) + file.readline():
            text = np.frombuffer(lines, np.uint8)
            ends = np.flatnonzero(text == ord("\n"))
            hashes.append(hasher.of(text, np.append(0, ends[:-1] + 1), ends))
    return np.concatenate(hashes)
