"""Scores all of a data set's predictions, with one METEOR process. Files that are unchanged are skipped."""

from functools import cache

from tqdm import tqdm

from vltint import _fingerprints
from vltint._datasets.predictions import read_predictions
from vltint._datasets.splits import References, read_split
from vltint._evaluation.meteor import Meteor
from vltint._evaluation.metrics import measure
from vltint._evaluation.protocols import PROTOCOLS
from vltint._evaluation.results import Scored, is_intact, read_scores, scored_files, write_scores
from vltint._evaluation.scoring import align, describe, warn_of_oddities
from vltint._layout import DataPaths, ResultPaths
from vltint._pipeline.job import Task


def run(task: Task, dataset: str) -> None:
    study, data = task.study, DataPaths(task.study.name, dataset)

    @cache
    def references_for(split: str) -> References:
        return read_split(
            data.usable(split) if study.datasets[dataset].missing_videos == "skip" else data.annotations(split)
        )[1]

    files = [(scored, path) for scored, path in scored_files(study) if scored.dataset == dataset]
    with Meteor() as meteor:
        for scored, path in tqdm(files, desc=f"score {dataset}", unit="file", disable=None):
            given, references = read_predictions(path), references_for(scored.split)
            key = _fingerprints.of_value([given, references.paragraphs])
            if not task.forced and _is_scored(task, scored, key, meteor.available):
                continue
            predictions = align(path, given, references)
            if scored.seed is None:
                warn_of_oddities(path, len(given), predictions, references, "vltint")
            statistics = {protocol: measure(predictions, references, protocol, meteor) for protocol in PROTOCOLS}
            scores = {protocol: describe(each, references, protocol) for protocol, each in statistics.items()}
            record = {
                "key": key,
                "code": task.code,
                "references": references.fingerprint,
                "protocols": scores,
            }
            write_scores(study, scored, record, statistics)


def _is_scored(task: Task, scored: Scored, key: str, with_meteor: bool) -> bool:
    paths = ResultPaths(task.study.name)
    if not (paths.scores(*scored).exists() and paths.statistics(*scored).exists()):
        return False
    record = read_scores(task.study, scored)
    complete = not with_meteor or all(scores["M"] is not None for scores in record["protocols"].values())
    return (
        record["key"] == key
        and record["code"] in task.accepted_code
        and complete
        and is_intact(task.study, scored, record)
    )
