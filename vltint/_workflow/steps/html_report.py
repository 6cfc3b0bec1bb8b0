from vltint._base.files import write_text
from vltint._base.layout import ResultPaths
from vltint._workflow.job import Task
from vltint.reporting.report import render_report


def run(task: Task) -> None:
    write_text(ResultPaths(task.study.name).report, render_report(task.study))
