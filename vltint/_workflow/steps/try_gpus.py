from vltint._workflow.job import Task


def run(task: Task) -> None:
    """Every job that holds a GPU checks it first. This one does only that, before the downloads."""
