"""Settings of the tables, and of the names that they print."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StrictBool, field_validator, model_validator

from vltint.config.base import Name, OneOrMore, Settings, is_off
from vltint.config.metrics import MetricName
from vltint.config.names import Protocol, Spread, Width
from vltint.config.text import Citation, LatexKey, Text

Axis = Literal["dataset", "split", "protocol"]
Decimals = Annotated[int, Field(ge=0, le=6)]
Scores = dict[MetricName, float | None]
UNKNOWN = "unknown"  # as the protocol of a paper that states none


def _spread(given: Any) -> Any:
    return "none" if is_off(given) else "auto" if given is True else given


Deviations = Annotated[Spread, BeforeValidator(_spread)]


class Layout(Settings):
    """The paper's page, in inches, and what every table does unless it says otherwise."""

    column: float = Field(default=3.25, ge=2, le=20)
    page: float = Field(default=6.875, ge=2, le=20)
    width: Width = "auto"
    decimals: Decimals = 2
    deviations: Deviations = "auto"


class Printed(Settings):
    short_form = "name"
    name: Text | None = None
    cite: Citation | None = None

    @model_validator(mode="before")
    @classmethod
    def _latex_for_its_name(cls, given: Any) -> Any:
        if not (isinstance(given, dict) and "latex" in given):
            return given
        name = {key: given[key] for key in ("latex", "text") if key in given}
        return {key: value for key, value in given.items() if key not in name} | {"name": name}


class Entry(Settings):
    """A line of `rows`: a measured row, a published one, or a group of them under a heading."""

    short_form = "row"
    row: str | None = None
    published: str | None = None
    name: Text | None = None
    cite: Citation | None = None
    # Of a published row that is typed in. Its scores are by split, where "" stands for the table's only one.
    source: str | None = None
    protocol: Literal[Protocol, "unknown"] | None = None
    reads: str = ""
    scores: dict[str, Scores] = {}
    group: Text | None = None
    rows: Annotated[tuple["Entry", ...], OneOrMore] = ()

    @field_validator("scores", mode="before")
    @classmethod
    def _by_split(cls, given: Any) -> Any:
        is_flat = isinstance(given, dict) and not all(isinstance(each, dict) for each in given.values())
        return {"": given} if is_flat else given

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        is_row = (self.row is None) != (self.published is None) and self.group is None and not self.rows
        is_group = self.rows and not (self.key or self.name or self.cite) and all(entry.key for entry in self.rows)
        if not (is_row or is_group):
            raise ValueError(
                "write a row as NAME, {row: NAME, name: ...} or {published: NAME}, "
                "and a group as {group: ..., rows: [...]}"
            )
        typed = (self.source, self.protocol, self.scores)
        if (any(typed) or self.reads) and not (all(typed) and self.published):
            raise ValueError(
                "type in another paper's scores as {published: NAME, source: ..., protocol: ..., scores: {...}}. "
                f"If you cannot tell its protocol, write '{UNKNOWN}'"
            )
        return self

    @property
    def key(self) -> str:
        return self.row or self.published or ""


class TextColumn(Settings):
    """A column before the scores. `values` gives some rows' by hand, and wins over `setting`."""

    name: Text
    values: dict[str, StrictBool | Text | None] = {}  # true is a tick
    setting: str | None = None  # of each row's variant, such as model.layers
    tick: Annotated[tuple[StrictBool | str, ...], OneOrMore] = ()  # its values that get one. true: any but 0 or none

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if not (self.setting or (self.values and not self.tick)):
            raise ValueError("a column needs 'values' by row, or a 'setting', which 'tick' needs too")
        return self


class TableSettings(Settings):
    title: Text | None = None
    caption: Text | None = None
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
    heading: Text = "Model"  # over the rows' names
    names: bool = True  # false leaves them out of the LaTeX, where the columns tell the rows apart
    columns: Annotated[tuple[TextColumn, ...], OneOrMore] = ()
    width: Width | None = None
    decimals: Decimals | None = None
    deviations: Deviations | None = None

    @model_validator(mode="after")
    def _check_layout(self) -> Self:
        if not (self.rows or self.others):
            raise ValueError("a table needs 'rows'")
        published, columns = [each.key for each in self.quoted], [str(each.name) for each in self.columns]
        listed = ("rows", self.row_names), ("rows", published), ("metrics", self.metrics), ("splits", self.splits)
        for name, values in (*listed, ("columns", columns)):
            for twice in (value for value in values if values.count(value) > 1):
                raise ValueError(f"'{twice}' stands twice in '{name}'")
        if "split" in self.per and "dataset" not in self.per:
            raise ValueError("a table per split is one per data set too. Write 'per: [dataset, split]'")
        return self

    @property
    def row_names(self) -> list[str]:
        """Of the measured rows."""
        return [entry.row for line in self.rows for entry in line.rows or [line] if entry.row]

    @property
    def quoted(self) -> list[Entry]:
        """The published rows that it names."""
        return [entry for line in self.rows for entry in line.rows or [line] if entry.published]

    def shows(self, dataset: str, split: str) -> bool:
        return not self.splits or any(name in self.splits for name in spellings(dataset, split))

    def place_of(self, dataset: str, split: str) -> int:
        """Where a split stands among the columns: in the order of `splits`."""
        listed = [self.splits.index(name) for name in spellings(dataset, split) if name in self.splits]
        return 0 if "dataset" in self.per else min(listed, default=0)


class Declarations(Settings):
    names: dict[str, Printed] = {}
    tables: dict[Name, TableSettings] = {}
    layout: Layout = Layout()

    @field_validator("tables", mode="before")
    @classmethod
    def _without_those_turned_off(cls, given: Any) -> Any:
        return {k: v for k, v in given.items() if not is_off(v)} if isinstance(given, dict) else given


def spellings(dataset: str, split: str) -> tuple[str, ...]:
    """The ways in which a list of `splits` can name a split."""
    return f"{dataset}/{split}", split, dataset
