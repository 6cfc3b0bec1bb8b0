"""If a run fails or is partial, no table or score may stay behind to show old numbers."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from vltint._base.files import read_record
from vltint._base.layout import EvaluationPaths, ResultPaths
from vltint._base.records import FOLDER, record_path
from vltint._study.study import Study
from vltint._workflow import kept
from vltint._workflow.steps import is_our_rule
from vltint.reporting.catalogue import table_names
from vltint.reporting.results import scored_runs


def delete_stale_reports(study: Study, dag: Any) -> None:
    """Deletes only files that a job wrote, and none that the user put beside them."""
    paths = ResultPaths(study.name)
    made = {file for job in dag.needrun_jobs() if is_our_rule(job.rule) for file in job.output}
    current = {file for job in dag.jobs for file in job.output} - made
    # Of a report outside this run's target, Snakemake does not say whether it is current.
    figures_change = any(
        Path(file).is_relative_to(top) for file in made for top in ("data", paths.models, paths.evaluations)
    )
    whole_target = {str(paths.report), str(paths.summary)} <= made | current
    names = {"all", paths.citations.stem, *table_names(study)}

    def is_stale(file: str) -> bool:
        left_study = Path(file).is_relative_to(paths.tables) and Path(file).stem not in names
        return file not in current and (file in made or figures_change or left_study or whole_target)

    delete_reports(study.name, is_stale)
    if figures_change:  # a training changes MLflow even if it then fails
        paths.mirror_state.unlink(missing_ok=True)


def delete_reports(study: str, is_stale: Callable[[str], bool] | None = None) -> None:
    """Deletes the stale reports. By default it deletes all, and the note that MLflow is up to date."""
    paths = ResultPaths(study)
    records = [*paths.tables.glob(f"**/{FOLDER}/[!.]*"), *(paths.evaluations / FOLDER).rglob("[!.]*")]
    for record in [path for path in records if path.is_file()]:
        for file in filter(is_stale, read_record(record, "provenance")["outputs"]):
            _delete(*([Path(file)] if Path(file).resolve().is_relative_to(paths.root.resolve()) else []), record)
    if is_stale is None:
        paths.mirror_state.unlink(missing_ok=True)


def _delete(*files: Path) -> None:
    kept.forget(*files)
    for file in files:
        file.unlink(missing_ok=True)


def delete_stray_scores(study: Study) -> None:
    """Deletes those of a split, row or seed that has left the study, which nothing would bring up to date."""
    paths = ResultPaths(study.name)
    current = {scored.scores for scored in scored_runs(study)}
    for scores in set(paths.evaluations.glob("*/*/*/scores.*.json")) - current:
        files, split = EvaluationPaths(scores.parent), scores.stem.partition(".")[2]
        predictions, dataset = files.predictions(split), study.datasets.get(scores.parts[-4])
        # Without predictions or a copy of them, the scores could not be made again.
        if not predictions.exists() and not (files.folder / "sources").exists():
            continue
        is_dropped = dataset is not None and split not in dataset.evaluated
        for file in (scores, files.statistics(split), *([predictions] if is_dropped else [])):
            _delete(file, record_path(file))
