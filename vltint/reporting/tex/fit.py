"""Chooses how a table is set so that it fits: the most readable way that does, and in one column if it can."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from vltint._base.errors import InputError
from vltint.config.names import Spread
from vltint.reporting.table import Column, Table
from vltint.reporting.tex.grid import Grid
from vltint.reporting.tex.widths import Piece

_POINTS_PER_INCH = 72.27
# The em of each size in a 10 pt document. A little is added, for styles whose \footnotesize is Times at 9 pt.
_SMALL, _SMALLER = (r"\small", 9.35), (r"\footnotesize", 8.65)
# Between two columns, in ems. A † needs the wider of the narrow ones.
_GAPS, _NARROWEST_GAP = (1.3, 1.1, 0.9, 0.7, 0.55), 0.45
_MOST_LINES_A_ROW = 4 / 3  # on average, where names are wrapped by choice
_LONGEST_WORD, _NARROWEST_PARAGRAPH = 9.0, 5.5  # ems, where names must be wrapped


class Fit(NamedTuple):
    grid: Grid
    is_wide: bool
    size: str
    room: float  # in ems, as are the next
    gap: float
    wrapped: list[float | None]  # the width of each lead column that is set as a paragraph
    parts: list[Sequence[Column]]  # several, one under another, where no line holds all the columns

    def length(self, ems: float) -> str:
        """In points, so that it does not grow in a style with larger type."""
        return f"{ems * dict([_SMALL, _SMALLER])[self.size]:.1f}pt"

    def width(self, columns: Sequence[Column]) -> float:
        return _lead_width(self.grid, self.wrapped, self.gap) + self.grid.figures_width(columns, self.gap)


def fit(table: Table) -> Fit:
    look = table.look
    widths = {"auto": [False, True], "column": [False], "page": [True]}[look.width]
    has_intervals = any(cell and cell.interval for row in table.rows for cell in row.cells.values())
    usual: list[Spread] = ["below"] if has_intervals else ["beside", "below"]
    spreads = usual if look.deviations == "auto" else [look.deviations]
    for is_wide, spread in product(widths, spreads):
        for found in _readable(table, is_wide, spread):
            return found
    return _forced(Grid(table, spreads[-1], True, _LONGEST_WORD), widths[-1])


def _room(table: Table, is_wide: bool, em: float) -> float:
    return (table.look.page if is_wide else table.look.column) * _POINTS_PER_INCH / em


def _readable(table: Table, is_wide: bool, spread: Spread) -> Iterator[Fit]:
    plain, lettered = Grid(table, spread), Grid(table, spread, has_letters=True)
    gaps = [*_GAPS, *([] if any(map(plain.is_marked, table.columns)) else [_NARROWEST_GAP])]
    roomy, tight = gaps[:3], gaps[3:]
    for some, grid, (size, em) in product((roomy, tight), (plain, lettered), (_SMALL, _SMALLER)):
        room = _room(table, is_wide, em)
        for gap in some if size != _SMALL[0] or some is roomy else ():
            spare = room - grid.figures_width(table.columns, gap) - _lead_width(grid, [None] * len(grid.lead), gap)
            # A citation may print its authors. Room for those comes before wide gaps.
            slack = max(each.slack for column in grid.lead for each in column)
            if spare >= (0 if grid is lettered and some is tight else slack):
                yield Fit(grid, is_wide, size, room, gap, _with_slack(grid, spare), [table.columns])
    if spread != "below" and not lettered.hides_names:
        room, names = _room(table, is_wide, _SMALLER[1]), lettered.lead[0]
        wrapped = _shared(lettered, room - lettered.figures_width(table.columns, gaps[-1]), gaps[-1])
        if wrapped and sum(name.lines(wrapped[0] or room) for name in names) <= _MOST_LINES_A_ROW * len(names):
            yield Fit(lettered, is_wide, _SMALLER[0], room, gaps[-1], wrapped, [table.columns])


def _lead_width(grid: Grid, wrapped: Sequence[float | None], gap: float) -> float:
    columns = sum(width or max(each.width for each in column) for width, column in zip(wrapped, grid.lead, strict=True))
    spanning = (name.width + name.slack for name in map(grid.name, filter(grid.is_spanned, grid.table.rows)))
    return max([columns + gap * (len(grid.lead) - 1), *spanning])


def _with_slack(grid: Grid, spare: float) -> list[float | None]:
    """A column whose width is unsure is a paragraph, so that it wraps and never pushes the others out."""
    unsure = [any(each.slack for each in column) for column in grid.lead]
    return [
        min(max(p.width + p.slack for p in column), max(p.width for p in column) + spare / sum(unsure))
        if is_unsure
        else None
        for column, is_unsure in zip(grid.lead, unsure, strict=True)
    ]


def _narrowest(text: Piece) -> float:
    """A citation may print an author's name, which cannot be broken."""
    return max(*text.words, min(text.width, _NARROWEST_PARAGRAPH), _NARROWEST_PARAGRAPH * bool(text.slack))


def _shared(grid: Grid, room: float, gap: float) -> list[float | None] | None:
    """Each lead column gets its longest word, and a share of the rest by its need. None if the words do not fit."""
    least = [max(_narrowest(each) for each in column) for column in grid.lead]
    needs = [
        max(each.width + each.slack for each in column) - low for column, low in zip(grid.lead, least, strict=True)
    ]
    if (spare := room - gap * (len(least) - 1) - sum(least)) < 0:
        return None
    return [low + need * min(spare / (sum(needs) or 1), 1) or None for low, need in zip(least, needs, strict=True)]


def _forced(grid: Grid, is_wide: bool) -> Fit:
    """Names wrap as far as it takes, and the columns are dealt out over as many parts as it takes."""
    table, gap = grid.table, _GAPS[-1]
    room = _room(table, is_wide, _SMALLER[1])
    for count in range(1, len(table.columns) + 1):
        size = -(-len(table.columns) // count)
        parts: list[Sequence[Column]] = [table.columns[n : n + size] for n in range(0, len(table.columns), size)]
        if wrapped := _shared(grid, room - max(grid.figures_width(part, gap) for part in parts), gap):
            return Fit(grid, is_wide, _SMALLER[0], room, gap, wrapped, parts)
    raise InputError(
        f"The table '{table.name}' cannot fit a {'page' if is_wide else 'column'}, even with one metric on a line. "
        "Give it fewer columns of text, or shorter names."
    )
