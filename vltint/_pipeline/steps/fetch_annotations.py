from vltint._download import fetch
from vltint._layout import DataPaths
from vltint._pipeline.job import Task
from vltint._pipeline.locations import annotation_downloads


def run(task: Task, dataset: str) -> None:
    for name, source in annotation_downloads(task.study.datasets[dataset]).items():
        fetch(source, DataPaths(task.study.name, dataset).raw / name)
