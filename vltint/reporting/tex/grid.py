"""A table's cells as LaTeX, with their widths, before it is known where they fit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from string import ascii_lowercase

from vltint.config.names import Spread
from vltint.reporting.escapes import escape_latex
from vltint.reporting.table import Cell, Column, Row, Table
from vltint.reporting.tex.widths import BOLD, FIGURES, Piece, piece, width_of

_NOTHING = Piece("")
_TICK = Piece(r"\checkmark", (width_of("✓"),))
_ARROWS = {"higher": Piece(r"$\uparrow$", (0.53,)), "lower": Piece(r"$\downarrow$", (0.53,)), None: _NOTHING}
_RANKS = {"best": r"\textbf{{{}}}", "second": r"\underline{{{}}}", None: "{}"}
_CITATION, _AUTHORS = 2.0, 8.0  # ems: of " [12]", and what "(Lei et al. 2020)" adds


def key(text: str) -> str:
    """A label or a citation's key, in which LaTeX has no escapes."""
    return re.sub(r"[\\{}%#~^$&]", "", text)


@dataclass(frozen=True)
class Grid:
    """The lead columns say what a row is: its name, and its texts. The columns of figures follow."""

    table: Table
    spread: Spread
    has_letters: bool = False  # beside the names, in place of the rows' notes, which then stand under the table
    longest_word: float = float("inf")

    @cached_property
    def letters(self) -> dict[str, str]:
        notes = dict.fromkeys(note for row in self.table.rows for note in self.table.notes_on(row))
        is_lettered = self.has_letters or self.hides_names
        return {note: ascii_lowercase[n % 26] * (n // 26 + 1) for n, note in enumerate(notes) if is_lettered}

    @cached_property
    def hides_names(self) -> bool:
        """Only where the texts tell the rows apart. A row with no texts has its name in their place."""
        texts = [tuple(row.texts.items()) for row in self.table.rows if row.texts]
        return not self.table.shows_names and 0 < len(texts) == len(set(texts)) and self.longest_word == float("inf")

    def _marks(self, row: Row) -> Piece:
        letters = ",".join(sorted(self.letters[note] for note in self.table.notes_on(row) if self.letters))
        raised = (r"\ddagger" if row.is_doubtful else "") + (rf"\mathrm{{{letters}}}" if letters else "")
        return (
            Piece(f"$^{{{raised}}}$", (0.85 * width_of("‡" * row.is_doubtful + letters) + 0.1,)) if raised else _NOTHING
        )

    def name(self, row: Row) -> Piece:
        name, notes = piece(row.title or row.name, self.longest_word), self.table.notes_on(row)
        if row.cite:
            name = name.then(Piece(rf" \cite{{{key(row.cite)}}}", (0, _CITATION * (row.cite.count(",") + 1)), _AUTHORS))
        name = name.then(self._marks(row))
        if notes and not self.letters:
            name = name.then(Piece(" ", (0, 0))).then(piece(f"({'; '.join(notes)})", self.longest_word))
        return name

    def is_spanned(self, row: Row) -> bool:
        return self.hides_names and not row.texts

    @cached_property
    def lead(self) -> list[list[Piece]]:
        """Each column's heading, and then its piece of each row."""
        rows = self.table.rows
        texts = [
            [piece(name, self.longest_word), *(self._text(row.texts.get(name, "")) for row in rows)]
            for name in self.table.text_columns
        ]
        if not self.hides_names:
            return [[piece(self.table.heading, self.longest_word), *map(self.name, rows)], *texts]
        marks = [_NOTHING, *(self._marks(row) if row.texts else _NOTHING for row in rows)]
        return [*texts, *([marks] if any(each.latex for each in marks) else [])]

    def _text(self, value: str | bool) -> Piece:
        return _TICK if value is True else piece(value or "", self.longest_word)

    def heading(self, column: Column) -> tuple[Piece, Piece]:
        """Its name, and under that any unit."""
        name, bracket, unit = column.heading.partition(" (")
        return piece(name).then(_ARROWS[column.better]), piece(bracket + unit)

    def figure(self, row: Row, column: Column) -> tuple[Piece, Piece]:
        """A cell's line, and the line below it."""
        cell = row.cells.get(column.name)
        if cell is None:
            return piece("--")._replace(latex="--").then(self._room_for_spread(column)), _NOTHING
        text, rank = f"{cell.mean:.{column.decimals}f}", self.table.rank(row, column)
        mean = Piece(_RANKS[rank].format(text), (width_of(text) * (BOLD if rank == "best" else FIGURES),))
        raised = (r"\dagger" if cell.is_significant else "") + (r"\S" if cell.is_fixed else "")
        marks, spread = Piece(rf"\rlap{{$^{raised}$}}" if raised else ""), self._spread(cell, column)
        if self.spread == "below":
            return mean.then(marks), spread
        if spread.latex:
            return mean.then(Piece(r"\,", (0.17,))).then(spread).then(marks), _NOTHING
        return mean.then(marks).then(self._room_for_spread(column)), _NOTHING

    def _spread(self, cell: Cell | None, column: Column) -> Piece:
        if cell is None or self.spread == "none":
            return _NOTHING
        deviation = "" if cell.deviation is None else f"±{cell.deviation:.{column.decimals}f}"
        text = cell.interval_text(column.decimals) if cell.interval else deviation
        return Piece(escape_latex(text), (FIGURES * width_of(text),))

    def _room_for_spread(self, column: Column) -> Piece:
        """So that a figure without one lines up with the means."""
        spreads = [each for row in self.table.rows if (each := self._spread(row.cells.get(column.name), column)).latex]
        if self.spread != "beside" or not spreads:
            return _NOTHING
        narrowest = min(spreads, key=lambda each: each.width)
        return Piece(rf"\hphantom{{\,{narrowest.latex}}}", (narrowest.width + 0.17,))

    def is_marked(self, column: Column) -> bool:
        """Whether a mark hangs over its right edge."""
        return any(
            cell.is_significant or cell.is_fixed for row in self.table.rows if (cell := row.cells.get(column.name))
        )

    def figures_width(self, columns: Sequence[Column], gap: float) -> float:
        """With the gap before each column, and room for the last one's marks."""
        total = gap / 2 if columns and self.is_marked(columns[-1]) else 0.0
        for group, members in groupby(columns, lambda column: column.group):
            total += max(sum(self._widths[column] + gap for column in members), piece(group).width + gap)
        return total

    @cached_property
    def _widths(self) -> dict[Column, float]:
        return {
            column: max(
                each.width
                for pair in (self.heading(column), *(self.figure(row, column) for row in self.table.rows))
                for each in pair
            )
            for column in self.table.columns
        }
