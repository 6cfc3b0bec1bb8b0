"""From alignments to counts that add up over videos, and from counts to the score."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from vltint._base.errors import InputError
from vltint.metrics.arrays import Pair, Texts, starts_of
from vltint.metrics.base import Corpus, Metric
from vltint.metrics.meteor.candidates import KINDS, candidates
from vltint.metrics.meteor.normaliser import normalised
from vltint.metrics.meteor.resources import function_words
from vltint.metrics.meteor.search import align

COUNTS = 23
# The parameters of METEOR's English ranking task, and its weights of exact, stem, synonym and paraphrase matches.
_ALPHA, _BETA, _GAMMA, _DELTA = 0.85, 0.2, 0.6, 0.75
_MATCH_WEIGHTS = np.array([1.0, 0.6, 0.8, 0.6])
# These bound the memory of a batch.
_MOST_PAIRS, _MOST_WORDS, _MOST_WORD_PAIRS = 6000, 500_000, 16_000_000
# And these the time of one pair, to a few seconds.
_SURELY_LITTLE, _MOST_IN_A_PAIR, _MOST_WORK, _AS_IF_LONGER = 10_000, 4_000_000, 400_000_000, 1000

Words = tuple[str, ...]


class Meteor(Metric):
    title = "METEOR"

    def statistics(self, corpus: Corpus) -> np.ndarray:
        return meteor_counts(corpus.pairs, corpus.ids)

    def reduce(self, totals: np.ndarray) -> np.ndarray:
        return 100 * meteor_score(totals.T)


def meteor_counts(pairs: Sequence[Pair], names: Sequence[str] = ()) -> np.ndarray:
    """Per pair, the counts against its best reference, or the first of equals. Texts have single spaces only."""
    words_of = cache(lambda text: tuple(normalised(text)))
    distinct: dict[tuple[Words, Words], int] = {}
    numbers = [
        distinct.setdefault((words_of(said), words_of(true)), len(distinct)) for said, each in pairs for true in each
    ]
    for place, (said, each) in enumerate(pairs):
        if any(_is_too_much_work(words_of(said), words_of(true)) for true in each):
            raise InputError(
                f"{f'Video {names[place]}' if names else repr(said[:40])}: its prediction of {len(words_of(said)):,} "
                "words and its reference are too long or too repetitive for METEOR. Split the video, or leave M out."
            )
    counts = np.concatenate([np.zeros((0, COUNTS)), *map(_counts, _batches(list(distinct)))])[numbers]
    sizes = np.array([len(references) for _, references in pairs], np.int64)
    return counts[np.lexsort((-meteor_score(counts), np.repeat(np.arange(len(pairs)), sizes)))[starts_of(sizes)]]


def _is_too_much_work(said: Words, true: Words) -> bool:
    """The search tries each pair of equal words, on a note of which of the prediction's words are used."""
    if len(said) * len(true) < _SURELY_LITTLE:
        return False
    times = Counter(true)
    equal = sum(times[word] for word in said)
    return len(said) * len(true) > _MOST_IN_A_PAIR or equal * (len(said) + _AS_IF_LONGER) > _MOST_WORK


def _batches(pairs: list[tuple[Words, Words]]) -> Iterator[list[tuple[Words, Words]]]:
    batch, words, word_pairs = list[tuple[Words, Words]](), 0, 0
    for said, true in pairs:
        batch.append((said, true))
        words, word_pairs = words + len(said) + len(true), word_pairs + len(said) * len(true)
        if len(batch) == _MOST_PAIRS or words > _MOST_WORDS or word_pairs > _MOST_WORD_PAIRS:
            yield batch
            batch, words, word_pairs = [], 0, 0
    if batch:
        yield batch


def _counts(pairs: list[tuple[Words, Words]]) -> np.ndarray:
    distinct: dict[Words, int] = {}
    sides = np.array([[distinct.setdefault(text, len(distinct)) for text in pair] for pair in pairs]).T
    texts = Texts.of(list(distinct))
    starts, lengths = texts.starts[sides], texts.lengths[sides]
    matches = align(candidates(texts, *sides), *lengths)
    is_function_word = np.array([word in function_words() for word in texts.words], bool)
    functions_before = np.append(0, np.cumsum(is_function_word[texts.tokens]))

    at, length = np.stack([matches.said_at, matches.true_at]), np.stack([matches.said_length, matches.true_length])
    place = starts[:, matches.pair] + at
    functions = functions_before[place + length] - functions_before[place]
    cells = matches.pair * len(KINDS) + matches.kind
    by_kind = [np.bincount(cells, words, len(pairs) * len(KINDS)) for words in (*(length - functions), *functions)]
    matched = np.array([np.bincount(matches.pair, side, len(pairs)) for side in length])

    opens_chunk = np.ones(len(matches.pair), bool)
    opens_chunk[1:] = (np.diff(matches.pair) > 0) | (at[:, 1:] != (at + length)[:, :-1]).any(0)
    chunks = np.bincount(matches.pair, opens_chunk, len(pairs))
    chunks[(chunks == 1) & (matched == lengths).all(0)] = 0  # a perfect pair is not fragmented
    all_functions = functions_before[starts + lengths] - functions_before[starts]
    return np.column_stack([*lengths, *all_functions, np.stack(by_kind, 1).reshape(len(pairs), -1), chunks, *matched])


def meteor_score(totals: np.ndarray) -> np.ndarray:
    """(..., 23) summed counts -> (...).

    The counts are the lengths and the function words of prediction and reference, then for each kind of match
    their matched content words and function words, then the chunks, then their matched words.
    """
    lengths, function_words = totals[..., 0:2], totals[..., 2:4]
    matches = np.einsum("...kcs,k->...cs", totals[..., 4:20].reshape(*totals.shape[:-1], 4, 2, 2), _MATCH_WEIGHTS)
    weighted_matches = _DELTA * matches[..., 0, :] + (1 - _DELTA) * matches[..., 1, :]
    weighted_lengths = _DELTA * (lengths - function_words) + (1 - _DELTA) * function_words
    with np.errstate(divide="ignore", invalid="ignore"):
        precision, recall = np.moveaxis(weighted_matches / weighted_lengths, -1, 0)
        f_mean = precision * recall / (_ALPHA * precision + (1 - _ALPHA) * recall)
        fragmentation = totals[..., 20] / totals[..., 21:23].mean(-1)
    return np.nan_to_num(f_mean * (1 - _GAMMA * fragmentation**_BETA))
