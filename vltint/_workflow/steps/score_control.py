from vltint._layout import ResultPaths
from vltint._workflow.job import Task
from vltint._workflow.steps.score import meteor_for, references_of, score_file
from vltint.config.study import HUMAN
from vltint.data.predictions import read_predictions
from vltint.data.splits import References
from vltint.reporting.results import Scored


def run(task: Task, dataset: str, control: str, split: str) -> None:
    scored = Scored(dataset, control, None, split)
    path, references = ResultPaths(task.study.name).predictions(*scored), references_of(task.study, dataset, split)
    if control == HUMAN:  # who wrote the first paragraph, and is scored on the second
        references = References({name: references.paragraphs[name][1:2] for name in read_predictions(path)})
    with meteor_for(task.study, dataset) as meteor:
        score_file(task.study, scored, path, meteor, references)
