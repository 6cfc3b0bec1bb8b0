"""Scores one row's predictions of one seed on every split, and resamples them for all the tables."""

from pathlib import Path

from vltint._base import fingerprints
from vltint._base.layout import DataPaths, ResultPaths
from vltint._workflow.job import Task
from vltint.config.study import Study
from vltint.data.predictions import Predictions, load_predictions
from vltint.data.splits import References, read_split
from vltint.metrics.fairness import align, require_readable
from vltint.metrics.paragraphs import evaluate_paragraphs, evaluate_sentences
from vltint.reporting.results import Scored, write_scores


def run(task: Task, dataset: str, row: str, seed: int) -> None:
    for split in task.study.datasets[dataset].evaluated:
        scored = Scored(dataset, row, seed, split)
        score_file(task.study, scored, load_predictions(ResultPaths(task.study.name).predictions(*scored)))


def split_file(study: Study, dataset: str, split: str) -> Path:
    data, skips = DataPaths(study.name, dataset), study.datasets[dataset].missing_videos == "skip"
    return (data.usable if skips else data.annotations)(split)


def score_file(study: Study, scored: Scored, given: Predictions, references: References | None = None) -> None:
    """Against the split's references, unless others are given."""
    protocols = study.datasets[scored.dataset].protocols
    videos, of_split = read_split(split_file(study, scored.dataset, scored.split))
    references = references or of_split
    for protocol in protocols:
        remedy = f"set datasets.{scored.dataset}.protocols to [{{}}]"
        require_readable(references, protocol, f"{scored.dataset} {scored.split}", remedy, warns=False)
    if scored.row in study.systems:
        annotated = [{video.id: video.events for video in videos}]
        evaluations = evaluate_paragraphs(given, references, annotated, protocols, tokenises=True)
    else:
        sentences = align(given, references).sentences
        evaluations = {protocol: evaluate_sentences(sentences, references, protocol) for protocol in protocols}
    record = {
        "key": fingerprints.of_value([given.sentences, references.paragraphs]),
        "references": references.fingerprint,
        "protocols": {protocol: each.figures for protocol, each in evaluations.items()},
    }
    write_scores(study, scored, record, {protocol: each.resampled() for protocol, each in evaluations.items()})
