"""Brings MLflow level with the result files, making any run that it lacks."""

import csv
from functools import partial
from pathlib import Path
from typing import Any

from vltint import _fingerprints
from vltint._files import read_record, write_record
from vltint._layout import HISTORY, RUN, ResultPaths
from vltint._workflow.job import Task
from vltint.config.study import SWAPPED, Study
from vltint.metrics.scores import METRICS
from vltint.reporting.results import Scored, read_scores, scored_files
from vltint.reporting.tracking import Mirror, Run, training_run


def run(task: Task, attempt: str) -> None:
    """A mirror that fails costs no result, so the job ends well and leaves word to try again."""
    mirrors = {dataset: Mirror(task.study.name, dataset) for dataset in task.study.datasets}
    for dataset, mirror in mirrors.items():
        mirror.attempt(partial(_synchronise, mirror, task.study, dataset))
    state = {"attempt": int(attempt), "is_level": not any(mirror.failed for mirror in mirrors.values())}
    write_record(ResultPaths(task.study.name).mirror_state, "results", state)


def _synchronise(mirror: Mirror, study: Study, dataset: str) -> None:
    by_run: dict[tuple[str, int | None], dict[Scored, Path]] = {}
    for scored, path in scored_files(study):
        if scored.dataset == dataset:  # the swapped-video scores belong to the model that made them
            by_run.setdefault((study.variant_of(scored.row), scored.seed), {})[scored] = path
    slots = set()
    for (row, seed), files in by_run.items():
        if seed is None:
            slot = f"system/{_fingerprints.of_value(row)}"
            key = _fingerprints.of_value([read_scores(study, scored)["key"] for scored in files])
            _publish(mirror.run(slot, key, row, {"system": row}, {}), study, files, {})
        else:
            slot, folder = f"{row}/seed{seed}", ResultPaths(study.name).model(dataset, row, seed)
            training = training_run(mirror, read_record(folder / RUN, "results"))
            rows = csv.DictReader((folder / HISTORY).read_text().splitlines())
            training.log_history([{name: float(value) for name, value in epoch.items()} for epoch in rows])
            _publish(training, study, files, {"decoding": study.variants[row].decoding.model_dump()})
        slots.add(slot)
    mirror.mark_tabulated(slots)


def _publish(mirrored: Run, study: Study, files: dict[Scored, Path], tags: dict[str, Any]) -> None:
    scores: dict[str, float] = {}
    keys = []
    for scored in files:
        record = read_scores(study, scored)
        keys.append(record["key"])
        for protocol, figures in record["protocols"].items():
            prefix = f"{scored.split}/{protocol}"
            tags[f"signature/{prefix}"] = figures["signature"]
            tags[f"coverage/{scored.split}"] = f"{figures['predicted']}/{figures['videos']}"
            prefix = f"{SWAPPED}/{prefix}" if scored.row == SWAPPED else prefix
            scores |= {f"{prefix}/{metric}": figures[metric] for metric in METRICS if figures[metric] is not None}
    version = _fingerprints.of_value([keys, scores, tags])
    if mirrored.published != version:
        predictions = [path for scored, path in files.items() if scored.row != SWAPPED and path.exists()]
        mirrored.publish(version, scores, tags, predictions)
