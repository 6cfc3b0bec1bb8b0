from vltint._layout import file_name
from vltint._workflow.copies import keep_copy
from vltint._workflow.job import Task
from vltint._workflow.locations import system_files
from vltint._workflow.steps.score import score_file
from vltint.reporting.results import Scored


def run(task: Task, dataset: str, system: str, split: str) -> None:
    row = next(name for name in task.study.systems if file_name(name) == system)
    source = system_files(task.study)[dataset, row, split]
    score_file(task.study, Scored(dataset, row, None, split), source.readable)
    keep_copy(source)
