"""Scores one run of a row on its splits, and resamples the scores for all the tables."""

from dataclasses import replace
from pathlib import Path

from vltint._base import fingerprints
from vltint._base.files import write_record
from vltint._base.layout import seed_of
from vltint._workflow.job import Task
from vltint.data.predictions import load_predictions
from vltint.data.splits import read_split
from vltint.metrics.base import build_metric
from vltint.metrics.evaluation import Evaluation
from vltint.metrics.fairness import align, require_readable
from vltint.metrics.paragraphs import evaluate_paragraphs, evaluate_sentences
from vltint.metrics.registry import BUILT_IN
from vltint.reporting.results import write_statistics


def score(task: Task, dataset: str, row: str, run: str) -> None:
    protocols, settings = task.study.datasets[dataset].protocols, task.study.row_in(row)
    users = {name: build_metric(each.metric, each.options) for name, each in task.study.metrics.items()}
    metrics = {**BUILT_IN, **users}
    described = {name: {"title": each.title, "higher_is_better": each.higher_is_better} for name, each in users.items()}
    files = zip(task.input.predictions, task.input.references, task.output.scores, task.output.statistics, strict=True)
    for predictions, annotations, scores, statistics in files:
        given, (videos, references) = load_predictions(predictions), read_split(annotations)
        # Messages name the user's file, where there is one.
        given = replace(given, path=Path(settings.files.get((dataset, annotations.stem, seed_of(run)), given.path)))
        references = settings.references(references, given.videos)
        for protocol in protocols:
            remedy = f"set datasets.{dataset}.protocols to [{{}}]"
            require_readable(references, protocol, f"{dataset} {annotations.stem}", remedy, warns=False)
        if settings.writes_tokens:
            sentences = align(given, references).sentences
            evaluations: dict[str, Evaluation] = {
                each: evaluate_sentences(sentences, references, each, metrics) for each in protocols
            }
        else:
            annotated = [{video.id: video.events for video in videos}]
            evaluations = evaluate_paragraphs(given, references, annotated, protocols, metrics, tokenises=True)
        write_statistics(statistics, {protocol: each.resampled() for protocol, each in evaluations.items()})
        record = {
            "key": fingerprints.of_value([given.sentences, references.paragraphs]),
            "references": references.fingerprint,
            "protocols": {protocol: each.figures for protocol, each in evaluations.items()},
        }
        write_record(scores, "results", record | ({"metrics": described} if users else {}))
