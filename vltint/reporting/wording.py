"""Sentences under a table that need no study."""

from collections.abc import Mapping, Sequence

from vltint.config.names import EXTRA_METRICS
from vltint.metrics.dense.conventions import Conventions
from vltint.metrics.dense.score import dense_metrics
from vltint.metrics.registry import BUILT_IN
from vltint.metrics.signature import OWN_EVENTS, TOKENISED
from vltint.metrics.significance import FEWEST_VIDEOS

SYNTHETIC = "The data is synthetic: these figures test the code and say nothing about real videos."
OWN_EVENTS_NOTE = "own events"
MARKS = {
    OWN_EVENTS: "The events of {} are not the annotated ones, which is a harder task.",
    TOKENISED: "The text of {} was tokenised, as this protocol expects.",
}
_IN_PERCENT = {*BUILT_IN, *EXTRA_METRICS, *dense_metrics(Conventions.of({}))}


def metrics_note(titles: Mapping[str, str], protocol: str) -> str:
    """`titles` has what each column's name stands for."""
    ours, users = (
        [f"{name}: {title}" for name, title in titles.items() if title and (name in _IN_PERCENT) == is_ours]
        for is_ours in (True, False)
    )
    parts = [*ours, *(["in percent"] if titles.keys() & _IN_PERCENT else []), *users]
    return f"{'; '.join(parts) or 'Scores are'}{',' * bool(parts)} under the {protocol} protocol."


def seeds_note(*counts: int) -> str:
    fewest, most = min(counts), max(counts)
    if most == 1:
        return "One seed."
    return f"Mean ± standard deviation over {f'{fewest} to ' if fewest < most else ''}{most} seeds."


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
