"""A study's scored rows, as stored."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from vltint._files import read_arrays, read_record, write_arrays, write_record
from vltint._layout import ResultPaths
from vltint.config.study import Study
from vltint.metrics.significance import Resampled, resample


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
                    path, copy = Path(files[name][split]).expanduser(), paths.copy_of(name, row, files[name][split])
                    yield Scored(name, row, None, split), copy if copy.exists() and not path.exists() else path


def write_scores(study: Study, scored: Scored, record: dict[str, Any], runs: dict[str, Resampled]) -> None:
    paths = ResultPaths(study.name)
    arrays = {f"{protocol}/{name}": rows for protocol, run in runs.items() for name, rows in run.statistics.items()}
    arrays |= {f"resampled/{protocol}/{n}": each for protocol, run in runs.items() for n, each in run.scores.items()}
    write_arrays(paths.statistics(*scored), "results", arrays, {})
    write_record(paths.scores(*scored), "results", record)


def read_scores(study: Study, scored: Scored) -> dict[str, Any]:
    """Under `protocols`, what `vltint score --json` gives for each."""
    return read_record(ResultPaths(study.name).scores(*scored), "results")


def read_statistics(study: Study, scored: Scored, protocol: str) -> Resampled:
    return statistics_in(ResultPaths(study.name).statistics(*scored), protocol)


def statistics_in(path: Path, protocol: str) -> Resampled:
    arrays, _ = read_arrays(path, "results")
    statistics, scores = (
        {key.removeprefix(prefix): rows for key, rows in arrays.items() if key.startswith(prefix)}
        for prefix in (f"{protocol}/", f"resampled/{protocol}/")
    )
    return Resampled(statistics, scores) if scores else resample(statistics)  # version 0.1 stored no resamples
