from vltint._datasets.synthetic import draw_dataset
from vltint._layout import DataPaths
from vltint._pipeline.job import Task


def run(task: Task, dataset: str) -> None:
    synthetic = task.study.datasets[dataset].synthetic
    assert synthetic is not None
    draw_dataset(DataPaths(task.study.name, dataset).raw, synthetic.videos, synthetic.seed)
