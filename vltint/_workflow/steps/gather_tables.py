from vltint._base.files import write_text
from vltint._base.layout import ResultPaths
from vltint._workflow.job import Task
from vltint.reporting.catalogue import table_names
from vltint.reporting.formats import latex_document


def run(task: Task) -> None:
    folder = ResultPaths(task.study.name).tables
    tables = [(folder / f"{name}.tex").read_text() for name in table_names(task.study)]
    write_text(folder / "all.tex", latex_document(tables))
