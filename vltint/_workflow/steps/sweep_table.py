from vltint._base.files import write_bytes
from vltint._base.layout import ResultPaths
from vltint._workflow.job import Task
from vltint.reporting.sweeps import draw_sweep, sweep_table
from vltint.reporting.tables import write_table


def run(task: Task, sweep: str, dataset: str) -> None:
    table = sweep_table(task.study, sweep, dataset)
    write_table(task.study, table)
    for suffix in ("png", "pdf"):
        picture = draw_sweep(task.study, sweep, table, suffix)
        write_bytes(ResultPaths(task.study.name).tables / f"{table.name}.{suffix}", picture)
