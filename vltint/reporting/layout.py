"""Which rows a declared table shows, and in what order."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from vltint.config.shipped import shipped
from vltint.config.tables import Entry, TableSettings
from vltint.config.text import Latex


class Line(NamedTuple):
    row: str
    name: str | Latex | None = None
    cite: str | None = None
    group: str | Latex | None = None
    published: Entry | None = None  # for a row that was not measured here


class Available(NamedTuple):
    """The rows that a table can choose from."""

    ranked: Sequence[str]  # variants, with a sweep as one, then other systems
    controls: Collection[str]
    lead: str


def has_enough_rows(table: TableSettings, available: Available) -> bool:
    return not table.optional or table.others or len({*table.row_names} & {*available.ranked}) + len(table.quoted) > 1


def shown_elsewhere(tables: Mapping[str, TableSettings], available: Available) -> set[str]:
    """The built-in variants that an ablation shows. A table with `others` leaves those out, and never a user's row."""
    ablations = (t for t in tables.values() if t.optional and not t.others and has_enough_rows(t, available))
    return {row for table in ablations for row in table.row_names if row in shipped("variants")} - {available.lead}


def lines_of(table: TableSettings, available: Available, elsewhere: Collection[str]) -> list[Line]:
    """The table's lines. A declared row has one even if it is not available."""
    lines = []
    for entry in table.rows:
        for each in entry.rows or [entry]:
            # Where the user chose every row, a rule parts only the groups and the controls.
            is_plain = not (table.others or each.row in available.controls)
            group = (entry.group or "") if entry.rows or is_plain else None
            lines.append(Line(each.key, each.name, each.cite, group, each if each.published else None))
    placed = {*table.row_names, *elsewhere}
    lines += [Line(row) for row in available.ranked if table.others and row not in placed]
    return lines + [Line(row) for row in table.controls if row in available.controls and row not in table.row_names]
