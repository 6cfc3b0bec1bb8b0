"""The tables, the curves, the summary and the report. Their inputs are too many for a command, so they look them up."""

from vltint._base.files import write_bytes, write_json, write_text
from vltint._base.layout import ResultPaths
from vltint._workflow.job import Task
from vltint.config.shipped import CITATIONS
from vltint.reporting import sweeps, tables
from vltint.reporting.assembly import look_of
from vltint.reporting.catalogue import table_names
from vltint.reporting.formats import FORMATS
from vltint.reporting.summary import headline_metrics, summarise
from vltint.reporting.table import Table
from vltint.reporting.tex.writer import latex_document, latex_notes


def _write(table: Table, task: Task) -> None:
    for file in task.output.table:
        write_text(file, FORMATS[file.suffix[1:]](table))
    write_text(task.output.notes, latex_notes(table))


def score_table(task: Task, table: str) -> None:
    _write(tables.score_table(task.study, table), task)


def cost_table(task: Task, dataset: str) -> None:
    _write(tables.cost_table(task.study, dataset), task)


def diagnosis_table(task: Task, dataset: str) -> None:
    _write(tables.diagnosis_table(task.study, dataset), task)


def sweep_table(task: Task, sweep: str, dataset: str) -> None:
    from vltint.reporting.figures.curves import draw_sweep  # slow to import

    _write(table := sweeps.sweep_table(task.study, sweep, dataset), task)
    for file in task.output.plots:
        write_bytes(file, draw_sweep(task.study, sweep, dataset, table, file.suffix[1:]))


def gather_tables(task: Task) -> None:
    paths = ResultPaths(task.study.name)
    files = ((paths.table(name, "tex"), paths.table_notes(name)) for name in table_names(task.study))
    texts = [(table.read_text("utf-8"), notes.read_text("utf-8")) for table, notes in files]
    write_text(task.output.document, latex_document(texts, look_of(task.study)))
    write_bytes(task.output.citations, CITATIONS.read_bytes())


def curves(task: Task, dataset: str) -> None:
    from vltint.reporting.figures.curves import draw_every_curve  # slow to import

    paths = ResultPaths(task.study.name)
    for variant, seed in task.study.training_runs:
        write_bytes(paths.curve(dataset, variant, seed), paths.model(dataset, variant, seed).history.read_bytes())
    write_bytes(task.output.picture, draw_every_curve(task.study, dataset))


def summary(task: Task) -> None:
    write_json(task.output.summary, means := summarise(task.study))
    write_json(task.output.metrics, headline_metrics(task.study, means))
    ResultPaths(task.study.name).curves.mkdir(exist_ok=True)  # which DVC expects, also where nothing is trained


def html_report(task: Task) -> None:
    from vltint.reporting.report import render_report  # slow to import

    write_text(task.output.report, render_report(task.study))
