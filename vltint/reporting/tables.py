"""What stands in each of a study's tables."""

from vltint._base.files import read_record
from vltint._base.layout import DataPaths, ResultPaths
from vltint._study.study import Study
from vltint.data.predictions import read_predictions
from vltint.data.sample import PROBES
from vltint.data.splits import read_split
from vltint.metrics.variety import diversity_words
from vltint.reporting import catalogue
from vltint.reporting.assembly import Assembly, look_of
from vltint.reporting.blocks import block_of
from vltint.reporting.legend import captioned
from vltint.reporting.results import Scored, runs_of
from vltint.reporting.table import Cell, Column, Row, Table
from vltint.reporting.text_columns import as_text
from vltint.reporting.wording import SYNTHETIC, seeds_note


def score_table(study: Study, name: str) -> Table:
    plan = catalogue.plans(study)[name]
    lines, elsewhere = catalogue.lines(study, plan), catalogue.rows_elsewhere(study, plan.splits)
    rows = catalogue.rows_read(study, plan)
    every = (block_of(study, dataset, split, plan.protocol, rows) for dataset, split in plan.splits)
    blocks = [block for block in every if block.results]
    return Assembly(plan.settings, blocks, plan.protocol, lines, study.lead_row, study, elsewhere).table(name)


def _printed(study: Study, row: str) -> str:
    printed = study.names.get(row)
    return as_text(printed.name) if printed and printed.name else study.title_of(row)


def _title(study: Study, dataset: str) -> str:
    return study.datasets[dataset].title or dataset


def _seeds(study: Study) -> list[int]:
    return [len(study.seeds_of(name)) for name in study.variants]


def _data_kind(study: Study, dataset: str) -> dict[str, object]:
    return {"data": "synthetic" if study.datasets[dataset].synthetic else "real"}


def diagnosis_table(study: Study, dataset: str) -> Table:
    split = study.datasets[dataset].evaluated[-1]
    videos, _ = read_split(DataPaths(study.name, dataset).usable(split))
    truths = [set(diversity_words(event.sentence)) for video in videos for event in video.events]
    is_later = [turn > 0 for video in videos for turn in range(len(video.events))]

    def accuracies(scored: Scored) -> dict[str, float]:
        written = read_predictions(scored.predictions)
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
    for row in sorted(
        (row for row in study.rows.values() if row.variant and row.is_listed), key=lambda r: not r.is_ranked
    ):
        runs = list(map(accuracies, runs_of(study, dataset, split, row.name)))
        cells = {probe: Cell.of([run[probe] for run in runs]) for probe in PROBES}
        rows.append(
            Row(row.name, cells, row.section, details=_data_kind(study, dataset), title=_printed(study, row.name))
        )
    notes = [
        SYNTHETIC,
        "Each source alone tells one word: the place, the player's colour, the object and, after the first event, "
        "the time of day.",
        seeds_note(*_seeds(study)),
    ]
    title, columns = (
        f"What each model can see on {_title(study, dataset)} ({split})",
        [Column(p, None, 0) for p in PROBES],
    )
    caption = "Percent of sentences with each source's word right; chance is 25."
    table = Table(f"diagnosis.{dataset}", title, caption, columns, rows, notes=notes, look=look_of(study))
    return captioned(table, is_synthetic=True, seeds=_seeds(study))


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
        runs = [read_record(results.model(dataset, model, seed).run, "results") for seed in study.seeds_of(model)]
        figures = [
            Cell(runs[0]["parameters"] / 1e6),  # the same for every seed
            Cell.of([run["flops_per_video"] / 1e9 for run in runs]),
            Cell.of([turn["seconds_per_epoch"] for turn in timing["rounds"][model]]),
            Cell.of([1000 * turn["seconds_per_video"] for turn in timing["rounds"][name]]),
        ]
        cells = {column.name: cell for column, cell in zip(columns, figures, strict=True)}
        rows.append(Row(name, cells, details=_data_kind(study, dataset), title=_printed(study, name)))
    is_synthetic, rounds = bool(study.datasets[dataset].synthetic), len(timing["rounds"][study.lead])
    notes = [
        *[SYNTHETIC] * is_synthetic,
        "Operations are those of a teacher-forced forward pass, over the first 16 training videos.",
        seeds_note(*_seeds(study)),
        f"Times are of seed {study.seeds[0]}'s models, which took turns in one job on {timing['device']}: "
        f"the mean and standard deviation of {rounds} rounds, without loading.",
        f"An epoch is scaled up from {timing['training_videos']} training videos, "
        f"and decoding is of {timing['validation_videos']} validation videos.",
    ]
    title, caption = f"Cost on {_title(study, dataset)}", f"Times on {timing['device']}, over {rounds} rounds."
    table = Table(f"cost.{dataset}", title, caption, columns, rows, notes=notes, look=look_of(study))
    return captioned(table, is_synthetic)
