from vltint._workflow.job import Task
from vltint.reporting.tables import diagnosis_table, write_table


def run(task: Task, dataset: str) -> None:
    write_table(task.study, diagnosis_table(task.study, dataset))
