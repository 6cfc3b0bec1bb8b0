from vltint._base.layout import DataPaths
from vltint._base.records import record_of
from vltint._workflow.job import Task
from vltint.data.download import fetch


def run(task: Task, dataset: str, file: str) -> None:
    target = DataPaths(task.study.name, dataset).raw / file
    if record_of(target):  # an earlier download, and not a file that was put there by hand
        target.unlink(missing_ok=True)
    fetch(task.study.datasets[dataset].downloads[file], target)
