"""Sentences of captions that need no study."""

from collections.abc import Iterable, Sequence

from vltint.metrics.signature import OWN_EVENTS, TOKENISED
from vltint.metrics.significance import FEWEST_VIDEOS

OWN_EVENTS_NOTE = "own events"
MARKS = {
    OWN_EVENTS: "The events of {} are not the annotated ones, which is a harder task.",
    TOKENISED: "The text of {} was tokenised, as this protocol expects.",
}
_METRICS = {
    "B@4": "BLEU-4",
    "M": "METEOR",
    "C": "CIDEr",
    "R": "ROUGE-L",
    "R@4": "repeated 4-grams",
    "Div@2": "distinct bigrams",
    "F1": "of the events' precision and recall",
}


def listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def metrics_note(metrics: Iterable[str], protocol: str) -> str:
    meanings = "; ".join(f"{metric}: {_METRICS[metric]}" for metric in metrics if metric in _METRICS)
    return f"{meanings}; in percent, under the {protocol} protocol."


def dagger_note(against: str, seeds: Sequence[int], videos: Sequence[int]) -> str:
    """`seeds` has a count for each row that was trained, and `videos` one for each split."""
    if max(videos) < FEWEST_VIDEOS:
        return f"No difference is marked, since a test takes {FEWEST_VIDEOS} videos."
    resampled = "videos and seeds" if max(seeds, default=1) > 1 else "videos"
    sentences = [f"† marks a difference from {against} (paired bootstrap over {resampled}, p < 0.05)."]
    if 1 in seeds:
        sentences.append(
            f"{'For a row of' if max(seeds) > 1 else 'With'} one run, † does not cover the luck of training."
        )
    if min(videos) < FEWEST_VIDEOS:
        sentences.append(f"A split of under {FEWEST_VIDEOS} videos is not tested.")
    return " ".join(sentences)
