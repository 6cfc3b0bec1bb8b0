from vltint._config.study import TRAIN
from vltint._datasets.splits import read_split
from vltint._extraction import build_extractors
from vltint._extraction.text import build_text
from vltint._files import read_record
from vltint._layout import DataPaths
from vltint._pipeline.job import Task


def run(task: Task, dataset: str) -> None:
    paths, extractors = DataPaths(task.study.name, dataset), build_extractors(task.study.extractors)
    imported = task.study.datasets[dataset].features
    labels = read_record(paths.index, "data")["imported_labels"] if imported else extractors.labels()
    build_text(paths, read_split(paths.usable(TRAIN))[0], extractors, labels)
