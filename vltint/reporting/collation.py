"""MLflow's runs as a table: seeds are averaged, and runs of other settings stay apart."""

import logging
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from vltint._base.errors import InputError, suggest
from vltint.config.sweeps import values_note
from vltint.config.tables import Declarations, Printed, TableSettings, spellings
from vltint.config.text import Latex
from vltint.metrics.signature import without_marks
from vltint.metrics.significance import Resampled
from vltint.reporting.assembly import Assembly
from vltint.reporting.escapes import escape_latex
from vltint.reporting.layout import Available, Line, lines_of, shown_elsewhere
from vltint.reporting.measured import Block, Result, RowNotes, SplitNotes, over_seeds
from vltint.reporting.run_search import FoundRun
from vltint.reporting.table import Table

logger = logging.getLogger(__name__)

_ORIGIN = ("study", "features", "superseded", "workspace")  # which name a row only where no setting does


class _Member(NamedTuple):
    run: FoundRun
    row: str
    notes: RowNotes
    split_notes: SplitNotes


def collate_runs(
    runs: Sequence[FoundRun],
    name: str | None,
    settings: TableSettings,
    declared: Declarations,
    names: Mapping[str, Printed],
) -> Table:
    """Makes the declared table `name`, or without a name one of every row that was found.

    `names` win over those that the runs bring.
    """
    shared = [protocol for protocol in runs[-1].protocols if all(protocol in run.protocols for run in runs)]
    protocol: str = settings.protocol or (shared or runs[-1].protocols)[0]
    runs = sorted(runs, key=lambda run: run.description["order"])
    places = dict.fromkeys((run.dataset, split) for run in runs for split in run.description["splits"])
    known = {spelling for place in places for spelling in spellings(*place)}
    for split in (split for split in settings.splits if split not in known):
        raise InputError(f"No run that was found has the split '{split}'. {suggest(split, known)}")
    shown = sorted((place for place in places if settings.shows(*place)), key=lambda p: (settings.place_of(*p), p[0]))
    blocks = [_block(runs, dataset, split, protocol, names) for dataset, split in shown]

    notes = {row: result.notes for block in blocks for row, result in block.results.items()}
    trials = {run.row for run in runs if "sweep" in run.tags}
    hidden = trials if name else {row for row in notes if notes[row].is_chosen}
    controls = [row for row in notes if not notes[row].is_ranked]
    ranked = [row for row in notes if row not in (*controls, *hidden)]
    leads = [run.tags.get("sweep", run.row) for run in runs if run.description["is_lead"]]
    available = Available(ranked, controls, next(iter(leads), "vltint"))
    for row in (*(() if settings.optional else settings.row_names), *filter(None, [settings.against])):
        if row not in notes:
            raise InputError(f"The runs that were found have no single row '{row}'. {suggest(row, notes)}")

    main = {row for block in blocks for result in block.results.values() for row in result.split_notes.main_rows}
    elsewhere = shown_elsewhere(declared.tables, available) - main if name else set()
    lines = lines_of(settings, available, elsewhere)
    lines += [Line(row) for row in controls if not name and all(line.row != row for line in lines)]
    rows = {*(line.row for line in lines if not line.published), settings.against}
    blocks = [_with_rows(block, rows, bool(settings.quoted)) for block in blocks]
    if not (blocks := [block for block in blocks if block.results]):
        raise InputError(f"The runs that were found have no row of the table '{name}'.")
    for block in blocks:
        _require_one_signature(block)
    return Assembly(settings, blocks, protocol, lines, available.lead, declared, elsewhere).table(name or "runs")


def _with_rows(block: Block, rows: Collection[str | None], is_needed: bool) -> Block:
    """A split that published rows need keeps one row, whose scores say what the split is."""
    kept = [row for row in block.results if row in rows] or list(block.results)[:is_needed]
    return replace(block, results={row: block.results[row] for row in kept})


def _block(runs: Sequence[FoundRun], dataset: str, split: str, protocol: str, names: Mapping[str, Printed]) -> Block:
    by_row: dict[str, dict[tuple, list[_Member]]] = defaultdict(lambda: defaultdict(list))
    for run in (run for run in runs if run.dataset == dataset and split in run.description["splits"]):
        for row, notes, of_split in run.rows(split):
            by_row[row][tuple(sorted(run.settings.items()))].append(_Member(run, row, notes, of_split))
    results = {}
    for row, groups in by_row.items():
        for members, suffix in zip(groups.values(), _differences(list(map(dict, groups))), strict=True):
            seeds = _one_per_seed(members)
            printed, notes = names.get(row, Printed()), over_seeds([member.notes for member in seeds])
            latex = printed.name.latex if isinstance(printed.name, Latex) else "" if printed.name else notes.latex
            title, latex = f"{printed.name or notes.title}{suffix}", latex and latex + escape_latex(suffix)
            results[row + suffix] = Result(
                replace(notes, title=title, latex=latex, cite=printed.cite or notes.cite),
                seeds[-1].split_notes,
                [member.run.figures(row, split, protocol) | {"run": member.run.name} for member in seeds],
                cache(partial(_statistics, seeds, split, protocol)),
                seeds[-1].run.settings if notes.is_trained else {},
            )
    return Block(dataset, split, results)


def _differences(settings: list[dict[str, str]]) -> list[str]:
    """For runs that share a name, the end of each one's name: the settings in which they differ."""
    differing = sorted({key for each in settings for key in each if len({other.get(key) for other in settings}) > 1})
    keys = [key for key in differing if key not in _ORIGIN]
    for extra in (key for key in _ORIGIN if key in differing):
        if len({tuple(each.get(key) for key in keys) for each in settings}) < len(settings):
            keys.append(extra)
    return [f", {values_note({key: each.get(key, 'none') for key in keys})}" if keys else "" for each in settings]


def _one_per_seed(members: list[_Member]) -> list[_Member]:
    newest = {member.run.seed: member for member in sorted(members, key=lambda each: each.run.run.info.start_time)}
    if len(newest) < len(members):
        logger.warning(
            "%s was run more than once with one seed and the same settings. The newest counts.", members[0].row
        )
    return sorted(newest.values(), key=lambda member: int(member.run.seed or 0))


def _statistics(members: list[_Member], split: str, protocol: str) -> list[Resampled] | None:
    fetched = [each for member in members if (each := member.run.statistics(member.row, split, protocol))]
    return fetched if len(fetched) == len(members) else None


def _require_one_signature(block: Block) -> None:
    paired = (result for result in block.results.values() if result.notes.is_paired)
    signatures = {without_marks(figures["signature"]): figures["run"] for result in paired for figures in result.runs}
    if len(signatures) > 1:
        examples = "; ".join(f"{run} has {signature}" for signature, run in signatures.items())
        raise InputError(
            f"On {block.dataset} {block.split}, the runs' scores do not compare, since their signatures differ: "
            f"{examples}. Narrow the filter to one."
        )
