"""A study's scored rows, as stored."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from vltint._base.files import read_arrays, read_record, write_arrays
from vltint._base.layout import EvaluationPaths, ResultPaths
from vltint._study.study import Study
from vltint.metrics.registry import BUILT_IN
from vltint.metrics.significance import Resampled, resample


class Scored(NamedTuple):
    """One run of a row on one split."""

    study: str
    dataset: str
    row: str
    seed: int | None
    split: str

    @property
    def paths(self) -> EvaluationPaths:
        return ResultPaths(self.study).evaluation(self.dataset, self.row, self.seed)

    @property
    def predictions(self) -> Path:
        return self.paths.predictions(self.split)

    @property
    def scores(self) -> Path:
        return self.paths.scores(self.split)

    @property
    def statistics(self) -> Path:
        return self.paths.statistics(self.split)

    def read(self) -> dict[str, Any]:
        """Under `protocols`, what `vltint score --json` gives for each."""
        return read_record(self.scores, "results")


def runs_of(study: Study, dataset: str, split: str, row: str) -> list[Scored]:
    seeds = study.rows[row].seeds.get((dataset, split), ()) if row in study.rows else ()
    return [Scored(study.name, dataset, row, seed, split) for seed in seeds]


def scored_runs(study: Study) -> Iterator[Scored]:
    return (scored for split in study.scored_splits for row in study.rows for scored in runs_of(study, *split, row))


def write_statistics(path: Path, runs: dict[str, Resampled]) -> None:
    """`runs` has one for each protocol."""
    arrays = {f"{protocol}/{name}": rows for protocol, run in runs.items() for name, rows in run.statistics.items()}
    arrays |= {f"resampled/{protocol}/{n}": each for protocol, run in runs.items() for n, each in run.scores.items()}
    write_arrays(path, "results", arrays, {})


def read_statistics(path: Path, protocol: str) -> Resampled:
    arrays, _ = read_arrays(path, "results")
    statistics, scores = (
        {key.removeprefix(prefix): rows for key, rows in arrays.items() if key.startswith(prefix)}
        for prefix in (f"{protocol}/", f"resampled/{protocol}/")
    )
    return (
        Resampled(statistics, scores) if scores else resample(statistics, BUILT_IN)
    )  # an old run on a server has none
