from vltint._workflow.job import Task
from vltint.reporting.tables import cost_table, write_table


def run(task: Task, dataset: str) -> None:
    write_table(task.study, cost_table(task.study, dataset))
