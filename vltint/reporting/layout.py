"""Which rows a declared table shows, and in what order."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from vltint.config.tables import TableSettings

YOUCOOK2_MODEL = "env-lang"  # the paper's model on YouCook2, where it stands in the main table too


class Line(NamedTuple):
    row: str
    name: str | None = None
    cite: str | None = None
    group: str | None = None


class Roster(NamedTuple):
    """The rows that there are."""

    ranked: Sequence[str]  # variants, with a sweep as one, then other systems
    controls: Collection[str]
    lead: str


def has_enough_rows(table: TableSettings, roster: Roster) -> bool:
    return not table.optional or table.others or len(set(table.row_names) & set(roster.ranked)) > 1


def shown_elsewhere(tables: Mapping[str, TableSettings], roster: Roster) -> set[str]:
    """The rows of the ablation tables, which `others` leaves out."""
    ablations = (t for t in tables.values() if t.optional and not t.others and has_enough_rows(t, roster))
    return {row for table in ablations for row in table.row_names} - {roster.lead}


def lines_of(table: TableSettings, roster: Roster, elsewhere: Collection[str]) -> list[Line]:
    """With the declared rows, whether or not the roster has them."""
    lines = []
    for entry in table.rows:
        for each in entry.rows or [entry]:
            # Where the user chose every row, a rule parts only the groups and the controls.
            is_plain = not (table.others or each.row in roster.controls)
            group = (entry.group or "") if entry.rows or is_plain else None
            lines.append(Line(str(each.row), each.name, each.cite, group))
    placed = {*table.row_names, *elsewhere}
    lines += [Line(row) for row in roster.ranked if table.others and row not in placed]
    return lines + [Line(row) for row in table.controls if row in roster.controls and row not in table.row_names]
