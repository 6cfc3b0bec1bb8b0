"""A study's stored scores, ready for tables."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from vltint._base.files import read_record
from vltint._base.layout import DataPaths
from vltint.config.data import TRAIN
from vltint.config.study import HUMAN, Study
from vltint.metrics.scores import METRICS
from vltint.metrics.significance import FEWEST_VIDEOS, SIGNIFICANCE, paired_bootstrap
from vltint.reporting.catalogue import control_rows
from vltint.reporting.measured import Block, Facts, Remarks, Result, over_seeds
from vltint.reporting.notes import (
    ONE_REFERENCE,
    control_note,
    decoding_note,
    features_note,
    title_of,
    values_note,
    variant_note,
)
from vltint.reporting.origins import versions_of, vouched_for_data, vouched_for_row
from vltint.reporting.results import Scored, read_scores, read_statistics, scored_files
from vltint.reporting.table import Cell


def block_of(study: Study, dataset: str, split: str, protocol: str, rows: Iterable[str]) -> Block:
    """Those of the rows that the study has. A sweep's name stands for its best trial."""
    files, results = _files_by_row(study, dataset, split), {}
    for row in rows:
        own = best_trial(study, dataset, row) if row in study.sweeps else row
        if own in files:
            records = [read_scores(study, scored) for scored in files[own]]
            results[row] = Result(
                over_seeds([remarks_on(study, row, *each) for each in zip(files[own], records, strict=True)]),
                facts_of(study, dataset, split, records[0]),
                [record["protocols"][protocol] for record in records],
                cache(lambda own=own: [read_statistics(study, scored, protocol) for scored in files[own]]),
            )
    return Block(dataset, split, results)


def _files_by_row(study: Study, dataset: str, split: str) -> dict[str, list[Scored]]:
    by_row: dict[str, list[Scored]] = {}
    for scored, _ in scored_files(study):
        if (scored.dataset, scored.split) == (dataset, split):
            by_row.setdefault(scored.row, []).append(scored)
    return by_row


def best_trial(study: Study, dataset: str, sweep: str) -> str:
    return best_of(study, dataset, list(study.sweeps[sweep]))


def best_of(study: Study, dataset: str, trials: Sequence[str]) -> str:
    """By validation CIDEr, averaged over the seeds. Of equals, the first."""

    def cider(trial: str) -> float:
        settings = study.datasets[dataset]
        files = (Scored(dataset, trial, seed, settings.validation) for seed in study.seeds)
        return statistics.fmean(read_scores(study, scored)["protocols"][settings.protocol]["C"] for scored in files)

    return max(trials, key=cider) if len(trials) > 1 else trials[0]


def facts_of(study: Study, dataset: str, split: str, scores: dict[str, Any]) -> Facts:
    settings = study.datasets[dataset]
    coverage = read_record(DataPaths(study.name, dataset).coverage, "data")["splits"]
    return Facts(
        title=settings.title or dataset,
        is_synthetic=bool(settings.synthetic),
        features=features_note(study, dataset),
        usable=coverage[split]["usable"],
        videos=coverage[split]["videos"],
        trained_on=coverage[TRAIN]["usable"],
        training_videos=coverage[TRAIN]["videos"],
        skips_missing=settings.missing_videos == "skip",
        is_validation=split == settings.validation,
        references=scores["references"],
        also_scored=coverage[TRAIN].get("also_scored", 0),
        vouched=vouched_for_data(study, dataset),
    )


def remarks_on(study: Study, row: str, scored: Scored, scores: dict[str, Any]) -> Remarks:
    """On one seed of a row. For a sweep, `scored` is of its best trial."""
    printed, dataset = study.names.get(row), study.datasets[scored.dataset]
    title, cite, counts = title_of(study, row), (printed and printed.cite) or "", scores["protocols"][dataset.protocol]
    if row in study.sweeps:
        trials, own = study.sweeps[row], remarks_on(study, scored.row, scored, scores)
        choice = (
            f"uses {values_note(trials[scored.row])}, the best of {len(trials)} settings by CIDEr on "
            f"{dataset.validation}"
        )
        explanation = ", and ".join(filter(None, [own.explanation, choice]))
        return replace(own, title=title, cite=cite, explanation=explanation, is_chosen=True)
    versions = {name: [version] for name, version in versions_of(study, scored).items()}
    plain = Remarks("ours", title, cite, vouched=vouched_for_row(study, scored), versions=versions)
    if row in study.systems:
        partly = f"{counts['predicted']}/{counts['videos']} videos" if counts["predicted"] < counts["videos"] else ""
        return replace(plain, kind="given", note=partly)
    if row in study.seeded_rows:
        blocks_ngrams = bool(study.variants[study.variant_of(row)].decoding.block_ngrams)
        plain = replace(plain, decoding=decoding_note(study, row), blocks_ngrams=blocks_ngrams)
    if row in study.seeing and scored.seed == study.seeds[0]:
        plain = _beside_swapped(study, scored, plain)
    if row in (*control_rows(study), *study.controls):
        note = f"{ONE_REFERENCE}, {counts['videos']} videos" if row == HUMAN else ""
        return replace(plain, kind="control", note=note, explanation=control_note(study, row), is_paired=row != HUMAN)
    return replace(plain, explanation=variant_note(study, row))


def _beside_swapped(study: Study, scored: Scored, remarks: Remarks) -> Remarks:
    """A model beats its swapped row if its CIDEr is higher, and significantly so where the videos allow a test."""
    protocol = study.datasets[scored.dataset].protocol
    runs = (
        read_statistics(study, each, protocol) for each in (scored, scored._replace(row=study.swapped_row(scored.row)))
    )
    own, swapped = (run._replace(scores={"C": run.scores["C"]}) for run in runs)
    test = paired_bootstrap([own], [swapped])["C"]
    is_clear = test["p"] < SIGNIFICANCE or len(own.statistics["C"]) < FEWEST_VIDEOS
    return replace(
        remarks, swapped_cider=float(swapped.scores["C"][0]), beats_swapped=test["difference"] > 0 and is_clear
    )


def summarise(study: Study) -> dict[str, Any]:
    """{dataset: {split: {row: {protocol: {metric: mean}}}}}"""
    summary: dict[str, Any] = {}
    for name, dataset in study.datasets.items():
        best = {sweep: best_trial(study, name, sweep) for sweep in study.sweeps}
        for split in dataset.evaluated:
            by_row = _files_by_row(study, name, split)
            rows = {row: _means(study, files) for row, files in by_row.items() if row not in study.swap_checks}
            summary.setdefault(name, {})[split] = rows | {sweep: rows[trial] for sweep, trial in best.items()}
    return summary


def _means(study: Study, files: list[Scored]) -> dict[str, dict[str, float | None]]:
    runs = [read_scores(study, scored)["protocols"] for scored in files]
    cells = {p: {metric: Cell.of([run[p][metric] for run in runs]) for metric in METRICS} for p in runs[0]}
    return {p: {metric: cell.mean if cell else None for metric, cell in each.items()} for p, each in cells.items()}
