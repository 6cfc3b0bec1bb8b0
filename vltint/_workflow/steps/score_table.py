from vltint._workflow.job import Task
from vltint.reporting.catalogue import plans
from vltint.reporting.tables import score_table, write_table


def run(task: Task, table: str) -> None:
    write_table(task.study, score_table(task.study, table, plans(task.study)[table]))
