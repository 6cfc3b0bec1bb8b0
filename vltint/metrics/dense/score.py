"""Scoring one system's events and their sentences."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import cache

import numpy as np

from vltint._base import fingerprints
from vltint._base.errors import InputError
from vltint.data.events import Event
from vltint.data.predictions import Predictions
from vltint.data.splits import References
from vltint.metrics import fairness
from vltint.metrics.base import Corpus, Metric, Metrics, Statistics
from vltint.metrics.dense.activitynet import caption_scores, event_scores, garbage
from vltint.metrics.dense.conventions import Conventions
from vltint.metrics.dense.soda import soda, soda_score
from vltint.metrics.dense.timeline import Timeline, Video
from vltint.metrics.evaluation import Evaluation
from vltint.metrics.protocols import PROTOCOLS
from vltint.metrics.registry import BUILT_IN
from vltint.metrics.signature import OWN_EVENTS, signature

logger = logging.getLogger(__name__)

Annotated = Sequence[Mapping[str, Sequence[Event]]]  # per file of references

_EVENTS_AT_ONCE = 10_000  # bounds the memory


class _Dense(Metric):
    """These metrics share one matching of the events, so `evaluate_dense` gathers all their statistics."""

    def __init__(self, title: str, reduction: Callable[[np.ndarray], np.ndarray]) -> None:
        self.title, self.reduction = title, reduction

    def statistics(self, corpus: Corpus) -> np.ndarray:
        raise InputError("A dense metric needs events with times. Add --task dense.")

    def reduce(self, totals: np.ndarray) -> np.ndarray:
        return 100 * self.reduction(totals.T)


def dense_metrics(conventions: Conventions) -> Metrics:
    return {
        **{name: _Dense(BUILT_IN[name].title, _mean) for name in ("M", "C", "B@4")},
        **{name: _Dense("", _mean) for name in ("precision", "recall")},
        "F1": _Dense("of the events' precision and recall", _mean if conventions.f1 == "video" else _f1_of_means),
        "SODA_c": _Dense("", soda_score),
    }


def evaluate_dense(
    given: Predictions,
    references: References,
    annotated: Annotated,
    protocol: str,
    conventions: Conventions,
    metrics: Metrics,
) -> Evaluation:
    aligned, names = fairness.align(given, references), sorted(references.paragraphs)
    fate = "score 0, except in SODA_c, which leaves them out" if conventions.soda_skips_missing else "score 0"
    fairness.warn_of_coverage(given, aligned, references, "are left out" if conventions.missing == "skip" else fate)
    events = _events_of(aligned, conventions)
    said, true = map(cache, PROTOCOLS[protocol])
    in_order = conventions.intervals == "ordered"
    videos = [
        Video(
            Timeline.of(events.get(name, ()), said, in_order),
            [Timeline.of(file[name], true, in_order) if file.get(name) else None for file in annotated],
        )
        for name in names
    ]
    is_predicted = [name in events for name in names]
    counts = np.array(is_predicted) | (conventions.missing == "zero")
    statistics = _measure(videos, counts, conventions, protocol)
    marks = [OWN_EVENTS] if fairness.has_own_events(aligned, annotated) else []
    contents = [sorted([(e.start, e.end, e.sentence) for e in each] for each in file.values()) for file in annotated]
    fingerprint = fingerprints.of_value(sorted(contents))[:8]
    signed = signature(protocol, references, "task:dense", *conventions.fields, *marks, fingerprint=fingerprint)
    sentences = {name: [e.sentence for e in sorted(each, key=lambda e: e.start)] for name, each in events.items()}
    chosen = {name: statistics[name] for name in metrics}
    return Evaluation(names, is_predicted, chosen, metrics, signed, sentences, references)


def _events_of(predictions: Predictions, conventions: Conventions) -> dict[str, list[Event]]:
    events = {}
    for name, each in predictions.videos.items():
        events[name] = [Event(*said.span, said.text) for said in each if said.span]
        if len(events[name]) < len(each):
            raise InputError(f"{predictions.path}, video {name}: the dense task needs a 'timestamp' for each sentence.")
    backwards = sum(event.end < event.start for each in events.values() for event in each)
    if backwards and conventions.intervals == "given":
        logger.warning(
            "%s: %d events end before they start, and match nothing. --convention intervals=ordered swaps their ends.",
            *(predictions.path, backwards),
        )
    if crowded := sum(len(each) > conventions.limit for each in events.values()):
        logger.warning(
            "%s: %d videos have over %d events. Only SODA_c counts the later ones.",
            *(predictions.path, crowded, conventions.limit),
        )
    return events


def _measure(videos: list[Video], counts: np.ndarray, conventions: Conventions, protocol: str) -> Statistics:
    unmatched = garbage(conventions.garbage, PROTOCOLS[protocol].reference)
    batch_of = np.cumsum([len(video.said.texts) for video in videos]) // _EVENTS_AT_ONCE
    batches = [[videos[row] for row in np.flatnonzero(batch_of == batch)] for batch in np.unique(batch_of)]
    captions = [caption_scores(batch, conventions, unmatched) for batch in batches]
    scores = {name: np.concatenate([each[name] for each in captions]).mean(1) for name in captions[0]}

    precision, recall = np.stack([event_scores(video, conventions) for video in videos], axis=1)
    scores |= {"precision": precision.mean(1), "recall": recall.mean(1)}
    scores["F1"] = {
        "overall": np.column_stack([scores["precision"], scores["recall"]]),
        "threshold": np.hstack([precision, recall]),
        "video": _f1(precision, recall).mean(1),
    }[conventions.f1]
    statistics = {
        name: np.column_stack([values, np.ones(len(videos))]) * counts[:, None] for name, values in scores.items()
    }
    stories = [soda(batch, conventions.soda, conventions.soda_missing == "skip") for batch in batches]
    return statistics | {"SODA_c": np.concatenate(stories) * counts[:, None]}


def _mean(totals: np.ndarray) -> np.ndarray:
    return totals[..., 0] / np.maximum(totals[..., 1], 1)


def _f1(precision: np.ndarray, recall: np.ndarray) -> np.ndarray:
    return 2 * precision * recall / np.where(precision + recall > 0, precision + recall, 1)


def _f1_of_means(totals: np.ndarray) -> np.ndarray:
    """Of rows of some precisions, as many recalls, and a 1."""
    return _f1(*np.split(totals[..., :-1] / np.maximum(totals[..., -1:], 1), 2, axis=-1)).mean(-1)
