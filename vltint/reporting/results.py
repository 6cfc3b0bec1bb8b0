"""A study's scored rows, as stored."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from vltint._files import read_arrays, read_record, write_arrays, write_record
from vltint._layout import ResultPaths
from vltint.config.study import Study
from vltint.metrics.scores import Statistics


class Scored(NamedTuple):
    """One predictions file of a study."""

    dataset: str
    row: str
    seed: int | None  # None for a control without a model, and for another system's file
    split: str


def scored_files(study: Study) -> Iterator[tuple[Scored, Path]]:
    paths = ResultPaths(study.name)
    for name, dataset in study.datasets.items():
        for split in dataset.evaluated:
            for row in study.seeded_rows:
                for seed in study.seeds:
                    yield Scored(name, row, seed, split), paths.predictions(name, row, seed, split)
            for row in study.controls_of(name, split):
                yield Scored(name, row, None, split), paths.predictions(name, row, None, split)
            for row, files in study.systems.items():
                if split in files.get(name, {}):
                    yield Scored(name, row, None, split), Path(files[name][split]).expanduser()


def write_scores(study: Study, scored: Scored, record: dict[str, Any], statistics: dict[str, Statistics]) -> None:
    paths = ResultPaths(study.name)
    arrays = {f"{protocol}/{name}": rows for protocol, each in statistics.items() for name, rows in each.items()}
    write_arrays(paths.statistics(*scored), "results", arrays, {})
    write_record(paths.scores(*scored), "results", record)


def read_scores(study: Study, scored: Scored) -> dict[str, Any]:
    """Under `protocols`, what `vltint score --json` gives for each."""
    return read_record(ResultPaths(study.name).scores(*scored), "results")


def read_statistics(study: Study, scored: Scored, protocol: str) -> Statistics:
    return statistics_in(ResultPaths(study.name).statistics(*scored), protocol)


def statistics_in(path: Path, protocol: str) -> Statistics:
    arrays, _ = read_arrays(path, "results")
    return {key.partition("/")[2]: rows for key, rows in arrays.items() if key.startswith(f"{protocol}/")}
