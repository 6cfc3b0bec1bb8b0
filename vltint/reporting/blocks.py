"""A study's stored scores, with all that a table must say of them."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from vltint._base.files import read_record
from vltint._base.layout import DataPaths, ResultPaths
from vltint._study.study import Study
from vltint.config.data import HOLDOUT, TRAIN
from vltint.config.decoding import DecodingSettings
from vltint.config.names import CIDER
from vltint.config.sweeps import flat, values_note
from vltint.config.text import Latex
from vltint.metrics.significance import FEWEST_VIDEOS, SIGNIFICANCE, paired_bootstrap
from vltint.reporting import published
from vltint.reporting.measured import Block, MetricNotes, Result, RowNotes, SplitNotes, metric_notes, over_seeds
from vltint.reporting.origins import versions_of, vouched_for_data, vouched_for_row
from vltint.reporting.results import Scored, read_statistics, runs_of


def block_of(study: Study, dataset: str, split: str, protocol: str, rows: Iterable[str]) -> Block:
    """The results of those rows that are scored on the split. A sweep's name stands for its best trial."""
    results = {}
    for row in rows:
        if runs := runs_of(study, dataset, split, trial := best_trial(study, dataset, row)):
            records, variant = [scored.read() for scored in runs], study.variants.get(trial)
            results[row] = Result(
                over_seeds([row_notes(study, row, *each) for each in zip(runs, records, strict=True)]),
                split_notes(study, dataset, split, records[0]),
                [record["protocols"][protocol] for record in records],
                cache(lambda runs=runs: [read_statistics(scored.statistics, protocol) for scored in runs]),
                dict(flat(variant.model_dump(mode="json"))) if variant else {},
            )
    return Block(dataset, split, results)


def best_trial(study: Study, dataset: str, row: str) -> str:
    """Of a sweep. Any other row stands for itself."""
    return best_of(study, dataset, list(study.sweeps.get(row, [row])))


def best_of(study: Study, dataset: str, trials: Sequence[str]) -> str:
    """The trial with the best validation score, averaged over the seeds. Of equals, it is the first."""
    if len(trials) == 1:
        return trials[0]
    settings, (name, metric) = study.datasets[dataset], choosing_metric(study, dataset, trials)

    def mean(trial: str) -> float:
        runs = runs_of(study, dataset, settings.validation, trial)
        return statistics.fmean(scored.read()["protocols"][settings.protocol][name] for scored in runs)

    return (max if metric.higher_is_better else min)(trials, key=mean)


def choosing_metric(study: Study, dataset: str, trials: Iterable[str]) -> tuple[str, MetricNotes]:
    """The metric that compares these trials, which is the one that picks the first trial's epoch."""
    first = next(iter(trials))
    name, scored = (
        study.variants[first].training.metric,
        runs_of(study, dataset, study.datasets[dataset].validation, first),
    )
    notes = metric_notes(scored[0].read().get("metrics", {}))[name]
    return name, notes._replace(title=notes.title or name)


def split_notes(study: Study, dataset: str, split: str, scores: dict[str, Any]) -> SplitNotes:
    settings = study.datasets[dataset]
    coverage = read_record(DataPaths(study.name, dataset).coverage, "data")["splits"]
    training = coverage.get(TRAIN, {}) if study.variants else {}
    users = (each for each in settings.published if each.split == split and each not in published.built_in())
    return SplitNotes(
        title=settings.title or dataset,
        is_synthetic=bool(settings.synthetic),
        features=features_note(study, dataset),
        usable=coverage[split]["usable"],
        videos=coverage[split]["videos"],
        trained_on=training.get("usable", 0),
        training_videos=training.get("videos", 0),
        skips_missing=settings.missing_videos == "skip",
        is_validation=split == settings.validation,
        references=scores["references"],
        also_scored=training.get("also_scored", 0),
        vouched=vouched_for_data(study, dataset),
        metrics=scores.get("metrics", {}),
        published=[each.model_dump() for each in users],
        main_rows=settings.main_rows,
        held_out=coverage[HOLDOUT]["usable"] if settings.holdout else 0,
        silent=coverage[split].get("silent", {}),
    )


