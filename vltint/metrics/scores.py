"""Each metric as statistics per video and a reduction of their sum, so that videos can be resampled."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from pycocoevalcap.bleu.bleu_scorer import cook_refs, cook_test
from pycocoevalcap.rouge.rouge import Rouge

from vltint.data.splits import References
from vltint.metrics.cider import cider_per_video
from vltint.metrics.meteor import Meteor, meteor_score
from vltint.metrics.protocols import prepared

Statistics = dict[str, np.ndarray]  # per metric: (videos, k), videos in the order of their sorted ids

LOWER_IS_BETTER = {"R@4"}


def _bleu(totals: np.ndarray) -> np.ndarray:
    """With pycocoevalcap's guards against division by zero."""
    correct, guessed, length, reference_length = (
        totals[..., :4],
        totals[..., 4:8],
        totals[..., 8],
        totals[..., 9],
    )
    ratio = (length + 1e-15) / (reference_length + 1e-9)
    return ((correct + 1e-15) / (guessed + 1e-9)).prod(-1) ** 0.25 * np.exp(np.minimum(1 - 1 / ratio, 0))


def _mean(totals: np.ndarray) -> np.ndarray:
    """Of rows (value, 1), with (0, 0) for a video that does not count."""
    return totals[..., 0] / np.maximum(totals[..., 1], 1)


REDUCTIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "B@4": _bleu,
    "M": meteor_score,
    "C": _mean,
    "R": _mean,
    "R@4": _mean,
    "Div@2": _mean,
}
METRICS = tuple(REDUCTIONS)


def percent(statistics: Statistics) -> dict[str, float | None]:
    return {
        name: 100 * float(reduce(statistics[name].sum(0))) if name in statistics else None
        for name, reduce in REDUCTIONS.items()
    }


def measure(
    predictions: Mapping[str, Sequence[str]], references: References, protocol: str, meteor: Meteor
) -> Statistics:
    """A video with no prediction counts as an empty paragraph, except in the diversity metrics."""
    pairs = prepared(predictions, references, protocol)
    said = [predictions.get(name) for name in sorted(references.paragraphs)]
    statistics = {
        "B@4": [_bleu_counts(*pair) for pair in pairs],
        "C": [(value, 1) for value in cider_per_video(pairs)],
        "R": [(Rouge().calc_score([paragraph], truths) if paragraph else 0, 1) for paragraph, truths in pairs],
        "R@4": [(0, 0) if sentences is None else (repetition(sentences), 1) for sentences in said],
        "Div@2": [(0, 0) if sentences is None else (diversity(sentences), 1) for sentences in said],
    }
    arrays = {name: np.array(rows, float) for name, rows in statistics.items()}
    if meteor.available:
        arrays["M"] = np.stack([meteor.statistics(*pair) for pair in pairs])
    return arrays


def _bleu_counts(paragraph: str, truths: list[str]) -> list[int]:
    counts = cook_test(paragraph, cook_refs(truths), eff="closest")
    return [*counts["correct"], *counts["guess"], counts["testlen"], counts["reflen"]]


def diversity_words(sentence: str) -> list[str]:
    return sentence.lower().strip().removesuffix(".").replace(",", " ").split()


def _ngrams(sentences: Sequence[str], size: int) -> list[tuple[str, ...]]:
    by_sentence = map(diversity_words, sentences)
    return [tuple(words[i : i + size]) for words in by_sentence for i in range(len(words) - size + 1)]


def repetition(sentences: Sequence[str]) -> float:
    """R@4 of one paragraph, from 0 to 1: the share of its 4-grams that it has used before."""
    ngrams = _ngrams(sentences, 4)
    return 1 - len(set(ngrams)) / len(ngrams) if ngrams else 0.0


def diversity(sentences: Sequence[str]) -> float:
    """Div@2 of one paragraph, from 0 to 1: distinct bigrams per word."""
    return len(set(_ngrams(sentences, 2))) / max(len(_ngrams(sentences, 1)), 1)
