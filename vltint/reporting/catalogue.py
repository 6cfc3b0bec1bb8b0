"""Which tables a study has, and which rows each can hold. The Snakefile plans from this."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from vltint.config.study import BLIND, SWAPPED, Study
from vltint.config.tables import TableSettings
from vltint.reporting.layout import YOUCOOK2_MODEL, Line, Roster, has_enough_rows, lines_of, shown_elsewhere
from vltint.reporting.results import Scored, scored_files

Split = tuple[str, str]  # with its data set first


class Plan(NamedTuple):
    """One table's files."""

    settings: TableSettings
    splits: list[Split]
    protocol: str


def plans(study: Study) -> dict[str, Plan]:
    """By the name of their files."""
    found = {}
    every = [(name, split) for name, dataset in study.datasets.items() for split in dataset.evaluated]
    for key, table in study.tables.items():
        depth = sum(axis in table.per for axis in ("dataset", "split"))
        for place, group in groupby(_shown(table, every), lambda split, depth=depth: split[:depth]):  # type: ignore[misc]
            splits = list(group)
            shared = study.protocols_of(dataset for dataset, _ in splits)
            protocols = [table.protocol] if table.protocol else shared if "protocol" in table.per else shared[:1]
            lacks_splits = table.optional and depth == 1 and len(splits) < 2
            rows = roster(study, splits)
            is_empty = not (table.others or set(table.row_names) & {*rows.ranked, *rows.controls, *study.variants})
            if has_enough_rows(table, rows) and not (lacks_splits or is_empty):
                for protocol in protocols:
                    name = ".".join([key, *place, *([protocol] if "protocol" in table.per else [])])
                    found[name] = Plan(table, splits, protocol)
    return found


def _shown(table: TableSettings, splits: list[Split]) -> list[Split]:
    """In the order that the table lists them."""
    return sorted((split for split in splits if table.shows(*split)), key=lambda split: table.place_of(*split))


def roster(study: Study, splits: list[Split]) -> Roster:
    """A variant or system that only shares a control's name is no control."""
    systems = [row for row, files in study.systems.items() if any(s in files.get(d, {}) for d, s in splits)]
    controls = [*control_rows(study), *(row for split in splits for row in study.controls_of(*split))]
    return Roster([row for row in study.variant_rows if row not in controls] + systems, controls, study.lead_row)


def control_rows(study: Study) -> list[str]:
    """Those that a model writes."""
    is_blind = BLIND in study.variants and not study.variants[BLIND].model.streams
    return [*([SWAPPED] if SWAPPED in study.seeded_rows else []), *([BLIND] if is_blind else [])]


def rows_elsewhere(study: Study, splits: list[Split]) -> set[str]:
    tables = {key: table for key, table in study.tables.items() if any(table.shows(*split) for split in splits)}
    return shown_elsewhere(tables, roster(study, splits))


def lines(study: Study, plan: Plan, is_youcook2: bool = True) -> list[Line]:
    elsewhere = rows_elsewhere(study, plan.splits) - ({YOUCOOK2_MODEL} if is_youcook2 else set())
    return lines_of(plan.settings, roster(study, plan.splits), elsewhere)


def files_read(study: Study, plan: Plan) -> list[Scored]:
    """A sweep's row needs every trial, and their validation scores to choose by. A variant needs its swapped row."""
    rows = {*(line.row for line in lines(study, plan)), plan.settings.against}
    rows |= {study.swapped_row(name) for name in study.seeing if {name, study.sweep_of(name)} & rows}
    choosing = {(name, study.datasets[name].validation) for name, _ in plan.splits}
    return [
        scored
        for scored, _ in scored_files(study)
        for is_trial in [study.sweep_of(scored.row) in rows & study.sweeps.keys()]
        if (scored.row in rows or is_trial)
        and (scored.dataset, scored.split) in {*plan.splits, *(choosing if is_trial else ())}
    ]


def sweep_tables(study: Study) -> dict[str, tuple[str, str]]:
    """Each one's sweep and data set, by the name of its files."""
    return {f"sweep.{sweep}.{name}": (sweep, name) for sweep in study.sweeps for name in study.datasets}


def table_names(study: Study) -> Iterator[str]:
    yield from (*plans(study), *sweep_tables(study))
    for name, dataset in study.datasets.items():
        yield from [f"diagnosis.{name}"] if dataset.synthetic else []
        yield f"cost.{name}"
