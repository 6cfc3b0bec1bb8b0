"""The few figures that stand for a study: in DVC's tables, and at the end of a run."""

import json
from typing import Any

from tabulate import tabulate

from vltint._layout import ResultPaths
from vltint.config.study import HUMAN, Study
from vltint.config.tables import TableSettings
from vltint.reporting.catalogue import Plan, lines
from vltint.reporting.notes import ONE_REFERENCE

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
    summary, blocks = json.loads(ResultPaths(study.name).summary.read_bytes()), []
    main = study.tables.get("main") or TableSettings(others=True)
    for name, dataset in study.datasets.items():
        split = dataset.evaluated[-1]
        rows = summary[name][split]
        shown = [
            {
                "": f"{row} ({ONE_REFERENCE})" if row == HUMAN and row in study.controls else row,
                **rows[row][dataset.protocol],
            }
            for row, *_ in lines(study, Plan(main, [(name, split)], dataset.protocol), is_youcook2=False)
            if row in rows
        ]
        notes = [
            f"{dataset.title or name}, {split}: {dataset.protocol} protocol",
            f"mean of {len(study.seeds)} seeds" if len(study.seeds) > 1 else "one seed",
            *(["synthetic data"] if dataset.synthetic else []),
            *(["the split that picked the epoch"] if split == dataset.validation else []),
        ]
        blocks.append(f"{', '.join(notes)}\n{tabulate(shown, 'keys', floatfmt='.2f', missingval='n/a')}")
    return "\n\n".join(blocks)
