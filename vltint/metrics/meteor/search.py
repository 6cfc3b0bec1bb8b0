"""METEOR's beam search for an alignment, run for many pairs in step.

It goes through each reference from left to right. A path yields its matches in order, then its skip, and the beam
keeps those with more weight, then fewer chunks, then less distance, then the earlier ones.
"""

from typing import NamedTuple

import numpy as np

from vltint._errors import InputError
from vltint.metrics.arrays import changes, starts_of
from vltint.metrics.meteor.candidates import EXACT, Matches

BEAM = 40
_NO_CHUNK = -1
_COST_BITS = _PACKED_BITS = 62
_PAIRS_IN_CACHE = 300
_LOW_BITS = np.array([(1 << count) - 1 for count in range(65)], np.uint64)


class _Steps(NamedTuple):
    """The places of the references at which a path can change: where a candidate starts, or has just ended."""

    at: np.ndarray
    first: np.ndarray  # of its candidates
    count: np.ndarray
    is_forced: np.ndarray
    per_pair: np.ndarray


def align(matches: Matches, said_lengths: np.ndarray, true_lengths: np.ndarray) -> Matches:
    """The best alignment of each pair that the beam finds."""
    if not len(matches.pair):
        return matches
    said_at = starts_of(said_lengths)[matches.pair] + matches.said_at
    slots = starts_of(true_lengths + 1)
    true_at = slots[matches.pair] + matches.true_at
    is_fixed = _is_alone(said_at, matches.said_length) & _is_alone(true_at, matches.true_length)

    # A path notes the predicted words that it has used as bits. Only the contested words need one.
    bit_of = np.append(0, np.cumsum(_coverage(said_at, matches.said_length, said_lengths.sum()) > 1))
    first_bit, last_bit = bit_of[starts_of(said_lengths)], bit_of[np.cumsum(said_lengths)]
    bits = [bit_of[place] - first_bit[matches.pair] for place in (said_at, said_at + matches.said_length)]
    widths = 1 << np.ceil(np.log2(np.maximum(last_bit - first_bit, 64) / 64)).astype(int)

    places = np.flatnonzero(np.bincount(np.concatenate([true_at, true_at + matches.true_length])))
    pair = np.searchsorted(slots, places, "right") - 1
    count = np.bincount(true_at, minlength=places[-1] + 1)[places]
    first = starts_of(count)
    is_forced = (count == 1) & np.append(is_fixed, False)[first]
    steps = _Steps(places - slots[pair], first, count, is_forced, np.bincount(pair, minlength=len(slots)))

    search, chosen = _Search(matches, bits, steps), []
    for width in np.unique(widths[steps.per_pair > 0]):
        chosen += search.run(np.flatnonzero((widths == width) & (steps.per_pair > 0)), width)
    return matches.only(np.sort(np.concatenate(chosen)))


def _coverage(starts: np.ndarray, lengths: np.ndarray, size: int = 0) -> np.ndarray:
    """How many of the spans cover each place."""
    size = max(size, (starts + lengths).max())
    return np.cumsum(np.bincount(starts, minlength=size + 1) - np.bincount(starts + lengths, minlength=size + 1))[:-1]


