"""The scores of the ActivityNet Captions evaluator (Krishna et al. 2017), for each video and tIoU threshold."""

import random
import string
from collections.abc import Callable, Sequence

import numpy as np

from vltint.metrics.arrays import Pair
from vltint.metrics.bleu import bleu_counts, bleu_score
from vltint.metrics.cider import cider
from vltint.metrics.dense.conventions import Conventions
from vltint.metrics.dense.timeline import Timeline, Video
from vltint.metrics.meteor.score import meteor_counts, meteor_score
from vltint.metrics.ngrams import Overlap


def garbage(convention: str, prepare: Callable[[str], str]) -> Callable[[], str]:
    """Gives the reference of a prediction that matches no event. Unlike the 2021 evaluator's, it is seeded."""
    fixed, letters = prepare("abc123!@#"), random.Random(0)
    if convention == "2018":
        return lambda: fixed
    return lambda: "".join(letters.choices(string.ascii_lowercase, k=letters.randint(10, 20)))


def caption_scores(
    videos: Sequence[Video], conventions: Conventions, unmatched: Callable[[], str]
) -> dict[str, np.ndarray]:
    """Each (videos, thresholds). A video's pairs at one threshold are a corpus of their own."""
    pairs, sizes = list[Pair](), []
    for video in videos:
        said, truth = video.said.first(conventions.limit), Timeline.joined(video.truths)
        tiou = said.tiou(truth)
        for threshold in conventions.tiou:
            before = len(pairs)
            for text, matches in zip(said.texts, (tiou >= threshold).tolist(), strict=True):
                matched = [true for true, is_match in zip(truth.texts, matches, strict=True) if is_match]
                pairs += [(text, [true]) for true in matched or [unmatched()]]
            sizes.append(len(pairs) - before)
    corpora = np.repeat(np.arange(len(sizes)), sizes)

    def summed(rows: np.ndarray) -> np.ndarray:
        return np.stack([np.bincount(corpora, column, len(sizes)) for column in rows.T], axis=1)

    scores = dict.fromkeys(("M", "C", "B@4"), np.zeros(len(sizes)))
    if pairs:
        overlap = Overlap(pairs, corpora)
        scores["M"] = meteor_score(summed(meteor_counts(pairs)))
        scores["C"] = np.bincount(corpora, cider(overlap), len(sizes)) / np.maximum(sizes, 1)
        scores["B@4"] = bleu_score(summed(bleu_counts(overlap))) * (np.array(sizes) > 0)
    return {name: values.reshape(len(videos), -1) for name, values in scores.items()}


def event_scores(video: Video, conventions: Conventions) -> np.ndarray:
    """(2, thresholds): precision and recall, each against its best file of references."""
    said, best = video.said.first(conventions.limit), np.zeros((2, len(conventions.tiou)))
    for truth in (truth for truth in video.truths if truth is not None and said.texts):
        matches = said.tiou(truth) > np.array(conventions.tiou)[:, None, None]
        best = np.maximum(best, [matches.any(2).mean(1), matches.any(1).mean(1)])
    return best
