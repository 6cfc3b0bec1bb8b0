"""Which tables a study has, and what stands in each."""

from collections.abc import Iterator
from typing import Any

from vltint._config.study import SWAPPED, Study
from vltint._datasets.predictions import read_predictions
from vltint._datasets.splits import read_split
from vltint._datasets.synthetic import PROBES
from vltint._evaluation.metrics import LOWER_IS_BETTER, METRICS, diversity_words
from vltint._evaluation.protocols import DEFAULT_PROTOCOL, PROTOCOLS
from vltint._files import read_record
from vltint._layout import RUN, DataPaths, ResultPaths
from vltint._reporting import published
from vltint._reporting.scores import SYNTHETIC, SplitScores, data_kind, seeds_note
from vltint._reporting.table import Cell, Column, Row, Table

_MAIN = ("vanilla", "transformer-xl", "transformer-xlrg", "mart", "released", "vltint")
_ABLATIONS = {
    "streams": ("Streams", ("env", "agent", "lang", "env-agent", "env-lang", "agent-lang", "vltint")),
    "scene-words": ("Source of scene words", ("detector-words", "vltint")),
    "attention": ("Attention", ("soft-attention", "hard-attention", "vltint")),
    "decoder": ("Decoder", ("no-memory", "rnn-decoder", "vltint")),
    "loss": ("Loss", ("mle-loss", "vltint")),
}
_METRIC_COLUMNS = [Column(name, "lower" if name in LOWER_IS_BETTER else "higher") for name in METRICS]


def summarise(study: Study) -> dict[str, Any]:
    """{dataset: {split: {row: {protocol: {metric: mean}}}}}"""
    summary: dict[str, Any] = {}
    for name in study.datasets:
        for scores in _split_scores(study, name):
            for row, means in scores.means().items():
                summary.setdefault(name, {}).setdefault(scores.split, {}).setdefault(row, {})[scores.protocol] = means
    return summary


def build_tables(study: Study) -> list[Table]:
    tables = []
    for name, dataset in study.datasets.items():
        tables += [table for scores in _split_scores(study, name) for table in _score_tables(scores)]
        tables += [_diagnosis(study, name)] if dataset.synthetic else []
        tables.append(_cost(study, name))
    return tables


def _split_scores(study: Study, dataset: str) -> list[SplitScores]:
    return [SplitScores(study, dataset, split, p) for split in study.datasets[dataset].evaluated for p in PROTOCOLS]


def _title(study: Study, dataset: str) -> str:
    return study.datasets[dataset].title or dataset


def _score_tables(scores: SplitScores) -> Iterator[Table]:
    study, rows = scores.study, scores.rows
    ablations = {key: entry for key, entry in _ABLATIONS.items() if len(rows.keys() & entry[1]) > 1}
    elsewhere = {name for _, names in ablations.values() for name in names} - {study.lead}
    if scores.references == published.YOUCOOK2_VAL:
        elsewhere.discard("env-lang")
    main = (
        *_MAIN,
        *(name for name in (*study.variants, *study.systems) if name not in (*_MAIN, *elsewhere)),
        SWAPPED,
    )
    headline = (scores.split, scores.protocol) == (
        study.datasets[scores.dataset].evaluated[-1],
        DEFAULT_PROTOCOL,
    )

    for key, (title, names) in {"main": ("Main results", main), **ablations}.items():
        shown = [rows[name] for name in names if name in rows]
        quoted = [
            row for row in scores.published_rows() if row.name in names or (key == "main" and row.name not in elsewhere)
        ]
        if key != "main" and len(quoted) < 2:  # one row alone is no ablation
            quoted = []
        yield Table(
            f"{key}.{scores.dataset}.{scores.split}.{scores.protocol}",
            f"{title}: {_title(study, scores.dataset)}, {scores.split}",
            scores.caption(shown + quoted),
            _METRIC_COLUMNS,
            shown + quoted,
            headline,
        )


def _diagnosis(study: Study, dataset: str) -> Table:
    split, results = study.datasets[dataset].evaluated[-1], ResultPaths(study.name)
    videos, _ = read_split(DataPaths(study.name, dataset).usable(split))
    truths = [set(diversity_words(event.sentence)) for video in videos for event in video.events]
    is_later = [turn > 0 for video in videos for turn in range(len(video.events))]

    def accuracies(row: str, seed: int) -> dict[str, float]:
        written = read_predictions(results.predictions(dataset, row, seed, split))
        sentences = [set(diversity_words(sentence)) for video in videos for sentence in written[video.id]]
        shares = {}
        for probe, words in PROBES.items():
            events = zip(sentences, truths, is_later, strict=True)
            right = [
                said & set(words) == true & set(words) for said, true, later in events if later or probe != "memory"
            ]
            shares[probe] = 100 * sum(right) / max(len(right), 1)
        return shares

    rows = []
    for name in (*study.variants, SWAPPED):
        runs = [accuracies(name, seed) for seed in study.seeds]
        cells = {probe: Cell.of([run[probe] for run in runs]) for probe in PROBES}
        rows.append(Row(name, cells, "control" if name == SWAPPED else "ours", details=data_kind(study, dataset)))
    caption = (
        f"{SYNTHETIC} Percent of sentences with the right word that only each source can tell: the place, the "
        f"player's colour, the object and, after the first event, the time of day. Chance is 25. {seeds_note(study)}"
    )
    columns = [Column(probe, None, 0) for probe in PROBES]
    return Table(
        f"diagnosis.{dataset}",
        f"What each model can see: {_title(study, dataset)}, {split}",
        caption,
        columns,
        rows,
    )


def _cost(study: Study, dataset: str) -> Table:
    results, rows, devices = ResultPaths(study.name), [], set()
    columns = [
        Column("Parameters (M)", "lower"),
        Column("GFLOP/video", "lower", 3),
        Column("Training (s/epoch)", "lower", 1),
        Column("Decoding (ms/video)", "lower", 1),
    ]
    for name in study.variants:
        figures = []
        for seed in study.seeds:
            run = read_record(results.model(dataset, name, seed) / RUN, "results")
            decoding = read_record(results.decoding(dataset, name, seed), "results")["seconds_per_video"]
            figures.append(
                [
                    run["parameters"] / 1e6,
                    run["flops_per_video"] / 1e9,
                    run["seconds_per_epoch"],
                    1000 * decoding,
                ]
            )
            devices.add(run["device"])
        cells = {
            column.name: Cell.of(values) for column, values in zip(columns, zip(*figures, strict=True), strict=True)
        }
        cells[columns[0].name] = Cell(figures[0][0])  # the same for every seed
        rows.append(Row(name, cells, details=data_kind(study, dataset)))
    caption = (
        f"{SYNTHETIC + ' ' if study.datasets[dataset].synthetic else ''}Operations are those of a teacher-forced "
        f"forward pass, over the first 16 training videos. Times are on {'; '.join(sorted(devices))}, with other "
        f"jobs perhaps running. {seeds_note(study)}"
    )
    return Table(f"cost.{dataset}", f"Cost: {_title(study, dataset)}", caption, columns, rows)