def _is_alone(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    covered = np.append(0, np.cumsum(_coverage(starts, lengths)))
    return covered[starts + lengths] - covered[starts] == lengths


class _Beams(NamedTuple):
    """Arrays of (pairs, BEAM)."""

    cost: np.ndarray  # lost weight, chunks and distance, as the digits of one number
    last: np.ndarray  # the latest match, while its chunk is open
    used: np.ndarray  # with a first axis, for each 64 bits


class _Search:
    def __init__(self, matches: Matches, bits: list[np.ndarray], steps: _Steps) -> None:
        self.steps, self.first_steps = steps, starts_of(steps.per_pair)
        self.said_at, self.distance = matches.said_at, np.abs(matches.said_at - matches.true_at)
        # Each has a last entry for _NO_CHUNK.
        self.said_end = np.append(matches.said_at + matches.said_length, 0).astype(np.int32)
        self.true_end = np.append(matches.true_at + matches.true_length, 0).astype(np.int32)
        self.low_bit, self.high_bit = bits

        # An inexact word weighs a half, and the jar cuts each side's sum to an integer.
        halves = matches.said_length // 2 + matches.true_length // 2
        weight = np.where(matches.kind == EXACT, matches.said_length + matches.true_length, halves)
        places = np.flatnonzero(changes(matches.pair, matches.true_at))
        most_weight = int(np.bincount(matches.pair[places], np.maximum.reduceat(weight, places)).max())
        self.chunk = int(np.bincount(matches.pair, self.distance).max()) + 1
        weight_unit = self.chunk * (int(steps.per_pair.max()) + 1)
        self.start, self.dead = most_weight * weight_unit, (most_weight + 1) * weight_unit
        if self.dead.bit_length() > _COST_BITS:
            raise InputError("A prediction and its reference are too long and repetitive for METEOR. Split the video.")
        self.gain = weight * weight_unit

    def run(self, pairs: np.ndarray, width: int) -> list[np.ndarray]:
        """The numbers of the chosen matches."""
        pairs = pairs[np.argsort(-self.steps.per_pair[pairs], kind="stable")]
        lengths, shape = self.steps.per_pair[pairs], (len(pairs), BEAM)
        beams = _Beams(np.full(shape, self.dead), np.full(shape, _NO_CHUNK), np.zeros((width, *shape), np.uint64))
        beams.cost[:, 0] = self.start
        history = []
        for turn in range(lengths[0]):
            steps = self.first_steps[pairs[lengths > turn]] + turn
            parents, taken = np.empty((len(steps), BEAM), np.uint8), np.empty((len(steps), BEAM), np.int32)
            # Pairs with about as many candidates go together, so that little is padding.
            sizes = np.frexp(self.steps.count[steps])[1]
            groups = (np.flatnonzero(sizes == size) for size in np.flatnonzero(np.bincount(sizes)))
            for rows in (
                group[n : n + _PAIRS_IN_CACHE] for group in groups for n in range(0, len(group), _PAIRS_IN_CACHE)
            ):
                some = _Beams(beams.cost[rows], beams.last[rows], beams.used[:, rows])
                some, parents[rows], taken[rows] = self._advance(some, steps[rows])
                beams.cost[rows], beams.last[rows], beams.used[:, rows] = some
            history.append((parents, taken))

        best, chosen = np.zeros(len(pairs), np.int64), []
        for parents, taken in reversed(history):
            place = np.arange(len(parents)), best[: len(parents)].copy()
            chosen.append(taken[place][taken[place] >= 0])
            best[: len(parents)] = parents[place]
        return chosen

    def _advance(self, beams: _Beams, steps: np.ndarray) -> tuple[_Beams, np.ndarray, np.ndarray]:
        """The next beams, each path's parent, and the match that it took or else -1."""
        count, first = self.steps.count[steps, None], self.steps.first[steps, None]
        options, rows = int(count.max()), np.arange(len(steps))[:, None]
        numbers = np.minimum(first + np.arange(options + 1), len(self.gain) - 1)
        offsets = 64 * np.arange(len(beams.used))[:, None, None]
        high, low = (_LOW_BITS[(bit[numbers] - offsets).clip(0, 64)] for bit in (self.high_bit, self.low_bit))
        masks = (high ^ low) * (np.arange(options + 1) < count)

        is_free = (self.true_end.take(beams.last) <= self.steps.at[steps, None]) & (beams.cost < self.dead)
        cost = beams.cost + (is_free & (beams.last != _NO_CHUNK)) * self.chunk  # if its chunk ends here
        costs = np.empty((len(steps), options + 1, BEAM), np.int64)
        said_end = np.where(beams.last == _NO_CHUNK, -1, self.said_end.take(beams.last)) if options else beams.last
        for option in range(options):
            number = numbers[:, option, None]
            fits = is_free & (option < count) & ((beams.used & masks[:, :, option, None]) == 0).all(0)
            continues = (said_end == self.said_at[number]) * self.chunk
            costs[:, option] = np.where(fits, cost - self.gain[number] - continues, self.dead)
            cost += fits * self.distance[number]  # the jar charges it to the later options, not to this one
        costs[:, options] = np.where(is_free & self.steps.is_forced[steps, None], self.dead, cost)

        option_bits = options.bit_length()
        cost, choice = self._cheapest(costs, (np.arange(BEAM) << option_bits) + np.arange(options + 1)[:, None])
        parent, option = choice >> option_bits, choice & ((1 << option_bits) - 1)
        origin = parent + rows * BEAM
        last = np.where(is_free, _NO_CHUNK, beams.last).take(origin)
        used = beams.used.reshape(len(beams.used), -1).take(origin, axis=1)
        taken = np.where(option < count, first + option, -1)
        if options:
            used |= masks.reshape(len(masks), -1).take(option + rows * (options + 1), axis=1)
        return _Beams(cost, np.where(option < count, taken, last), used), parent, taken

    def _cheapest(self, costs: np.ndarray, turns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's lowest costs, with their turns. Of equals, the earliest."""
        costs, turns, shift = costs.reshape(len(costs), -1), turns.ravel(), int(turns[-1, -1]).bit_length()
        if self.dead.bit_length() + shift > _PACKED_BITS:
            order = np.lexsort((np.broadcast_to(turns, costs.shape), costs))[:, :BEAM]
            return np.take_along_axis(costs, order, 1), turns[order]
        costs <<= shift  # one number sorts many times faster than two
        costs |= turns
        costs.sort()
        return costs[:, :BEAM] >> shift, costs[:, :BEAM] & ((1 << shift) - 1)
