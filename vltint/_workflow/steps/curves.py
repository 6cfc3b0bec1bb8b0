from vltint._base.files import write_bytes
from vltint._base.layout import HISTORY, ResultPaths
from vltint._workflow.job import Task
from vltint.reporting.curves import draw_curves


def run(task: Task, dataset: str) -> None:
    paths = ResultPaths(task.study.name)
    for variant in task.study.trainings:
        for seed in task.study.seeds:
            history = paths.model(dataset, variant, seed) / HISTORY
            write_bytes(paths.curves / dataset / f"{variant}.seed{seed}.csv", history.read_bytes())
    write_bytes(paths.curves_picture(dataset), draw_curves(task.study, dataset))
