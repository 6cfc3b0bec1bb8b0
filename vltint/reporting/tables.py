"""What stands in each of a study's tables."""

from vltint._base.files import read_record
from vltint._base.layout import DataPaths, ResultPaths
from vltint._study.study import Study
from vltint.data.predictions import read_predictions
from vltint.data.sample import PROBES
from vltint.data.splits import read_split
from vltint.metrics.variety import diversity_words
from vltint.reporting import catalogue
from vltint.reporting.assembly import Assembly
from vltint.reporting.blocks import block_of
from vltint.reporting.results import Scored, runs_of
from vltint.reporting.table import Cell, Column, Row, Table
from vltint.reporting.wording import SYNTHETIC, seeds_note


def score_table(study: Study, name: str) -> Table:
    plan = catalogue.plans(study)[name]
    lines, elsewhere = catalogue.lines(study, plan), catalogue.rows_elsewhere(study, plan.splits)
    rows = [*(line.row for line in lines), *filter(None, [plan.settings.against])]
    every = (block_of(study, dataset, split, plan.protocol, rows) for dataset, split in plan.splits)
    blocks = [block for block in every if block.results]
    return Assembly(plan.settings, blocks, plan.protocol, lines, study.lead_row, study.names, elsewhere).table(name)


def _title(study: Study, dataset: str) -> str:
    return study.datasets[dataset].title or dataset


def _seeds_note(study: Study) -> str:
    return seeds_note(*(len(study.seeds_of(name)) for name in study.variants))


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
            Row(row.name, cells, row.section, details=_data_kind(study, dataset), title=study.title_of(row.name))
        )
    caption = (
        f"{SYNTHETIC} Percent of sentences with the right word that only each source can tell: the place, the "
        "player's colour, the object and, after the first event, the time of day. Chance is 25. " + _seeds_note(study)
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
        runs = [read_record(results.model(dataset, model, seed).run, "results") for seed in study.seeds_of(model)]
        figures = [
            Cell(runs[0]["parameters"] / 1e6),  # the same for every seed
            Cell.of([run["flops_per_video"] / 1e9 for run in runs]),
            Cell.of([turn["seconds_per_epoch"] for turn in timing["rounds"][model]]),
            Cell.of([1000 * turn["seconds_per_video"] for turn in timing["rounds"][name]]),
        ]
        cells = {column.name: cell for column, cell in zip(columns, figures, strict=True)}
        rows.append(Row(name, cells, details=_data_kind(study, dataset), title=study.title_of(name)))
    caption = (
        f"{SYNTHETIC + ' ' if study.datasets[dataset].synthetic else ''}Operations are those of a teacher-forced "
        f"forward pass, over the first 16 training videos. {_seeds_note(study)} Times are of seed "
        f"{study.seeds[0]}'s models, which took turns in one job on {timing['device']}: the mean and standard "
        f"deviation of {len(timing['rounds'][study.lead])} rounds, without loading. An epoch is scaled up from "
        f"{timing['training_videos']} training videos, and decoding is of {timing['validation_videos']} validation "
        "videos. The lowest is in bold and the second lowest underlined."
    )
    return Table(f"cost.{dataset}", f"Cost on {_title(study, dataset)}", caption, columns, rows)
