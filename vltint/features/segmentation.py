"""Splitting a video into events where its features change."""

from itertools import pairwise

import numpy as np

from vltint.data.events import Event

MAX_EVENTS = 6
# A cut must explain this share of the video's variation, and must part vectors at least this far apart.
_MIN_SHARE, _MIN_SQUARED_DISTANCE = 0.1, 0.02


def split_into_events(environment: np.ndarray, duration: float) -> list[tuple[Event, range]]:
    """Each event with its snippets, by binary segmentation of the unit vectors (T, width)."""
    vectors = environment.astype(np.float64)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    count, variation = len(vectors), ((vectors - vectors.mean(0)) ** 2).sum()
    bounds, shortest = [0, count], max(count // 20, 2)
    while len(bounds) <= MAX_EVENTS:
        cuts = [cut for span in pairwise(bounds) if (cut := _best_cut(vectors, *span, shortest))]
        if not cuts or max(cuts)[0] < _MIN_SHARE * variation:
            break
        bounds = sorted([*bounds, max(cuts)[1]])
    times = [round(bound * duration / count, 3) for bound in bounds]
    return [(Event(*span), range(*snippets)) for span, snippets in zip(pairwise(times), pairwise(bounds), strict=True)]


def _best_cut(vectors: np.ndarray, start: int, end: int, shortest: int) -> tuple[float, int] | None:
    """The most squared error that one cut removes, and where."""
    length, sums = end - start, vectors[start:end].cumsum(0)
    sizes = np.arange(shortest, length - shortest + 1)
    if not len(sizes):
        return None
    left = sums[sizes - 1]
    distances = ((left / sizes[:, None] - (sums[-1] - left) / (length - sizes)[:, None]) ** 2).sum(1)
    gains = distances * sizes * (length - sizes) / length
    best = gains.argmax()
    return (float(gains[best]), start + int(sizes[best])) if distances[best] >= _MIN_SQUARED_DISTANCE else None
