"""Which videos share a batch in an epoch."""

from collections.abc import Sequence

import numpy as np

from vltint.features.loading import Examples

Size = tuple[int, int]

_BATCHES_SORTED_TOGETHER = 50  # more would give every epoch much the same batches


def sizes_of(videos: Examples) -> list[Size]:
    """Each video's events, and the snippets of its longest, which decide how much a batch is padded."""
    spans = (videos[index].spans for index in range(len(videos)))
    return [(len(each), max(map(len, each))) for each in spans]


def epoch_batches(count: int, size: int, random: np.random.Generator, sizes: Sequence[Size] | None) -> list[list[int]]:
    """Every video once. Given their `sizes`, similar ones come together."""
    order = random.permutation(count).tolist()
    if sizes is not None:
        pools = _cut(order, size * _BATCHES_SORTED_TOGETHER)
        groups = _cut([index for pool in pools for index in sorted(pool, key=sizes.__getitem__)], size)
        return [groups[index] for index in random.permutation(len(groups))]
    return _cut(order, size)


def _cut(order: list[int], size: int) -> list[list[int]]:
    return [order[start : start + size] for start in range(0, len(order), size)]
