"""Rows and splits that params.yaml names in its tables, and that the study lacks."""

from collections.abc import Collection, Iterable
from typing import Any

from vltint._base.errors import InputError, suggest
from vltint._study.study import Study
from vltint.config.shipped import published_scores
from vltint.config.sweeps import dotted
from vltint.config.tables import TableSettings, spellings
from vltint.config.variant import Variant


def check_tables(study: Study, params: dict[str, Any], built_in: dict[str, Any], file: str) -> None:
    def require(names: Iterable[str | None], known: Collection[str], setting: str, what: str) -> None:
        for name in names:
            if name is not None and name not in known:
                raise InputError(f"{file}: {setting}: the study has no {what} '{name}'. {suggest(name, known)}")

    rows = {*(name for name, row in study.rows.items() if row.is_listed), *study.sweeps}
    listed = (*(each.model_dump() for d in study.datasets.values() for each in d.published), *published_scores())
    published = {row for each in listed for row in each["rows"]}
    typed = {entry.key for table in study.tables.values() for entry in table.quoted}
    possible = {*rows, *built_in["names"], *published, *typed}
    splits = {spelling for split in study.scored_splits for spelling in spellings(*split)}
    settings = {name for variant in (Variant(), *study.variants.values()) for name, _ in dotted(variant.model_dump())}
    require(study.names, possible, "names", "row")
    for name, table in study.tables.items():
        if name not in (params.get("tables") or {}):
            continue
        where = f"tables.{name}"
        _check_protocol(study, table, f"{file}: {where}")
        if name in ("all", "cost", "diagnosis", "sweep") or "." in name:
            raise InputError(f"{file}: tables: the name '{name}' is taken, or has a full stop. Choose another.")
        for row in (row for row in table.row_names if row in published - rows and not table.optional):
            raise InputError(
                f"{file}: {where}: the study has no row '{row}'. For published scores, write {{published: {row}}}."
            )
        require(table.row_names, possible if table.optional else rows, f"{where}.rows", "row")
        require(table.controls, possible, f"{where}.controls", "row")
        require([table.against], rows, f"{where}.against", "row")
        require(table.splits, splits, f"{where}.splits", "scored split")
        require((row for column in table.columns for row in column.values), possible, f"{where}.columns", "row")
        require((column.setting for column in table.columns), settings, f"{where}.columns", "setting")
        require((entry.key for entry in table.quoted if not entry.scores), published, f"{where}.rows", "published row")
        for entry in table.quoted:
            require(filter(None, entry.scores), splits, f"{where}, {entry.key}", "scored split")
            require(
                (m for each in entry.scores.values() for m in each),
                study.all_metrics,
                f"{where}, {entry.key}",
                "metric",
            )
            if "" in entry.scores and len(shown := [s for d, s in study.scored_splits if table.shows(d, s)]) > 1:
                raise InputError(
                    f"{file}: {where} shows {len(shown)} splits. Choose one with 'splits', or give the scores of "
                    f"'{entry.key}' by split, as in 'scores: {{{shown[-1]}: {{C: 30.1}}}}'."
                )
        for row in () if table.optional else table.row_names:
            if not any(table.shows(*place) for place in study.rows[next(iter(study.sweeps.get(row, [row])))].seeds):
                raise InputError(f"{file}: {where}: the row '{row}' is scored on none of its splits.")


def _check_protocol(study: Study, table: TableSettings, where: str) -> None:
    shown = [name for name, each in study.datasets.items() if any(table.shows(name, split) for split in each.evaluated)]
    for name in (name for name in shown if table.protocol not in (None, *study.datasets[name].protocols)):
        raise InputError(
            f"{where}: {name} is not scored under '{table.protocol}'. Add it to datasets.{name}.protocols."
        )
    if shown and "dataset" not in table.per and not study.protocols_of(shown):
        raise InputError(f"{where}: its data sets have no protocol in common. Add one to their 'protocols'.")
