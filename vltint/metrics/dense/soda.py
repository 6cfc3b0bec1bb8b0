"""SODA_c (Fujita et al., ECCV 2020): how well a system's events, in order, tell the annotated story."""

from collections.abc import Sequence

import numpy as np

from vltint.metrics.dense.timeline import Timeline, Video
from vltint.metrics.meteor.score import meteor_counts, meteor_score


def soda(videos: Sequence[Video], convention: str, skips_empty: bool) -> np.ndarray:
    """(videos, 2 × files): for each file an F1 and a 1, or zeros where the video does not count."""
    files = len(videos[0].truths) if convention == "each" else 1
    stories = [
        (row, column % files, said, truth, said.tiou(truth))
        for row, video in enumerate(videos)
        if (said := video.said.by_start()).texts or not skips_empty
        for column, truth in enumerate(_truths(video, convention))
        if truth is not None
    ]
    # In the published figures the prediction is METEOR's reference.
    pairs = [(truth.texts[t], [said.texts[s]]) for *_, said, truth, tiou in stories for s, t in np.argwhere(tiou > 0)]
    meteor, done = meteor_score(meteor_counts(pairs)), 0
    rows = np.zeros((len(videos), files, 2))
    for row, column, _, _, worth in stories:
        overlaps = worth > 0
        worth[overlaps] *= meteor[done : (done := done + overlaps.sum())]
        # The F1 of a precision over the predictions and a recall over the true events.
        rows[row, column] = max(rows[row, column, 0], 2 * best_matching(worth) / sum(worth.shape)), 1
    return rows.reshape(len(videos), -1)


def _truths(video: Video, convention: str) -> list[Timeline | None]:
    if convention == "merged":
        return [Timeline.joined(video.truths).by_start()]
    return [truth.by_start() if truth is not None and convention == "each" else truth for truth in video.truths]


def best_matching(worth: np.ndarray) -> float:
    """The most that pairs of a row and a column can be worth, with each used once and both in order."""
    best = np.zeros(len(worth) + 1)  # with the first so many rows, and the columns so far
    for column in worth.T:
        best[1:] = np.maximum.accumulate(np.maximum(best[1:], best[:-1] + column))
    return float(best[-1])


def soda_score(totals: np.ndarray) -> np.ndarray:
    """The mean over the files of their means over the videos."""
    sums, counts = totals[..., 0::2], totals[..., 1::2]
    return (sums / np.maximum(counts, 1)).sum(-1) / np.maximum((counts > 0).sum(-1), 1)
