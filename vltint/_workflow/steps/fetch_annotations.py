from vltint._layout import DataPaths
from vltint._workflow.job import Task
from vltint.data.download import fetch


def run(task: Task, dataset: str, file: str) -> None:
    fetch(task.study.datasets[dataset].downloads[file], DataPaths(task.study.name, dataset).raw / file)
