from vltint._base.layout import ResultPaths
from vltint._workflow.job import Task
from vltint._workflow.steps.score import score_file, split_file
from vltint.config.study import HUMAN
from vltint.data.predictions import load_predictions
from vltint.data.splits import References, read_split
from vltint.reporting.results import Scored


def run(task: Task, dataset: str, control: str, split: str) -> None:
    scored = Scored(dataset, control, None, split)
    given, references = load_predictions(ResultPaths(task.study.name).predictions(*scored)), None
    if control == HUMAN:  # who wrote the first paragraph, and is scored on the second
        paragraphs = read_split(split_file(task.study, dataset, split))[1].paragraphs
        references = References({name: paragraphs[name][1:2] for name in given.videos})
    score_file(task.study, scored, given, references)
