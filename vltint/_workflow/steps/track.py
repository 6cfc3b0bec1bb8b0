"""Brings MLflow level with the result files, making any run that it lacks."""

import csv
import json
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from vltint._base import fingerprints
from vltint._base.files import FORMATS, read_record, write_record
from vltint._base.layout import HISTORY, RUN, ResultPaths
from vltint._workflow.job import Task
from vltint.config.study import Study, is_swapped
from vltint.metrics.scores import METRICS
from vltint.reporting import local_store
from vltint.reporting.origins import versions_of
from vltint.reporting.results import Scored, read_scores, scored_files
from vltint.reporting.scores import best_trial, facts_of, remarks_on
from vltint.reporting.tracking import (
    DESCRIPTION,
    Mirror,
    Run,
    artifact_paths,
    metric_name,
    statistics_folder,
    training_run,
)


def run(task: Task, attempt: str) -> None:
    """A mirror that fails costs no result, so the job ends well and leaves word to try again."""
    study, paths = task.study, ResultPaths(task.study.name)
    # Those that have results here, and not every experiment of this study: a shared server has other people's.
    names = {*study.datasets, *(folder.name for folder in paths.models.glob("*/"))}
    mirrors, artifacts = {name: Mirror(study.name, name) for name in sorted(names)}, dict[str, list[str]]()
    for name, mirror in mirrors.items():
        mirror.attempt(
            partial(_synchronise, mirror, study, name, artifacts) if name in study.datasets else mirror.retire
        )
    state = {
        "attempt": int(attempt),
        "is_level": not any(mirror.failed for mirror in mirrors.values()),
        "artifacts": [f"{run}/artifacts/{file}" for run, files in artifacts.items() for file in files],
    }
    write_record(paths.mirror_state, "results", state)
    local_store.note_as_seen(paths.mirror_state)


def _synchronise(mirror: Mirror, study: Study, dataset: str, artifacts: dict[str, list[str]]) -> None:
    """Adds each run's artifacts to `artifacts`, by its id."""
    by_run: dict[tuple[str, int | None], dict[Scored, Path]] = {}
    for scored, path in scored_files(study):
        if scored.dataset == dataset:  # the swapped-video scores belong to the model that made them
            by_run.setdefault((study.variant_of(scored.row), scored.seed), {})[scored] = path
    slots, published = set(), []
    for (row, seed), files in by_run.items():
        scores, tags = _scores(study, files), dict[str, Any]()
        if seed is None:
            slot = f"system/{fingerprints.of_value(row)}"
            key = fingerprints.of_value([read_scores(study, scored)["key"] for scored in files])
            mirrored = mirror.run(slot, key, row, {"system": row}, {}, scores)
        else:
            slot, folder = f"{row}/seed{seed}", ResultPaths(study.name).model(dataset, study.model_of(row), seed)
            decoding = study.variants[row].decoding
            mirrored = training_run(mirror, read_record(folder / RUN, "results"), row, decoding, scores)
            rows = csv.DictReader((folder / HISTORY).read_text().splitlines())
            mirrored.log_history([{name: float(value) for name, value in epoch.items()} for epoch in rows])
            tags["decoding"] = decoding.model_dump()
            if (sweep := study.sweep_of(row)) != row:
                tags |= {"sweep": sweep, "best_of_sweep": str(best_trial(study, dataset, sweep) == row).lower()}
        published.append((mirrored, *_publish(mirrored, study, row, files, scores, tags)))
        slots.add(slot)
    mirror.mark_tabulated(slots)
    for mirrored, version, uploads in published:  # last, since a store may take the scores and refuse the files
        mirrored.upload(version, uploads)
        artifacts[mirrored.id] = artifact_paths(uploads)


def _scores(study: Study, files: dict[Scored, Path]) -> dict[str, float]:
    return {
        metric_name(scored.row, scored.split, protocol, metric): figures[metric]
        for scored in files
        for protocol, figures in read_scores(study, scored)["protocols"].items()
        for metric in METRICS
        if figures[metric] is not None
    }


def _publish(
    mirrored: Run, study: Study, row: str, files: dict[Scored, Path], scores: dict[str, float], tags: dict[str, Any]
) -> tuple[str, dict[Path, str | None]]:
    """Logs the scores and the tags. Returns their version, and each artifact with its folder."""
    keys, described, artifacts = [], dict[str, Any](), dict[Path, str | None]()
    for scored, path in files.items():
        dataset, split, record = scored.dataset, scored.split, read_scores(study, scored)
        keys.append(record["key"])
        if scored.row in study.swap_checks:  # which its variant's remarks speak of
            continue
        for protocol, figures in record["protocols"].items():
            tags[f"signature/{split}/{protocol}"] = figures["signature"]
            tags[f"coverage/{split}"] = f"{figures['predicted']}/{figures['videos']}"
        names = [scored.row, *([tags["sweep"]] if tags.get("best_of_sweep") == "true" and scored.row == row else [])]
        of_split = described.setdefault(split, {"facts": asdict(facts_of(study, dataset, split, record)), "rows": {}})
        of_split["rows"] |= {name: asdict(remarks_on(study, name, scored, record)) for name in names}
        artifacts[ResultPaths(study.name).statistics(*scored)] = statistics_folder(scored.row)
        artifacts |= {path: None} if not is_swapped(scored.row) and path.exists() else {}
    order = [*study.variants, *study.controls, *study.systems].index(row)
    is_lead = study.sweep_of(row) == study.lead_row
    description = {"order": order, "is_lead": is_lead, "splits": [*described], "protocols": [*record["protocols"]]}
    tags[DESCRIPTION] = json.dumps({"format": FORMATS["tags"], **description})
    tags |= {f"{DESCRIPTION}/{split}": json.dumps(each) for split, each in described.items()}
    tags["version"] = versions_of(study, next(iter(files)))
    version = fingerprints.of_value([keys, scores, tags])
    mirrored.publish(version, scores, tags)
    return version, artifacts
