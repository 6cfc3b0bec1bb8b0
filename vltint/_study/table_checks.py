"""Rows and splits that params.yaml names in its tables, and that the study lacks."""

from collections.abc import Collection, Iterable
from typing import Any

from vltint._base.errors import InputError, suggest
from vltint._study.study import Study
from vltint.config.tables import TableSettings, spellings


def check_tables(study: Study, params: dict[str, Any], built_in: dict[str, Any], file: str) -> None:
    def require(names: Iterable[str | None], known: Collection[str], setting: str, what: str) -> None:
        for name in names:
            if name is not None and name not in known:
                raise InputError(f"{file}: {setting}: the study has no {what} '{name}'. {suggest(name, known)}")

    rows = {*(name for name, row in study.rows.items() if row.is_listed), *study.sweeps}
    published = (row for dataset in study.datasets.values() for each in dataset.published for row in each.rows)
    possible = {*rows, *built_in["names"], *published}
    splits = {spelling for split in study.scored_splits for spelling in spellings(*split)}
    require(study.names, possible, "names", "row")
    for name, table in study.tables.items():
        if name in (params.get("tables") or {}):
            _check_protocol(study, table, f"{file}: tables.{name}")
            if name in ("all", "cost", "diagnosis", "sweep") or "." in name:
                raise InputError(f"{file}: tables: the name '{name}' is taken, or has a full stop. Choose another.")
            require(table.row_names, possible if table.optional else rows, f"tables.{name}.rows", "row")
            require(table.controls, possible, f"tables.{name}.controls", "row")
            require([table.against], rows, f"tables.{name}.against", "row")
            require(table.splits, splits, f"tables.{name}.splits", "scored split")
            for row in () if table.optional else table.row_names:
                if not any(table.shows(*place) for place in study.rows[next(iter(study.sweeps.get(row, [row])))].seeds):
                    raise InputError(f"{file}: tables.{name}: the row '{row}' is scored on none of its splits.")


def _check_protocol(study: Study, table: TableSettings, where: str) -> None:
    shown = [name for name, each in study.datasets.items() if any(table.shows(name, split) for split in each.evaluated)]
    for name in (name for name in shown if table.protocol not in (None, *study.datasets[name].protocols)):
        raise InputError(
            f"{where}: {name} is not scored under '{table.protocol}'. Add it to datasets.{name}.protocols."
        )
    if shown and "dataset" not in table.per and not study.protocols_of(shown):
        raise InputError(f"{where}: its data sets have no protocol in common. Add one to their 'protocols'.")
