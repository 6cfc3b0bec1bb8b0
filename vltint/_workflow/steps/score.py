"""Scores one row's predictions of one seed on every split, with one METEOR process."""

from pathlib import Path

from vltint import _fingerprints
from vltint._layout import STATE, DataPaths, ResultPaths
from vltint._workflow.job import Task
from vltint.config.study import Study
from vltint.data.predictions import read_predictions
from vltint.data.splits import References, read_split
from vltint.metrics.meteor import Meteor, java_available
from vltint.metrics.paraphrases import paraphrases_for
from vltint.metrics.protocols import PROTOCOLS
from vltint.metrics.scores import measure
from vltint.metrics.scoring import align, describe, warn_of_oddities
from vltint.reporting.results import Scored, write_scores


def run(task: Task, dataset: str, row: str, seed: int) -> None:
    with meteor_for(task.study, dataset) as meteor:
        for split in task.study.datasets[dataset].evaluated:
            scored = Scored(dataset, row, seed, split)
            score_file(task.study, scored, ResultPaths(task.study.name).predictions(dataset, row, seed, split), meteor)


def meteor_for(study: Study, dataset: str) -> Meteor:
    """Every scoring job starts Java, so they share a table that is quick to load."""
    if not java_available():
        return Meteor()
    splits = [
        read_split(DataPaths(study.name, dataset).annotations(split))[1] for split in study.datasets[dataset].evaluated
    ]
    texts = (text for references in splits for each in references.paragraphs.values() for text in each)
    return Meteor(paraphrases_for(texts, STATE / "paraphrases"))


def references_of(study: Study, dataset: str, split: str) -> References:
    data, skips = DataPaths(study.name, dataset), study.datasets[dataset].missing_videos == "skip"
    return read_split((data.usable if skips else data.annotations)(split))[1]


def score_file(study: Study, scored: Scored, path: Path, meteor: Meteor, references: References | None = None) -> None:
    """Against the split's references, unless others are given."""
    given, references = read_predictions(path), references or references_of(study, scored.dataset, scored.split)
    predictions = align(path, given, references)
    if scored.row in study.systems:
        warn_of_oddities(path, len(given), predictions, references, "vltint")
    statistics = {protocol: measure(predictions, references, protocol, meteor) for protocol in PROTOCOLS}
    record = {
        "key": _fingerprints.of_value([given, references.paragraphs]),
        "references": references.fingerprint,
        "protocols": {protocol: describe(each, references, protocol) for protocol, each in statistics.items()},
    }
    write_scores(study, scored, record, statistics)
