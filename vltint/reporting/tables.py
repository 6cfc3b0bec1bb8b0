"""What stands in each of a study's tables."""

from dataclasses import replace

from vltint._base.files import read_record, write_text
from vltint._base.layout import RUN, DataPaths, ResultPaths
from vltint.config.study import Study
from vltint.data.predictions import read_predictions
from vltint.data.sample import PROBES
from vltint.data.splits import read_split
from vltint.metrics.variety import diversity_words
from vltint.reporting import catalogue, published
from vltint.reporting.assembly import Assembly
from vltint.reporting.catalogue import Plan, control_rows
from vltint.reporting.formats import FORMATS
from vltint.reporting.notes import SYNTHETIC, seeds_note, title_of
from vltint.reporting.scores import block_of
from vltint.reporting.sweeps import sweep_table
from vltint.reporting.table import Cell, Column, Kind, Row, Table


def build_tables(study: Study) -> list[Table]:
    tables = [score_table(study, name, plan) for name, plan in catalogue.plans(study).items()]
    tables += [sweep_table(study, *place) for place in catalogue.sweep_tables(study).values()]
    for name, dataset in study.datasets.items():
        tables += [diagnosis_table(study, name)] if dataset.synthetic else []
        tables.append(cost_table(study, name))
    return tables


def write_table(study: Study, table: Table) -> None:
    for suffix, render in FORMATS.items():
        write_text(ResultPaths(study.name).tables / f"{table.name}.{suffix}", render(table))


def score_table(study: Study, name: str, plan: Plan) -> Table:
    rows = [*(line.row for line in catalogue.lines(study, plan)), *filter(None, [plan.settings.against])]
    every = (block_of(study, dataset, split, plan.protocol, rows) for dataset, split in plan.splits)
    blocks = [block for block in every if block.results]
    is_youcook2 = any(block.facts.references == published.YOUCOOK2_VAL for block in blocks)
    lines, elsewhere = catalogue.lines(study, plan, is_youcook2), catalogue.rows_elsewhere(study, plan.splits)
    table = Assembly(plan.settings, blocks, plan.protocol, lines, study.lead_row, study.names, elsewhere).table(name)
    (dataset, split), per = plan.splits[-1], plan.settings.per
    is_last = "split" in per and split == study.datasets[dataset].evaluated[-1]
    return replace(table, headline=not per or (is_last and plan.protocol == study.datasets[dataset].protocol))


def _title(study: Study, dataset: str) -> str:
    return study.datasets[dataset].title or dataset


def _data_kind(study: Study, dataset: str) -> dict[str, object]:
    return {"data": "synthetic" if study.datasets[dataset].synthetic else "real"}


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
        rows.append(Row(name, cells, kind, details=_data_kind(study, dataset), title=title_of(study, name)))
    caption = (
        f"{SYNTHETIC} Percent of sentences with the right word that only each source can tell: the place, the "
        "player's colour, the object and, after the first event, the time of day. Chance is 25. "
        + seeds_note(len(study.seeds))
    )
    columns = [Column(probe, None, 0) for probe in PROBES]
    return Table(
        f"diagnosis.{dataset}",
        f"What each model can see on {_title(study, dataset)} ({split})",
        caption,
        columns,
        rows,
    )


def cost_table(study: Study, dataset: str) -> Table:
    results, rows = ResultPaths(study.name), []
    timing = read_record(results.timing(dataset), "results")
    columns = [
        Column("Parameters (M)", "lower"),
        Column("GFLOP/video", "lower", 3),
        Column("Training (s/epoch)", "lower", 1),
        Column("Decoding (ms/video)", "lower", 1),
    ]
    for name in study.variants:
        model = study.model_of(name)
        runs = [read_record(results.model(dataset, model, seed) / RUN, "results") for seed in study.seeds]
        figures = [
            Cell(runs[0]["parameters"] / 1e6),  # the same for every seed
            Cell.of([run["flops_per_video"] / 1e9 for run in runs]),
            Cell.of([turn["seconds_per_epoch"] for turn in timing["rounds"][model]]),
            Cell.of([1000 * turn["seconds_per_video"] for turn in timing["rounds"][name]]),
        ]
        cells = {column.name: cell for column, cell in zip(columns, figures, strict=True)}
        rows.append(Row(name, cells, details=_data_kind(study, dataset), title=title_of(study, name)))
    caption = (
        f"{SYNTHETIC + ' ' if study.datasets[dataset].synthetic else ''}Operations are those of a teacher-forced "
        f"forward pass, over the first 16 training videos. {seeds_note(len(study.seeds))} Times are of seed "
        f"{study.seeds[0]}'s models, which took turns in one job on {timing['device']}: the mean and standard "
        f"deviation of {len(timing['rounds'][study.lead])} rounds, without loading. An epoch is scaled up from "
        f"{timing['training_videos']} training videos, and decoding is of {timing['validation_videos']} validation "
        "videos. The lowest is in bold and the second lowest underlined."
    )
    return Table(f"cost.{dataset}", f"Cost on {_title(study, dataset)}", caption, columns, rows)
