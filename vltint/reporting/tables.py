"""What stands in each of a study's tables."""

from vltint._files import read_record, write_text
from vltint._layout import RUN, DataPaths, ResultPaths
from vltint.config.study import Study
from vltint.data.predictions import read_predictions
from vltint.data.sample import PROBES
from vltint.data.splits import read_split
from vltint.metrics.protocols import DEFAULT_PROTOCOL, PROTOCOLS
from vltint.metrics.scores import LOWER_IS_BETTER, METRICS, diversity_words
from vltint.reporting import published
from vltint.reporting.catalogue import TITLES, control_rows, score_tables, shown_elsewhere, table_rows
from vltint.reporting.formats import csv, latex, markdown
from vltint.reporting.notes import SYNTHETIC, seeds_note
from vltint.reporting.scores import SplitScores, data_kind
from vltint.reporting.table import Cell, Column, Kind, Row, Table

_METRIC_COLUMNS = [Column(name, "lower" if name in LOWER_IS_BETTER else "higher") for name in METRICS]


def build_tables(study: Study) -> list[Table]:
    tables = []
    for name, dataset in study.datasets.items():
        scores = {(split, p): SplitScores(study, name, split, p) for split in dataset.evaluated for p in PROTOCOLS}
        tables += [_score_table(scores[split, p], table) for split, p, table in score_tables(study, name)]
        tables += [diagnosis_table(study, name)] if dataset.synthetic else []
        tables.append(cost_table(study, name))
    return tables


def write_table(study: Study, table: Table) -> None:
    for suffix, render in (("tex", latex), ("md", markdown), ("csv", csv)):
        write_text(ResultPaths(study.name).tables / f"{table.name}.{suffix}", render(table))


def score_table(study: Study, dataset: str, split: str, protocol: str, table: str) -> Table:
    return _score_table(SplitScores(study, dataset, split, protocol), table)


def _title(study: Study, dataset: str) -> str:
    return study.datasets[dataset].title or dataset


def _score_table(scores: SplitScores, table: str) -> Table:
    study, dataset, split = scores.study, scores.dataset, scores.split
    names = table_rows(study, dataset, split, table, scores.references == published.YOUCOOK2_VAL)
    elsewhere = shown_elsewhere(study, dataset, split)
    quoted = [
        row for row in scores.published_rows() if row.name in names or (table == "main" and row.name not in elsewhere)
    ]
    if table != "main" and len(quoted) < 2:  # one row alone is no ablation
        quoted = []
    rows = scores.rows(names) + quoted
    return Table(
        f"{table}.{dataset}.{split}.{scores.protocol}",
        f"{TITLES[table]}: {_title(study, dataset)}, {split}",
        scores.caption(rows),
        _METRIC_COLUMNS,
        rows,
        headline=(split, scores.protocol) == (study.datasets[dataset].evaluated[-1], DEFAULT_PROTOCOL),
    )


def diagnosis_table(study: Study, dataset: str) -> Table:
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
    for name in sorted(study.seeded_rows, key=lambda name: name in control_rows(study)):
        runs = [accuracies(name, seed) for seed in study.seeds]
        cells = {probe: Cell.of([run[probe] for run in runs]) for probe in PROBES}
        kind: Kind = "control" if name in control_rows(study) else "ours"
        rows.append(Row(name, cells, kind, details=data_kind(study, dataset)))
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


def cost_table(study: Study, dataset: str) -> Table:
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
