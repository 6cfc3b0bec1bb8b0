"""A table, apart from any format."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from vltint.config.names import Section

Rank = Literal["best", "second"]


@dataclass(frozen=True)
class Cell:
    """One figure of a table."""

    mean: float
    deviation: float | None = None  # over seeds, where there are several
    p: float | None = None  # against the lead variant
    interval: tuple[float, float] | None = None  # 95%, over videos
    is_fixed: bool = False  # by a setting, so that it is marked, and neither ranked nor tested

    @classmethod
    def of(cls, values: Sequence[float | None], p: float | None = None) -> "Cell | None":
        known = [value for value in values if value is not None]
        if not known or len(known) < len(values):
            return None
        return cls(statistics.fmean(known), statistics.stdev(known) if len(known) > 1 else None, p)


@dataclass(frozen=True)
class Column:
    """A column of figures. `better` decides which cells are bold and underlined; with None, none is."""

    name: str
    better: Literal["higher", "lower"] | None = "higher"
    decimals: int = 2
    group: str = ""  # a heading over neighbouring columns, which then show their names without it

    @property
    def heading(self) -> str:
        return self.name.removeprefix(self.group).strip()


@dataclass(frozen=True)
class Row:
    """A row's cells, by column name. Rules part the groups, or else the kinds. Only `ours` and `given` are ranked."""

    name: str
    cells: dict[str, Cell | None]
    kind: Section = "ours"
    note: str = ""  # shown after the name
    details: dict[str, object] = field(default_factory=dict)  # more columns, for the CSV
    title: str = ""  # printed in place of the name
    cite: str = ""  # a BibTeX key
    group: str | None = None  # a heading over neighbouring rows, which may be empty
    is_doubtful: bool = False  # marked with ‡, which the caption explains

    @property
    def is_ranked(self) -> bool:
        return self.kind in ("ours", "given")


@dataclass(frozen=True)
class Table:
    """A table in no format yet. Its LaTeX label is `label`, or else `tab:` and its name."""

    name: str
    title: str
    caption: str
    columns: list[Column]
    rows: list[Row]
    label: str = ""

    def rank(self, row: Row, column: Column) -> Rank | None:
        """Returns whether the cell is the best or second best among the ranked rows, by the figures as printed."""
        scored = (other for other in self.rows if other.is_ranked)
        rivals = [other for other in scored if (cell := other.cells.get(column.name)) and not cell.is_fixed]
        if column.better is None or len(rivals) < 2 or row not in rivals:
            return None
        printed = [round(cell.mean, column.decimals) for other in rivals if (cell := other.cells[column.name])]
        order = sorted(set(printed), reverse=column.better == "higher")
        if len(order) == 1:
            return None
        ranks: dict[int, Rank] = {0: "best", 1: "second"}
        return ranks.get(order.index(printed[rivals.index(row)]))
