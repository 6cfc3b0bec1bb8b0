"""Which tables a study has, and which rows each can hold. The Snakefile plans from this."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from vltint._study.study import Study
from vltint.config.study import Split
from vltint.config.tables import Entry, TableSettings, spellings
from vltint.reporting.layout import Available, Line, has_enough_rows, lines_of, shown_elsewhere
from vltint.reporting.results import Scored, scored_runs


class Plan(NamedTuple):
    """One table's files."""

    settings: TableSettings
    splits: list[Split]
    protocol: str


def plans(study: Study) -> dict[str, Plan]:
    """The score tables, by the name of their files."""
    found = {}
    for key, table in study.tables.items():
        depth = sum(axis in table.per for axis in ("dataset", "split"))
        shown = sorted((each for each in study.scored_splits if table.shows(*each)), key=lambda s: table.place_of(*s))
        for place, group in groupby(shown, lambda split, depth=depth: split[:depth]):  # type: ignore[misc]
            splits = list(group)
            shared = study.protocols_of(dataset for dataset, _ in splits)
            protocols = [table.protocol] if table.protocol else shared if "protocol" in table.per else shared[:1]
            lacks_splits = table.optional and depth == 1 and len(splits) < 2
            rows = available(study, splits)
            known = {*rows.ranked, *rows.controls, *study.variants}
            has_lines = any(
                _is_typed_for(line.published, splits) if line.published else line.row in known
                for line in lines_of(table, rows, ())
            )
            if has_enough_rows(table, rows) and has_lines and not lacks_splits:
                for protocol in protocols:
                    name = ".".join([key, *place, *([protocol] if "protocol" in table.per else [])])
                    found[name] = Plan(table, splits, protocol)
    return found


def _is_typed_for(entry: Entry, splits: list[Split]) -> bool:
    """A row that is not typed in may have scores on any split: only the references tell."""
    return not entry.scores or any(name in entry.scores for split in splits for name in ("", *spellings(*split)))


def available(study: Study, splits: list[Split]) -> Available:
    rows = [row for row in study.rows.values() if row.is_listed and row.seeds.keys() & splits]
    ranked = dict.fromkeys(study.sweep_of(row.name) for row in rows if row.is_ranked)
    return Available(list(ranked), [row.name for row in rows if not row.is_ranked], study.lead_row)


def rows_elsewhere(study: Study, splits: list[Split]) -> set[str]:
    tables = {key: table for key, table in study.tables.items() if any(table.shows(*split) for split in splits)}
    main = {row for dataset, _ in splits for row in study.datasets[dataset].main_rows}
    return shown_elsewhere(tables, available(study, splits)) - main


def lines(study: Study, plan: Plan) -> list[Line]:
    return lines_of(plan.settings, available(study, plan.splits), rows_elsewhere(study, plan.splits))


def rows_read(study: Study, plan: Plan) -> list[str]:
    """With published rows, also some row of each split, whose scores say what the split is."""
    rows = [*(line.row for line in lines(study, plan) if not line.published), plan.settings.against]
    for split in plan.splits if plan.settings.quoted else ():
        rows += [
            next((study.sweep_of(n) for n, row in study.rows.items() if split in row.seeds and row.is_paired), None)
        ]
    return list(dict.fromkeys(filter(None, rows)))


def runs_read(study: Study, plan: Plan) -> list[Scored]:
    """A sweep's row needs every trial, and their validation scores to choose by. A model needs its swapped row."""
    names: set[str | None] = set(rows_read(study, plan))
    trials = {trial for sweep in study.sweeps if sweep in names for trial in study.sweeps[sweep]}
    names |= trials | {row.swapped for row in study.rows.values() if row.name in names | trials}
    choosing = {(name, study.datasets[name].validation) for name, _ in plan.splits}
    return [
        scored
        for scored in scored_runs(study)
        if scored.row in names
        and (scored.dataset, scored.split) in {*plan.splits, *(choosing if scored.row in trials else ())}
    ]


def sweep_tables(study: Study) -> list[str]:
    return [f"sweep.{sweep}.{name}" for sweep in study.sweeps for name in study.datasets]


def table_names(study: Study) -> Iterator[str]:
    yield from (*plans(study), *sweep_tables(study))
    for name, dataset in study.datasets.items() if study.variants else ():
        yield from [f"diagnosis.{name}"] if dataset.synthetic else []
        yield f"cost.{name}"
