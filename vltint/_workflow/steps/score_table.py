from vltint._workflow.job import Task
from vltint.reporting.tables import score_table, write_table


def run(task: Task, dataset: str, split: str, protocol: str, table: str) -> None:
    write_table(task.study, score_table(task.study, dataset, split, protocol, table))
