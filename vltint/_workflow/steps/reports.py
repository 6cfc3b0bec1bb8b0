"""The tables, the curves, the summary and the report. Their inputs are too many for a command, so they look them up."""

from pathlib import Path

from vltint._base.files import write_bytes, write_json, write_text
from vltint._base.layout import ResultPaths
from vltint._workflow.job import Task
from vltint.reporting import sweeps, tables
from vltint.reporting.catalogue import table_names
from vltint.reporting.formats import FORMATS, latex_document
from vltint.reporting.summary import headline_metrics, summarise
from vltint.reporting.table import Table


def _write(table: Table, files: list[Path]) -> None:
    for file in files:
        write_text(file, FORMATS[file.suffix[1:]](table))


def score_table(task: Task, table: str) -> None:
    _write(tables.score_table(task.study, table), task.output.table)


def cost_table(task: Task, dataset: str) -> None:
    _write(tables.cost_table(task.study, dataset), task.output.table)


def diagnosis_table(task: Task, dataset: str) -> None:
    _write(tables.diagnosis_table(task.study, dataset), task.output.table)


def sweep_table(task: Task, sweep: str, dataset: str) -> None:
    _write(table := sweeps.sweep_table(task.study, sweep, dataset), task.output.table)
    for file in task.output.plots:
        write_bytes(file, sweeps.draw_sweep(task.study, sweep, dataset, table, file.suffix[1:]))


def gather_tables(task: Task) -> None:
    files = (ResultPaths(task.study.name).table(name, "tex") for name in table_names(task.study))
    write_text(task.output.document, latex_document([file.read_text() for file in files]))


def curves(task: Task, dataset: str) -> None:
    from vltint.reporting.curves import draw_curves  # slow to import

    paths = ResultPaths(task.study.name)
    for variant, seed in task.study.training_runs:
        write_bytes(paths.curve(dataset, variant, seed), paths.model(dataset, variant, seed).history.read_bytes())
    write_bytes(task.output.picture, draw_curves(task.study, dataset))


def summary(task: Task) -> None:
    write_json(task.output.summary, means := summarise(task.study))
    write_json(task.output.metrics, headline_metrics(task.study, means))
    ResultPaths(task.study.name).curves.mkdir(exist_ok=True)  # which DVC expects, also where nothing is trained


def html_report(task: Task) -> None:
    from vltint.reporting.report import render_report  # slow to import

    write_text(task.output.report, render_report(task.study))
