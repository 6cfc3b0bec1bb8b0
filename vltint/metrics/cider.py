"""CIDEr. It has a module of its own because training depends on it, and on no other metric."""

import numpy as np
from pycocoevalcap.cider.cider import Cider


def cider_per_video(pairs: list[tuple[str, list[str]]]) -> np.ndarray:
    if not any(text for _, truths in pairs for text in truths):  # pycocoevalcap would raise
        return np.zeros(len(pairs))
    truths = {index: pair[1] for index, pair in enumerate(pairs)}
    return Cider().compute_score(truths, {index: [pair[0]] for index, pair in enumerate(pairs)})[1]
