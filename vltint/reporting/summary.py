"""The few figures that stand for a study: in DVC's tables, and at the end of a run."""

from typing import Any

from tabulate import tabulate

from vltint.config.study import Study
from vltint.config.tables import TableSettings
from vltint.metrics.scores import METRICS
from vltint.reporting.catalogue import Plan, lines
from vltint.reporting.measured import Result
from vltint.reporting.notes import ONE_REFERENCE
from vltint.reporting.scores import block_of
from vltint.reporting.table import Cell

_HEADLINE = ("B@4", "M", "C")


def headline_metrics(study: Study, summary: dict[str, Any]) -> dict[str, Any]:
    """The lead variant's, as {split: {metric: mean}}. With several data sets, each has such an entry."""
    metrics = {
        name: {
            split: {m: round(rows[study.lead_row][study.datasets[name].protocol][m], 2) for m in _HEADLINE}
            for split, rows in splits.items()
        }
        for name, splits in summary.items()
    }
    return metrics if len(metrics) > 1 else next(iter(metrics.values()))


def main_scores(study: Study) -> str:
    """Each data set's main table for its last split, as plain text."""
    blocks = []
    main = study.tables.get("main") or TableSettings(others=True)
    for name, dataset in study.datasets.items():
        split = dataset.evaluated[-1]
        rows = [line.row for line in lines(study, Plan(main, [(name, split)], dataset.protocol), is_youcook2=False)]
        shown = [_line(*each) for each in block_of(study, name, split, dataset.protocol, rows).results.items()]
        notes = [
            f"{dataset.title or name}, {split}: {dataset.protocol} protocol",
            f"mean of {len(study.seeds)} seeds" if len(study.seeds) > 1 else "one seed",
            *(["synthetic data"] if dataset.synthetic else []),
            *(["the split that picked the epoch"] if split == dataset.validation else []),
        ]
        blocks.append(f"{', '.join(notes)}\n{tabulate(shown, 'keys', floatfmt='.2f', missingval='n/a')}")
    return "\n\n".join(blocks)


def _line(row: str, result: Result) -> dict[str, Any]:
    remarks, cells = result.remarks, {metric: Cell.of([run[metric] for run in result.runs]) for metric in METRICS}
    notes = {
        ONE_REFERENCE: not remarks.is_paired,
        "no better than with swapped videos": remarks.beats_swapped is False,
        "R@4 set by blocking": remarks.blocks_ngrams,
    }
    said = "; ".join(note for note, applies in notes.items() if applies)
    return {"": f"{row} ({said})" if said else row} | {metric: cell and cell.mean for metric, cell in cells.items()}
