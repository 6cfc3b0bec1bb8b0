"""A study's scored rows, as stored."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from vltint._base.files import read_arrays, read_record, write_arrays, write_record
from vltint._base.layout import ResultPaths
from vltint.config.study import Study
from vltint.metrics.significance import Resampled, resample


class Scored(NamedTuple):
    """One predictions file of a study."""

    dataset: str
    row: str
    seed: int | None  # None for a control without a model, and for another system's file
    split: str


def scored_files(study: Study) -> Iterator[tuple[Scored, Path]]:
    """Each with its predictions. Those of another system are the copy of what was read from its file."""
    paths = ResultPaths(study.name)
    for name, dataset in study.datasets.items():
        for split in dataset.evaluated:
            for row in study.seeded_rows:
                for seed in study.seeds:
                    yield Scored(name, row, seed, split), paths.predictions(name, row, seed, split)
            for row in study.swap_checks:
                yield Scored(name, row, study.seeds[0], split), paths.predictions(name, row, study.seeds[0], split)
            for row in study.controls_of(name, split):
                yield Scored(name, row, None, split), paths.predictions(name, row, None, split)
            for row, files in study.systems.items():
                if split in files.get(name, {}):
                    yield Scored(name, row, None, split), paths.copy_of(name, row, files[name][split])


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
    return Resampled(statistics, scores) if scores else resample(statistics)  # an old run on a server has none
