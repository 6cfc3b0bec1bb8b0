from vltint._base.layout import file_name
from vltint._workflow.copies import keep_predictions
from vltint._workflow.job import Task
from vltint._workflow.locations import system_files
from vltint._workflow.steps.score import score_file
from vltint.data.predictions import load_predictions
from vltint.reporting.results import Scored


def run(task: Task, dataset: str, system: str, split: str) -> None:
    row = next(name for name in task.study.systems if file_name(name) == system)
    source = system_files(task.study)[dataset, row, split]
    given = load_predictions(source.stand_in or source.path)
    score_file(task.study, Scored(dataset, row, None, split), given)
    keep_predictions(source, given)
