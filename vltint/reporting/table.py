"""A table, apart from any format."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["ours", "given", "control", "published"]
Rank = Literal["best", "second"]


@dataclass(frozen=True)
class Cell:
    """One figure."""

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
    """`better` decides which cells are bold and underlined; with None, none is."""

    name: str
    better: Literal["higher", "lower"] | None = "higher"
    decimals: int = 2
    group: str = ""  # a heading over neighbouring columns, which then show their names without it

    @property
    def heading(self) -> str:
        return self.name.removeprefix(self.group).strip()


@dataclass(frozen=True)
class Row:
    """Cells by column name. A rule parts each `group`, or else `kind`. Only `ours` and `given` are ranked."""

    name: str
    cells: dict[str, Cell | None]
    kind: Kind = "ours"
    note: str = ""  # shown after the name
    details: dict[str, object] = field(default_factory=dict)  # more columns, for the CSV
    title: str = ""  # printed in place of the name
    cite: str = ""  # a BibTeX key
    group: str | None = None  # a heading over neighbouring rows, which may be empty
    is_doubtful: bool = False  # marked with ‡, which the caption explains


@dataclass(frozen=True)
class Table:
    """Its LaTeX label is `label`, or else `tab:` and its name."""

    name: str
    title: str
    caption: str
    columns: list[Column]
    rows: list[Row]
    headline: bool = True  # whether the report shows it unfolded
    label: str = ""

    def rank(self, row: Row, column: Column) -> Rank | None:
        """Among the rows that were scored here, and by the figures as printed."""
        scored = (other for other in self.rows if other.kind in ("ours", "given"))
        rivals = [other for other in scored if (cell := other.cells.get(column.name)) and not cell.is_fixed]
        if column.better is None or len(rivals) < 2 or row not in rivals:
            return None
        printed = [round(cell.mean, column.decimals) for other in rivals if (cell := other.cells[column.name])]
        order = sorted(set(printed), reverse=column.better == "higher")
        if len(order) == 1:
            return None
        ranks: dict[int, Rank] = {0: "best", 1: "second"}
        return ranks.get(order.index(printed[rivals.index(row)]))
