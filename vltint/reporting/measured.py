"""Scores ready for a table, whether they come from a study's files or from MLflow."""

from collections.abc import Callable
from dataclasses import dataclass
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
