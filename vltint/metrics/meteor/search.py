"""METEOR's beam search for an alignment, run for many pairs in step.

It goes through each reference from left to right. A path yields its matches in order, then its skip, and the beam
keeps those with more weight, then fewer chunks, then less distance, then the earlier ones.
"""

from typing import NamedTuple

import numpy as np

from vltint._base.errors import InputError
from vltint.metrics.arrays import changes, starts_of
from vltint.metrics.meteor.candidates import EXACT, Matches

BEAM = 40
_PLACE_BITS = 16  # enough for the longest paragraph that is accepted
_COST_BITS = _PACKED_BITS = 62
_LOW_BITS = np.array([(1 << count) - 1 for count in range(65)], np.uint64)


class _Steps(NamedTuple):
    """The places of the references at which a path can change: where a candidate starts, or has just ended."""

    at: np.ndarray
    first: np.ndarray  # of its candidates
    number: np.ndarray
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
    """Arrays of (BEAM, pairs), since NumPy is fastest along a long last axis."""

    cost: np.ndarray  # lost weight, chunks and distance, as the digits of one number
    ends: np.ndarray  # of the latest match, in the reference and in the prediction; 0 once its chunk has ended
    used: np.ndarray  # with a first axis, for each 64 bits


class _Search:
    def __init__(self, matches: Matches, bits: list[np.ndarray], steps: _Steps) -> None:
        self.steps, self.first_steps = steps, starts_of(steps.per_pair)
        self.said_at, self.distance = matches.said_at, np.abs(matches.said_at - matches.true_at)
        ends = (matches.true_at + matches.true_length) << _PLACE_BITS | (matches.said_at + matches.said_length)
        self.ends = ends.astype(np.uint32)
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
        lengths, shape = self.steps.per_pair[pairs], (BEAM, len(pairs))
        beams = _Beams(np.full(shape, self.dead), np.zeros(shape, np.uint32), np.zeros((width, *shape), np.uint64))
        beams.cost[0] = self.start
        history, columns = [], np.arange(len(pairs))
        for turn in range(lengths[0]):
            # Pairs with about as many candidates go together, so that little is padding.
            steps = self.first_steps[pairs[lengths > turn]] + turn
            sizes = np.frexp(self.steps.number[steps])[1]
            groups = [np.flatnonzero(sizes == size) for size in np.flatnonzero(np.bincount(sizes))]
            advanced = [
                self._advance(_Beams(*(each.take(columns[rows], -1) for each in beams)), steps[rows], sizes[rows[0]])
                for rows in groups
            ]
            *state, choices = (np.concatenate(parts, -1) for parts in zip(*advanced, strict=True))
            beams, columns = _Beams(*state), np.argsort(np.concatenate(groups))
            history.append((steps, sizes, columns, choices))

        best, chosen = np.zeros(len(pairs), np.int64), []
        for steps, sizes, columns, choices in reversed(history):
            best[: len(steps)], option = np.divmod(choices[best[: len(steps)], columns], 1 << sizes)
            chosen.append((self.steps.first[steps] + option)[option < self.steps.number[steps]])
        return chosen

    def _advance(self, beams: _Beams, steps: np.ndarray, option_bits: int) -> tuple[np.ndarray, ...]:
        """The next beams, then each path's choice: its parent's rank, and in the low bits the option that it took."""
        count, at = self.steps.number[steps], self.steps.at[steps].astype(np.uint32) << _PLACE_BITS
        options, columns = np.arange(count.max() + 1)[:, None], np.arange(len(steps))
        is_real = options < count  # the last is the skip
        numbers = (self.steps.first[steps] + options) * is_real
        offsets = 64 * np.arange(len(beams.used))[:, None, None]
        high, low = (_LOW_BITS.take(bit[numbers] - offsets, mode="clip") for bit in (self.high_bit, self.low_bit))
        masks, gains, distances = (high ^ low) * is_real, self.gain[numbers], self.distance[numbers]
        continued = np.maximum(at | self.said_at[numbers].astype(np.uint32), 1)  # 0 would be a chunk that has ended

        is_free = (beams.ends < at + (1 << _PLACE_BITS)) & (beams.cost < self.dead)
        cost = beams.cost + (is_free & (beams.ends > 0)) * self.chunk  # if its chunk ends here
        costs = np.empty((len(steps), len(options), BEAM), np.int64)
        for option in range(len(options) - 1):
            fits = is_free & is_real[option] & ((beams.used & masks[:, option, None]) == 0).all(0)
            taken = cost - gains[option] - (beams.ends == continued[option]) * self.chunk
            costs[:, option] = np.maximum(taken, ~fits * self.dead).T
            cost += fits * distances[option]  # the jar charges it to the later options, not to this one
        costs[:, -1] = np.maximum(cost, (is_free & self.steps.is_forced[steps]) * self.dead).T

        cost, choice = self._cheapest(costs, (np.arange(BEAM) << option_bits) + options)
        parent = (choice >> option_bits) * len(steps) + columns
        ends, used = (beams.ends * ~is_free).take(parent), beams.used.reshape(len(masks), -1).take(parent, axis=1)
        if len(options) > 1:
            taken = (choice & ((1 << option_bits) - 1)) * len(steps) + columns
            ends |= (self.ends[numbers] * is_real).take(taken)
            used |= masks.reshape(len(masks), -1).take(taken, axis=1)
        return cost, ends, used, choice.astype(np.int32)

    def _cheapest(self, costs: np.ndarray, turns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's lowest costs, with their turns. Of equals, the earliest."""
        costs, turns, shift = costs.reshape(len(costs), -1), turns.ravel(), int(turns[-1, -1]).bit_length()
        if self.dead.bit_length() + shift > _PACKED_BITS:
            order = np.lexsort((np.broadcast_to(turns, costs.shape), costs))[:, :BEAM]
            return np.take_along_axis(costs, order, 1).T, turns[order].T
        costs <<= shift  # one number sorts many times faster than two
        costs |= turns
        costs.sort()
        best = np.ascontiguousarray(costs[:, :BEAM].T)
        return best >> shift, best & ((1 << shift) - 1)
