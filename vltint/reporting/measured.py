"""Scores ready for a table, whether they come from a study's files or from MLflow."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from vltint.config.names import Section
from vltint.metrics.registry import BUILT_IN
from vltint.metrics.signature import has_mark
from vltint.metrics.significance import Resampled
from vltint.reporting.table import Cell


class MetricNotes(NamedTuple):
    """What a table must know of a metric. It is stored with the scores, so that no table runs the metric's code."""

    title: str
    higher_is_better: bool


def metric_notes(users: Mapping[str, Mapping[str, Any]]) -> dict[str, MetricNotes]:
    ours = {name: MetricNotes(metric.title, metric.higher_is_better) for name, metric in BUILT_IN.items()}
    return ours | {name: MetricNotes(**fields) for name, fields in users.items()}


@dataclass(frozen=True)
class SplitNotes:
    """What a table must say of a split."""

    title: str  # of its data set
    is_synthetic: bool
    features: str
    usable: int
    videos: int
    trained_on: int
    training_videos: int
    skips_missing: bool
    is_validation: bool
    references: str  # their fingerprint
    also_scored: int = 0  # training videos that were left out, since a scored split has them
    vouched: list[str] = field(default_factory=list)  # who or what kept data or features that no hash explains
    metrics: dict[str, dict[str, Any]] = field(default_factory=dict)  # the fields of each of the user's MetricNotes
    published: list[dict[str, Any]] = field(default_factory=list)  # those of the user's file of the data set
    main_rows: dict[str, str] = field(default_factory=dict)
    held_out: int = 0  # more training videos, which picked the epoch
    silent: dict[str, int] = field(default_factory=dict)  # by stream, the videos that have no words in it


@dataclass(frozen=True)
class RowNotes:
    """What a table must say of a row."""

    kind: Section
    title: str
    cite: str = ""
    note: str = ""  # after its name
    decoding: str | None = None  # None for a row that no model wrote
    explanation: str = ""  # the rest of a sentence that begins with its name
    is_paired: bool = True  # whether it has the others' references
    is_chosen: bool = False  # by a sweep, on the validation split
    blocks_ngrams: bool = False  # so that decoding, and not the model, sets its R@4
    swapped_cider: float | None = None  # of its first seed, with each video's features swapped for another's
    beats_swapped: bool | None = None
    vouched: list[str] = field(default_factory=list)  # as in SplitNotes, of its model, predictions and scores
    versions: dict[str, list[str]] = field(default_factory=dict)  # by step and library, such as train.torch
    shared_note: str = ""  # a sentence with {} for the titles of all the rows that have it
    reads_features: bool = True
    reads: str = ""  # such as "video, speech"
    rewards: list[str] = field(default_factory=list)  # the metrics that it was trained on
    latex: str = ""  # its title, where that was given as LaTeX

    @property
    def is_trained(self) -> bool:
        return self.decoding is not None

    @property
    def is_ranked(self) -> bool:
        return self.kind != "control"


def over_seeds(seeds: Sequence[RowNotes]) -> RowNotes:
    """Joins the notes on each of a row's seeds."""
    tested = next((each for each in seeds if each.beats_swapped is not None), seeds[-1])
    names = sorted({name for each in seeds for name in each.versions})
    return replace(
        tested,
        vouched=sorted({who for each in seeds for who in each.vouched}),
        versions={name: sorted({v for each in seeds for v in each.versions.get(name, ())}) for name in names},
    )


@dataclass(frozen=True)
class Result:
    """A row on one split, under one protocol."""

    notes: RowNotes
    split_notes: SplitNotes
    runs: list[dict[str, Any]]  # per seed, what `vltint score --json` gives
    statistics: Callable[[], list[Resampled] | None]
    settings: Mapping[str, str] = field(default_factory=dict)  # of its variant, by dotted name

    def cell(self, metric: str, p: float | None = None) -> Cell | None:
        return Cell.of([run.get(metric) for run in self.runs], p)

    def has_mark(self, mark: str) -> bool:
        return has_mark(self.runs[0]["signature"], mark)


@dataclass(frozen=True)
class Block:
    """A table's columns for one split."""

    dataset: str
    split: str
    results: dict[str, Result]  # by row

    @property
    def split_notes(self) -> SplitNotes:
        return max(self.results.values(), key=lambda result: result.notes.is_paired).split_notes