def features_note(study: Study, dataset: str) -> str:
    network = study.extractors.transcriber
    speech = f"Speech from {network.folder.name if network.folder else network.name}."
    return " ".join(filter(None, [_pictures_note(study, dataset), speech * study.transcribes(dataset)]))


def _pictures_note(study: Study, dataset: str) -> str:
    if not study.parts:
        return "" if study.lists_videos(dataset) else "No video was read."
    if imported := study.datasets[dataset].features:
        return f"Imported {imported.kind} features."
    if study.datasets[dataset].is_streams_alone:
        return "Imported features."
    name = study.extractors.name
    if ":" in name:
        return f"Features from {name}."
    changed = [
        f"{role} {network.folder.name if network.folder else network.name}"
        for role, network in study.extractors.changed_networks.items()
    ]
    title = {"siglip": "SigLIP", "clip": "X-CLIP and CLIP"}.get(name, name.title())
    return f"{title} features{', with ' if changed else ''}{', '.join(changed)}."


def row_notes(study: Study, name: str, scored: Scored, scores: dict[str, Any]) -> RowNotes:
    """The notes on one run. `name` is its row's, or that of the sweep whose best trial it is."""
    row, printed, dataset = study.rows[scored.row], study.names.get(name), study.datasets[scored.dataset]
    decoding = study.variants[row.variant].decoding if row.variant else None
    counts, clauses = scores["protocols"][dataset.protocol], [row.explanation]
    if trials := study.sweeps.get(name):
        metric = choosing_metric(study, scored.dataset, trials)[1].title
        clauses += [
            f"uses {values_note(trials[row.name])}, "
            f"the best of {len(trials)} settings by {metric} on {dataset.validation}"
        ]
    notes = RowNotes(
        row.section,
        study.title_of(name),
        cite=(printed and printed.cite) or "",
        note=row.coverage_note(counts["predicted"], counts["videos"]),
        decoding=_decoding_note(decoding) if decoding else None,
        explanation=", and ".join(filter(None, clauses)),
        is_paired=row.is_paired,
        is_chosen=bool(trials),
        blocks_ngrams=bool(decoding and decoding.block_ngrams),
        vouched=vouched_for_row(study, scored),
        versions={library: [version] for library, version in versions_of(study, scored).items()},
        shared_note=row.shared_note,
        reads_features=bool(row.variant or row.streams),
        reads=row.reads,
        rewards=_rewards(study, row.variant, scored) if row.variant else [],
        latex=printed.name.latex if printed and isinstance(printed.name, Latex) else "",
    )
    if row.swapped and scored.seed == study.seeds[0]:
        return _beside_swapped(notes, scored, scored._replace(row=row.swapped), dataset.protocol)
    return notes


def _rewards(study: Study, variant: str, scored: Scored) -> list[str]:
    """From the model's record, since the model that it started from may have been trained on a metric too."""
    run = ResultPaths(study.name).model(scored.dataset, study.model_of(variant), str(scored.seed)).run
    return read_record(run, "results").get("rewards", []) if study.variants[variant].start else []


def _decoding_note(settings: DecodingSettings) -> str:
    sampling = settings.model_dump(include={"temperature", "top_k", "top_p"}, exclude_none=True)
    parts = [
        f"beam {settings.beam}" if settings.beam > 1 else "",
        f"length penalty {settings.length_penalty:g}" if settings.beam > 1 and settings.length_penalty != 1 else "",
        f"sampled with {values_note(sampling)}" if sampling else "",
        f"no repeated {settings.block_ngrams}-grams" if settings.block_ngrams else "",
    ]
    return ", ".join(filter(None, parts))


def _beside_swapped(notes: RowNotes, scored: Scored, swapped: Scored, protocol: str) -> RowNotes:
    """A model beats its swapped row if its CIDEr is higher, and significantly so where the videos allow a test."""
    runs = (read_statistics(each.statistics, protocol) for each in (scored, swapped))
    seeing, misled = (run._replace(scores={CIDER: run.scores[CIDER]}) for run in runs)
    test = paired_bootstrap([seeing], [misled])[CIDER]
    is_clear = test["p"] < SIGNIFICANCE or len(seeing.statistics[CIDER]) < FEWEST_VIDEOS
    return replace(
        notes, swapped_cider=float(misled.scores[CIDER][0]), beats_swapped=test["difference"] > 0 and is_clear
    )
