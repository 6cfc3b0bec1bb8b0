"""A table, apart from any format."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal, Self

from vltint.config.names import Section, Spread, Width
from vltint.metrics.significance import SIGNIFICANCE

Rank = Literal["best", "second"]
PUBLISHED = "published"


class Verbatim(str):
    """Plain text that has its own spelling in LaTeX."""

    latex: str

    @classmethod
    def of(cls, text: str, latex: str) -> Self:
        verbatim = cls(text)
        verbatim.latex = latex
        return verbatim


@dataclass(frozen=True)
class Look:
    """How a table is set. The widths are the paper's, in inches."""

    width: Width = "auto"
    deviations: Spread = "auto"
    column: float = 3.25
    page: float = 6.875


@dataclass(frozen=True)
class Cell:
    """One figure of a table."""

    mean: float
    deviation: float | None = None  # over seeds, where there are several
    p: float | None = None  # against the lead variant
    interval: tuple[float, float] | None = None  # 95%, over videos
    is_fixed: bool = False  # by a setting, so that it is marked, and neither ranked nor tested
    league: str = ""  # why it does not compare with the table's usual figures, such as another protocol

    @property
    def is_significant(self) -> bool:
        return self.p is not None and self.p < SIGNIFICANCE

    def interval_text(self, decimals: int) -> str:
        """Returns the interval in brackets, with one decimal fewer than the figure."""
        return f"({', '.join(f'{end:.{max(decimals - 1, 0)}f}' for end in self.interval or ())})"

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
    """A row's cells, by column name. Rules part the groups, or else the kinds."""

    name: str
    cells: dict[str, Cell | None]
    kind: Section = "ours"
    note: str = ""  # shown after the name, with "; " between several
    details: dict[str, object] = field(default_factory=dict)  # more columns, for the CSV
    title: str = ""  # printed in place of the name
    cite: str = ""  # a BibTeX key
    group: str | None = None  # a heading over neighbouring rows, which may be empty
    is_doubtful: bool = False  # marked with ‡, which the caption explains
    texts: dict[str, str | bool] = field(default_factory=dict)  # by the table's `text_columns`; True is a tick


@dataclass(frozen=True)
class Table:
    """A table in no format yet. `caption` follows its title. Its LaTeX label is `label`, or `tab:` and its name."""

    name: str
    title: str
    caption: str
    columns: list[Column]
    rows: list[Row]
    label: str = ""
    foot: Sequence[str] = ()  # sentences that must stay with the figures
    notes: Sequence[str] = ()  # sentences for the paper's set-up section
    heading: str = "Model"
    text_columns: Sequence[str] = ()
    shows_names: bool = True
    look: Look = Look()

    def rank(self, row: Row, column: Column) -> Rank | None:
        """Returns whether the cell is the best or second best of all that compare, by the figures as printed."""
        rivals, cell = self._rivals(column), row.cells.get(column.name)
        order = sorted({round(each.mean, column.decimals) for each in rivals}, reverse=column.better == "higher")
        if column.better is None or len(order) < 2 or cell is None or cell not in rivals:
            return None
        place = order.index(round(cell.mean, column.decimals))
        return "best" if place == 0 else "second" if place == 1 and len(rivals) > 2 else None

    def _rivals(self, column: Column) -> list[Cell]:
        """The usual figures or, where there are none, those of the first row's league."""
        cells = [cell for row in self.rows if (cell := row.cells.get(column.name)) and not cell.is_fixed]
        league = min((cell.league for cell in cells), key=bool, default="")
        return [cell for cell in cells if cell.league == league]

    def notes_on(self, row: Row) -> list[str]:
        """Returns what stands beside the row's name."""
        is_left_out = any(
            cell.league and cell not in self._rivals(column) and any(self.rank(each, column) for each in self.rows)
            for column in self.columns
            if (cell := row.cells.get(column.name))
        )
        return [*filter(None, row.note.split("; ")), *(["not ranked"] if is_left_out else [])]

    @property
    def sections(self) -> list[tuple[str, list[Row]]]:
        """The rows between two rules, with their heading."""
        parted = groupby(self.rows, lambda row: (row.group, row.kind if row.group is None else None))
        return [(group or "", list(rows)) for (group, _), rows in parted]

    @property
    def full_stop(self) -> str:
        """What makes a sentence of the title."""
        return "" if self.title.endswith((".", "?", "!")) else "."

    @property
    def paragraph(self) -> str:
        """All that the caption leaves out."""
        return " ".join([*(sentence for sentence in self.foot if sentence not in self.notes), *self.notes])
