from pathlib import Path

from vltint._files import write_bytes, write_json, write_text
from vltint._layout import HISTORY, ResultPaths
from vltint._pipeline.job import Task
from vltint._reporting import formats
from vltint._reporting.tables import build_tables, summarise


def run(task: Task) -> list[Path]:
    study, paths = task.study, ResultPaths(task.study.name)
    tables = build_tables(study)
    files = {paths.tables / "all.tex": formats.latex_document(tables)}
    for table in tables:
        for suffix, render in (("tex", formats.latex), ("md", formats.markdown), ("csv", formats.csv)):
            files[paths.tables / f"{table.name}.{suffix}"] = render(table)
    for path, text in files.items():
        write_text(path, text)

    curves = {
        paths.curves / dataset / f"{variant}.seed{seed}.csv": paths.model(dataset, variant, seed) / HISTORY
        for dataset in study.datasets
        for variant in study.variants
        for seed in study.seeds
    }
    for copy, history in curves.items():
        write_bytes(copy, history.read_bytes())
    write_json(paths.summary, summarise(study))
    return [*files, *curves]
