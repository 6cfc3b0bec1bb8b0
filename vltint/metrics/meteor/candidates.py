"""Every match that an alignment could use, for many pairs of texts at once."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from vltint.metrics.arrays import Texts, changes, ranges, starts_of
from vltint.metrics.meteor import wordnet
from vltint.metrics.meteor.paraphrases import Phrases, paraphrases

EXACT, STEM, SYNONYM, PARAPHRASE = KINDS = range(4)
_REVERSED = PARAPHRASE + 1  # a paraphrase that the table lists under the prediction's phrase
_LINKS_AT_ONCE = 4096


class Matches(NamedTuple):
    """By pair, then by place in the reference, then in the order that the jar tries them."""

    pair: np.ndarray
    kind: np.ndarray
    said_at: np.ndarray  # in the prediction
    said_length: np.ndarray
    true_at: np.ndarray  # in the reference
    true_length: np.ndarray

    def only(self, chosen: np.ndarray) -> "Matches":
        return Matches(*(column[chosen] for column in self))


class _Side:
    """The predictions' or the references' units, each a phrase of the table or a word, by unit and then by pair."""

    def __init__(self, texts: Texts, found: Phrases, chosen: np.ndarray) -> None:
        owners = texts.owners[found.place]
        counts = np.bincount(owners, minlength=len(texts.lengths))
        pair, rows = ranges(starts_of(counts)[chosen], counts[chosen])
        rows = np.argsort(owners, kind="stable")[rows]
        self.pairs = len(chosen)
        keys = found.phrase[rows] * self.pairs + pair
        order = np.argsort(keys)
        keys, rows = keys[order], rows[order]
        self.at, self.length = (found.place - texts.starts[owners])[rows], found.length[rows]

        self._starts = np.append(np.flatnonzero(changes(keys)), len(keys))
        self._keys = keys[self._starts[:-1]]
        units, pair = np.divmod(self._keys, self.pairs)
        self.units = units[changes(units)]
        self.shortest_first = self.units[np.argsort(self.length[self._starts[:-1]][changes(units)], kind="stable")]
        self._holders = np.zeros((len(self.units), -(-self.pairs // 64)), np.uint64)  # a bit for each pair
        bits = np.uint64(1) << (pair % 64).astype(np.uint64)
        np.add.at(self._holders, (np.cumsum(changes(units)) - 1, pair // 64), bits)

    def holders(self, units: np.ndarray) -> np.ndarray:
        return self._holders[np.searchsorted(self.units, units)]

    def occurrences(self, units: np.ndarray, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        groups = np.searchsorted(self._keys, units * self.pairs + pairs)
        return ranges(self._starts[groups], self._starts[groups + 1] - self._starts[groups])


def candidates(texts: Texts, predictions: np.ndarray, references: np.ndarray) -> Matches:
    """For pairs of texts, given by their numbers. Equal texts must have equal numbers."""
    table, places = paraphrases(), np.arange(len(texts.tokens))
    words = Phrases(table.size + texts.tokens, places, np.ones_like(places))
    found = Phrases(*map(np.concatenate, zip(table.find(texts), words, strict=True)))
    said, true = _Side(texts, found, predictions), _Side(texts, found, references)
    kinds, said_units, true_units = _links(texts, said.shortest_first, true.shortest_first)

    link, pair = _held_by_both(said, said_units, true, true_units)
    is_allowed = (kinds[link] == EXACT) | (predictions != references)[pair]
    link, pair = link[is_allowed], pair[is_allowed]
    which, in_said = said.occurrences(said_units[link], pair)
    link, pair = link[which], pair[which]
    which, in_true = true.occurrences(true_units[link], pair)
    link, pair, in_said = link[which], pair[which], in_said[which]

    kind, said_at, true_at = kinds[link], said.at[in_said], true.at[in_true]
    longest = int(texts.lengths.max())
    within_kind = np.where(kind == PARAPHRASE, link * longest + said_at, said_at * len(kinds) + link)
    slot = starts_of(texts.lengths[references])[pair] + true_at
    order = np.argsort((slot * (_REVERSED + 1) + kind) * (longest * len(kinds)) + within_kind)
    kind = np.minimum(kind, PARAPHRASE)
    return Matches(pair, kind, said_at, said.length[in_said], true_at, true.length[in_true]).only(order)


def _links(texts: Texts, said: np.ndarray, true: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which units of the predictions match which of the references, and by what kind."""
    table = paraphrases()
    said_words, true_words = (
        {texts.words[unit - table.size]: unit for unit in units[units >= table.size].tolist()} for units in (said, true)
    )

    def sharing(keys_of: Callable[[str], Iterable[str]]) -> tuple[np.ndarray, ...]:
        by_key = defaultdict(list)
        for word, unit in said_words.items():
            for key in keys_of(word):
                by_key[key].append(unit)
        links = {(o, unit) for word, unit in true_words.items() for key in keys_of(word) for o in by_key.get(key, ())}
        return tuple(np.array([link for link in links if link[0] != link[1]], np.int64).reshape(-1, 2).T)

    same = np.array([unit for word, unit in said_words.items() if word in true_words], np.int64)
    said, true = said[said < table.size], true[true < table.size]
    by_kind: list[tuple[np.ndarray, ...]] = [
        (same, same),
        sharing(lambda word: [wordnet.stem(word)]),
        sharing(wordnet.senses),
        table.between(true, said)[::-1],
        table.between(said, true),
    ]
    said_units, true_units = map(np.concatenate, zip(*by_kind, strict=True))
    return np.repeat(np.arange(len(by_kind)), [len(links[0]) for links in by_kind]), said_units, true_units


def _held_by_both(
    said: _Side, said_units: np.ndarray, true: _Side, true_units: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each link, with each pair that has both of its ends."""
    links, pairs = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    for first in range(0, len(said_units), _LINKS_AT_ONCE):
        some = slice(first, first + _LINKS_AT_ONCE)
        both = said.holders(said_units[some]) & true.holders(true_units[some])
        blocks = np.flatnonzero(both != 0)
        bits = np.flatnonzero(np.unpackbits(both.ravel()[blocks].astype("<u8").view(np.uint8), bitorder="little") != 0)
        link, pair = np.divmod(blocks[bits >> 6] * 64 + (bits & 63), both.shape[1] * 64)
        links.append(first + link)
        pairs.append(pair)
    return np.concatenate(links), np.concatenate(pairs)
