"""What the records say of how a result came about: the versions that made it, and whether someone vouched for it."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from vltint._base.layout import DataPaths, ResultPaths
from vltint._base.records import record_of
from vltint._study.study import Study
from vltint.reporting.results import Scored


def vouched_for_row(study: Study, scored: Scored) -> list[str]:
    return _vouchers(_outputs(study, scored).values())


def vouched_for_data(study: Study, dataset: str) -> list[str]:
    paths, streams = DataPaths(study.name, dataset), study.tracks_of(dataset)
    shards = map(paths.shard, range(study.datasets[dataset].shards if study.extracts(dataset) else 0))
    stored = [*map(paths.stream_listing, streams), *map(paths.stream_words, streams)]
    stored += map(paths.transcript_shard, range(study.datasets[dataset].shards if study.transcribes(dataset) else 0))
    return _vouchers([paths.ids, paths.listing, *shards, *stored, paths.index, paths.text])


def versions_of(study: Study, scored: Scored) -> dict[str, str]:
    """The versions that made a run, by step and library, such as train.torch."""
    records = {step: _record(output) for step, output in _outputs(study, scored).items()}
    return {f"{step}.{name}": v for step, record in records.items() for name, v in record.get("versions", {}).items()}


def _outputs(study: Study, scored: Scored) -> dict[str, Path]:
    outputs = {"predict": scored.predictions, "score": scored.scores}
    if not (variant := study.rows[scored.row].variant):
        return outputs
    return {
        "train": ResultPaths(study.name).model(scored.dataset, study.model_of(variant), str(scored.seed)).card
    } | outputs


def _vouchers(outputs: Iterable[Path]) -> list[str]:
    return sorted({record["vouched"] for record in map(_record, outputs) if "vouched" in record})


@cache
def _record(output: Path) -> dict[str, Any]:
    """A process asks only once the jobs that write these have ended, and then for every row of every table."""
    return record_of(output)
