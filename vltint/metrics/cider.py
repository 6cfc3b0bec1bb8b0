"""CIDEr-D (Vedantam et al. 2015), equal to pycocoevalcap's."""

import numpy as np

from vltint.metrics.base import Corpus, MeanInPercent
from vltint.metrics.ngrams import LONGEST, Overlap

_SIGMA = 6.0


class Cider(MeanInPercent):
    title = "CIDEr"
    uses_corpus = True

    def statistics(self, corpus: Corpus) -> np.ndarray:
        return cider(corpus._overlap) if corpus.ids else np.zeros(0)


def cider(overlap: Overlap) -> np.ndarray:
    """Per pair. An n-gram weighs by how few pairs of its corpus have it in a reference."""
    texts, prediction_of = len(overlap.lengths), overlap.predictions[overlap.pair_of]
    corpus_sizes = np.log(np.bincount(overlap.corpora)[overlap.corpora])[overlap.pair_of]
    similarity = np.zeros(texts)
    for counts in overlap.orders:
        holders = np.bincount(counts.ngram[counts.run_starts], counts.referenced > 0)
        weighted = counts.times * (corpus_sizes[counts.text] - np.log(np.maximum(holders, 1))[counts.ngram]) ** 2
        norms = np.sqrt(np.bincount(counts.text, weighted * counts.times, texts))
        shared = np.bincount(counts.text, weighted * np.minimum(counts.predicted[counts.run], counts.times), texts)
        products = norms * norms[prediction_of]
        similarity += shared / np.where(products > 0, products, 1)
    bigrams = np.maximum(overlap.lengths - 1, 0)  # which pycocoevalcap takes for the length
    similarity *= np.exp(-((bigrams - bigrams[prediction_of]) ** 2) / (2 * _SIGMA**2))
    return 10 / LONGEST * np.bincount(overlap.pair_of, similarity * ~overlap.is_prediction) / overlap.references
