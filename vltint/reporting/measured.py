"""Scores ready for a table, whether they come from a study's files or from MLflow."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from vltint.metrics.signature import has_mark
from vltint.metrics.significance import Resampled
from vltint.reporting.table import Kind


@dataclass(frozen=True)
class Facts:
    """What a caption must say of a split."""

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


@dataclass(frozen=True)
class Remarks:
    """What a table must say of a row."""

    kind: Kind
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
    vouched: list[str] = field(default_factory=list)  # as in Facts, of its model, predictions and scores
    versions: dict[str, list[str]] = field(default_factory=dict)  # by step and library, such as train.torch


def over_seeds(seeds: Sequence[Remarks]) -> Remarks:
    """The remarks on a row, from those on each of its seeds."""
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

    remarks: Remarks
    facts: Facts
    runs: list[dict[str, Any]]  # per seed, what `vltint score --json` gives
    statistics: Callable[[], list[Resampled] | None]

    def has_mark(self, mark: str) -> bool:
        return has_mark(self.runs[0]["signature"], mark)


@dataclass(frozen=True)
class Block:
    """A table's columns for one split."""

    dataset: str
    split: str
    results: dict[str, Result]  # by row

    @property
    def facts(self) -> Facts:
        return max(self.results.values(), key=lambda result: result.remarks.is_paired).facts
