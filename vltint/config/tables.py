"""Settings of the tables, and of the names that they print."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, field_validator, model_validator

from vltint.config.base import Name, OneOrMore, Settings, is_off
from vltint.config.metrics import MetricName
from vltint.config.names import Protocol

Axis = Literal["dataset", "split", "protocol"]


def _latex_key(key: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9:./_+-]+(, ?[A-Za-z0-9:./_+-]+)*", key):
        raise ValueError(f"'{key}' is a key in LaTeX, so use letters, digits and : . / _ + -")
    return key


LatexKey = Annotated[str, AfterValidator(_latex_key)]


class Printed(Settings):
    short_form = "name"
    name: str | None = None
    cite: LatexKey | None = None


class Entry(Settings):
    """A line of `rows`: one row, or a group of them under a heading."""

    short_form = "row"
    row: str | None = None
    name: str | None = None
    cite: LatexKey | None = None
    group: str | None = None
    rows: Annotated[tuple["Entry", ...], OneOrMore] = ()

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        is_row = self.row is not None and self.group is None and not self.rows
        is_group = self.rows and not (self.row or self.name or self.cite) and all(entry.row for entry in self.rows)
        if not (is_row or is_group):
            raise ValueError("write a row as NAME or {row: NAME, name: ...}, and a group as {group: ..., rows: [...]}")
        return self


class TableSettings(Settings):
    title: str | None = None
    caption: str | None = None
    notes: bool = True
    label: LatexKey | None = None
    rows: Annotated[tuple[Entry, ...], OneOrMore] = ()
    others: bool = False
    controls: Annotated[tuple[str, ...], OneOrMore] = ()
    published: bool = False
    optional: bool = False
    against: str | None = None
    splits: Annotated[tuple[str, ...], OneOrMore] = ()
    metrics: Annotated[tuple[MetricName, ...], OneOrMore] = ()  # by default all of the study's
    protocol: Protocol | None = None
    per: Annotated[tuple[Axis, ...], OneOrMore] = ()

    @model_validator(mode="after")
    def _check_layout(self) -> Self:
        if not (self.rows or self.others):
            raise ValueError("a table needs 'rows'")
        for name, values in (("rows", self.row_names), ("metrics", self.metrics), ("splits", self.splits)):
            for twice in (value for value in values if values.count(value) > 1):
                raise ValueError(f"'{twice}' stands twice in '{name}'")
        if "split" in self.per and "dataset" not in self.per:
            raise ValueError("a table per split is one per data set too. Write 'per: [dataset, split]'")
        return self

    @property
    def row_names(self) -> list[str]:
        return [str(entry.row) for line in self.rows for entry in line.rows or [line]]

    def shows(self, dataset: str, split: str) -> bool:
        return not self.splits or any(name in self.splits for name in spellings(dataset, split))

    def place_of(self, dataset: str, split: str) -> int:
        """Where a split stands among the columns: in the order of `splits`."""
        listed = [self.splits.index(name) for name in spellings(dataset, split) if name in self.splits]
        return 0 if "dataset" in self.per else min(listed, default=0)


class Declarations(Settings):
    names: dict[str, Printed] = {}
    tables: dict[Name, TableSettings] = {}

    @field_validator("tables", mode="before")
    @classmethod
    def _without_those_turned_off(cls, given: Any) -> Any:
        return {k: v for k, v in given.items() if not is_off(v)} if isinstance(given, dict) else given


def spellings(dataset: str, split: str) -> tuple[str, ...]:
    """The ways in which a list of `splits` can name a split."""
    return f"{dataset}/{split}", split, dataset
