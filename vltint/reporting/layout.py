"""Which rows a declared table shows, and in what order."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from vltint.config.tables import TableSettings


class Line(NamedTuple):
    row: str
    name: str | None = None
    cite: str | None = None
    group: str | None = None


class Available(NamedTuple):
    """The rows that a table can choose from."""

    ranked: Sequence[str]  # variants, with a sweep as one, then other systems
    controls: Collection[str]
    lead: str


def has_enough_rows(table: TableSettings, available: Available) -> bool:
    return not table.optional or table.others or len(set(table.row_names) & set(available.ranked)) > 1


def shown_elsewhere(tables: Mapping[str, TableSettings], available: Available) -> set[str]:
    """The rows of the ablation tables. A table with `others` leaves them to those."""
    ablations = (t for t in tables.values() if t.optional and not t.others and has_enough_rows(t, available))
    return {row for table in ablations for row in table.row_names} - {available.lead}


def lines_of(table: TableSettings, available: Available, elsewhere: Collection[str]) -> list[Line]:
    """The table's lines. A declared row has one even if it is not available."""
    lines = []
    for entry in table.rows:
        for each in entry.rows or [entry]:
            # Where the user chose every row, a rule parts only the groups and the controls.
            is_plain = not (table.others or each.row in available.controls)
            group = (entry.group or "") if entry.rows or is_plain else None
            lines.append(Line(str(each.row), each.name, each.cite, group))
    placed = {*table.row_names, *elsewhere}
    lines += [Line(row) for row in available.ranked if table.others and row not in placed]
    return lines + [Line(row) for row in table.controls if row in available.controls and row not in table.row_names]
