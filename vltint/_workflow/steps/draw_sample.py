from vltint._base.layout import DataPaths
from vltint._workflow.job import Task
from vltint.data.sample import draw_dataset


def run(task: Task, dataset: str) -> None:
    synthetic = task.study.datasets[dataset].synthetic
    assert synthetic is not None
    draw_dataset(DataPaths(task.study.name, dataset).raw, synthetic.videos, synthetic.seed)
