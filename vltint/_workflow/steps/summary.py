from vltint._base.files import write_json
from vltint._base.layout import ResultPaths
from vltint._workflow.job import Task
from vltint.reporting.scores import summarise
from vltint.reporting.summary import headline_metrics


def run(task: Task) -> None:
    paths, summary = ResultPaths(task.study.name), summarise(task.study)
    write_json(paths.summary, summary)
    write_json(paths.metrics, headline_metrics(task.study, summary))
