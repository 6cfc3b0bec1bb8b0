"""BLEU-4 (Papineni et al. 2002), equal to pycocoevalcap's."""

import numpy as np

from vltint.metrics.base import Corpus, Metric
from vltint.metrics.ngrams import LONGEST, Overlap


class Bleu(Metric):
    title = "BLEU-4"

    def statistics(self, corpus: Corpus) -> np.ndarray:
        return bleu_counts(corpus._overlap)

    def reduce(self, totals: np.ndarray) -> np.ndarray:
        return 100 * bleu_score(totals.T)


def bleu_counts(overlap: Overlap) -> np.ndarray:
    """Per pair: the right n-grams of each size, all of each size, the length, and the nearest reference's."""
    length = overlap.lengths[overlap.predictions]
    correct = [
        np.bincount(
            overlap.pair_of[counts.text[counts.run_starts]],
            np.minimum(counts.predicted, counts.referenced),
            len(length),
        )
        for counts in overlap.orders
    ]
    guessed = [np.maximum(length - size, 0) for size in range(LONGEST)]
    gaps = np.abs(overlap.lengths - length[overlap.pair_of])
    # Within a pair, the nearest reference comes first, and of two the shorter.
    nearest = np.lexsort((overlap.lengths, gaps, overlap.is_prediction, overlap.pair_of))[overlap.predictions]
    return np.stack([*correct, *guessed, length, overlap.lengths[nearest]], axis=1).astype(float)


def bleu_score(totals: np.ndarray) -> np.ndarray:
    """Of summed counts, with pycocoevalcap's guards against division by zero."""
    precisions = (totals[..., :4] + 1e-15) / (totals[..., 4:8] + 1e-9)
    ratio = (totals[..., 8] + 1e-15) / (totals[..., 9] + 1e-9)
    return precisions.prod(-1) ** 0.25 * np.exp(np.minimum(1 - 1 / ratio, 0))
