"""Brings MLflow level with the result files, making any run that it lacks."""

import csv
import json
from collections.abc import Iterable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from vltint._base import fingerprints
from vltint._base.files import FORMATS, read_record, write_record
from vltint._base.layout import ResultPaths
from vltint._study.study import Study
from vltint._workflow.job import Task
from vltint.reporting import local_store
from vltint.reporting.blocks import best_trial, row_notes, split_notes
from vltint.reporting.origins import versions_of
from vltint.reporting.results import Scored, scored_runs
from vltint.reporting.tracking import (
    DESCRIPTION,
    Mirror,
    Run,
    artifact_paths,
    metric_name,
    statistics_folder,
    training_run,
)


def track(task: Task) -> None:
    """A mirror that fails costs no result, so the job ends well and leaves word to try again."""
    study, paths = task.study, ResultPaths(task.study.name)
    # The data sets with results here, and not every experiment of this study: a shared server has other people's.
    names = {*study.datasets, *(folder.name for folder in paths.models.glob("*/"))}
    mirrors, artifacts = {name: Mirror(study.name, name) for name in sorted(names)}, dict[str, list[str]]()
    for name, mirror in mirrors.items():
        mirror.attempt(
            partial(_synchronise, mirror, study, name, artifacts) if name in study.datasets else mirror.retire
        )
    state = {
        "attempt": int(task.param.removeprefix("attempt=")),
        "is_level": not any(mirror.failed for mirror in mirrors.values()),
        "artifacts": [f"{run}/artifacts/{file}" for run, files in artifacts.items() for file in files],
    }
    write_record(task.output.state, "results", state)
    local_store.note_as_seen(task.output.state)


def _synchronise(mirror: Mirror, study: Study, dataset: str, artifacts: dict[str, list[str]]) -> None:
    """Adds each run's artifacts to `artifacts`, by its id."""
    by_run: dict[tuple[str, int | None], list[Scored]] = {}
    for scored in (scored for scored in scored_runs(study) if scored.dataset == dataset):
        by_run.setdefault((study.rows[scored.row].run_owner, scored.seed), []).append(scored)

    def key_of(runs: Iterable[list[Scored]]) -> str:
        return fingerprints.of_value([scored.read()["key"] for files in runs for scored in files])

    slots, published = set(), []
    for (row, seed), files in by_run.items():
        scores, tags, ending = _scores(study, files), dict[str, Any](), "" if seed is None else f"/seed{seed}"
        if study.rows[row].variant:  # whose run began with its training
            slot, model = row + ending, ResultPaths(study.name).model(dataset, study.model_of(row), str(seed))
            decoding = study.variants[row].decoding
            mirrored = training_run(mirror, read_record(model.run, "results"), row, decoding, scores)
            rows = csv.DictReader(model.history.read_text().splitlines())
            mirrored.log_history([{name: float(value) for name, value in epoch.items()} for epoch in rows])
            tags["decoding"] = decoding.model_dump()
            if (sweep := study.sweep_of(row)) != row:
                tags |= {"sweep": sweep, "best_of_sweep": str(best_trial(study, dataset, sweep) == row).lower()}
        else:
            slot, options = f"system/{fingerprints.of_value(row)}{ending}", dict(study.rows[row].options)
            key = fingerprints.of_value([key_of([files]), options]) if options else key_of([files])
            mirrored = mirror.run(
                slot, key, row + ending, {"system": row, "seed": seed, "options": options}, {}, scores
            )
            # What its seeds share, so that `vltint table` averages them.
            tags["feature_fingerprint"] = key_of(each for (other, _), each in by_run.items() if other == row)
        published.append((mirrored, *_publish(mirrored, study, row, files, scores, tags)))
        slots.add(slot)
    mirror.mark_tabulated(slots)
    for mirrored, version, uploads in published:  # last, since a store may take the scores and refuse the files
        mirrored.upload(version, uploads)
        artifacts[mirrored.id] = artifact_paths(uploads)


def _scores(study: Study, files: list[Scored]) -> dict[str, float]:
    return {
        metric_name(scored.row, scored.split, protocol, metric): figures[metric]
        for scored in files
        for protocol, figures in scored.read()["protocols"].items()
        for metric in study.all_metrics
        if figures.get(metric) is not None
    }


def _publish(
    mirrored: Run, study: Study, row: str, files: list[Scored], scores: dict[str, float], tags: dict[str, Any]
) -> tuple[str, dict[Path, str | None]]:
    """Logs the scores and the tags. Returns their version, and each artifact with its folder."""
    keys, described, artifacts = [], dict[str, Any](), dict[Path, str | None]()
    for scored in files:
        dataset, split, record = scored.dataset, scored.split, scored.read()
        keys.append(record["key"])
        if not study.rows[scored.row].is_listed:  # the notes on its variant speak of it
            continue
        for protocol, figures in record["protocols"].items():
            tags[f"signature/{split}/{protocol}"] = figures["signature"]
            tags[f"coverage/{split}"] = f"{figures['predicted']}/{figures['videos']}"
        names = [scored.row, *([tags["sweep"]] if tags.get("best_of_sweep") == "true" and scored.row == row else [])]
        of_split = described.setdefault(
            split, {"facts": asdict(split_notes(study, dataset, split, record)), "rows": {}}
        )
        of_split["rows"] |= {name: asdict(row_notes(study, name, scored, record)) for name in names}
        artifacts[scored.statistics] = statistics_folder(scored.row)
        artifacts |= {scored.predictions: None} if scored.row == row and scored.predictions.exists() else {}
    order = list(dict.fromkeys(each.run_owner for each in study.rows.values())).index(row)
    is_lead = study.sweep_of(row) == study.lead_row
    description = {"order": order, "is_lead": is_lead, "splits": [*described], "protocols": [*record["protocols"]]}
    tags[DESCRIPTION] = json.dumps({"format": FORMATS["tags"], **description})
    tags |= {f"{DESCRIPTION}/{split}": json.dumps(each) for split, each in described.items()}
    tags["version"] = versions_of(study, files[0])
    version = fingerprints.of_value([keys, scores, tags])
    mirrored.publish(version, scores, tags)
    return version, artifacts
