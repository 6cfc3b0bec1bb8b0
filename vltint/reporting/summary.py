"""The figures that stand for a study: every mean score, the few that DVC shows, and those at the end of a run."""

from typing import Any

from tabulate import tabulate

from vltint._base.printable import printable
from vltint._study.study import Study
from vltint.config.tables import TableSettings
from vltint.reporting.blocks import best_trial, block_of
from vltint.reporting.catalogue import Plan, lines
from vltint.reporting.measured import Result
from vltint.reporting.results import Scored, runs_of
from vltint.reporting.table import Cell
from vltint.systems.rows import ONE_REFERENCE

_HEADLINE = ("B@4", "M", "C")


def summarise(study: Study) -> dict[str, Any]:
    """{dataset: {split: {row: {protocol: {metric: mean}}}}}"""
    summary: dict[str, Any] = {name: {} for name in study.datasets}
    rows = [*(name for name, row in study.rows.items() if row.is_listed), *study.sweeps]
    for dataset, split in study.scored_splits:
        runs = {row: runs_of(study, dataset, split, best_trial(study, dataset, row)) for row in rows}
        summary[dataset][split] = {row: _means(study, each) for row, each in runs.items() if each}
    return summary


def _means(study: Study, runs: list[Scored]) -> dict[str, dict[str, float | None]]:
    seeds = [scored.read()["protocols"] for scored in runs]
    cells = {
        p: {metric: Cell.of([seed[p].get(metric) for seed in seeds]) for metric in study.all_metrics} for p in seeds[0]
    }
    return {p: {metric: cell.mean if cell else None for metric, cell in each.items()} for p, each in cells.items()}


def headline_metrics(study: Study, summary: dict[str, Any]) -> dict[str, Any]:
    """The lead row's scores, as {split: {metric: mean}}. With several data sets, each has such an entry."""
    metrics: dict[str, Any] = {name: {} for name in summary}
    for name, split in study.scored_splits:
        if lead := summary[name][split].get(study.lead_row):
            scores = lead[study.datasets[name].protocol]
            metrics[name][split] = {
                m: round(scores[m], 2) for m in (*_HEADLINE, *study.metrics) if scores[m] is not None
            }
    return metrics if len(metrics) > 1 else next(iter(metrics.values()))


def main_scores(study: Study) -> str:
    """Each data set's main table for its last split that has scores, as plain text."""
    blocks = []
    main = study.tables.get("main") or TableSettings(others=True)
    for name, dataset in study.datasets.items():
        split = [
            split for split in dataset.evaluated if any((name, split) in row.seeds for row in study.rows.values())
        ][-1]
        rows = [line.row for line in lines(study, Plan(main, [(name, split)], dataset.protocol))]
        results = block_of(study, name, split, dataset.protocol, rows).results
        seeds = max((len(result.runs) for result in results.values()), default=1)
        notes = [
            f"{dataset.title or name}, {split}: {dataset.protocol} protocol",
            f"mean of {seeds} seeds" if seeds > 1 else "one seed",
            *(["synthetic data"] if dataset.synthetic else []),
            *(["the split that picked the epoch"] if split == dataset.validation and study.variants else []),
        ]
        shown = [_line(study, *each) for each in results.items()]
        blocks.append(f"{', '.join(notes)}\n{tabulate(shown, 'keys', floatfmt='.2f', missingval='n/a')}")
    return printable("\n\n".join(blocks))


def _line(study: Study, row: str, result: Result) -> dict[str, Any]:
    limits = {
        ONE_REFERENCE: not result.notes.is_paired,
        "no better than with swapped videos": result.notes.beats_swapped is False,
        f"trained on {', '.join(result.notes.rewards)}": bool(result.notes.rewards),
        "R@4 set by blocking": result.notes.blocks_ngrams,
    }
    note = "; ".join(note for note, applies in limits.items() if applies)
    cells = {metric: result.cell(metric) for metric in study.all_metrics}
    return {"": f"{row} ({note})" if note else row} | {metric: cell and cell.mean for metric, cell in cells.items()}
