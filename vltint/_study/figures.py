"""What each declared figure shows, with its defaults filled in and checked against the study."""

from typing import NamedTuple

from vltint._base.errors import InputError, suggest
from vltint._study.study import Study
from vltint.config.figures import FigureSettings

_COMPARED = ("rnn-decoder", "vanilla", "mart")  # in the supplement's Figures 5 and 6
_MOST_CURVES = 6  # by default


class FigurePlan(NamedTuple):
    settings: FigureSettings
    dataset: str
    rows: list[str]  # in which a sweep stands for its best trial
    has_frames: bool


def compared_rows(study: Study) -> list[str]:
    """The lead, the user's rows and the paper's comparisons."""
    listed = {study.sweep_of(name): row for name, row in study.rows.items()}
    others = (name for name, row in listed.items() if not row.is_built_in or name in _COMPARED)
    return list(dict.fromkeys([study.lead_row, *others]))


def trials_of(study: Study, row: str) -> list[str]:
    return list(study.sweeps.get(row, [row]))


def plan_figure(study: Study, name: str) -> FigurePlan:
    """Raises InputError if the study cannot give the figure."""
    figure, where = study.figures[name], f"figures.{name}"
    if (dataset := figure.dataset or next(iter(study.datasets))) not in study.datasets:
        raise InputError(f"{where}: the study has no data set '{dataset}'. {suggest(dataset, study.datasets)}")
    has_videos = study.datasets[dataset].has_videos and study.lists_videos(dataset)
    if figure.kind == "agents" and not has_videos:
        raise InputError(f"{where}: boxes are drawn on frames, and {dataset} is not read from videos.")
    able, what = _able_rows(study, figure, dataset)
    for row in (row for row in figure.rows if row not in able):
        raise InputError(f"{where}: '{row}' is not {what}." + (f" {suggest(row, able)}" if able else ""))
    if not (rows := list(figure.rows) or _usual_rows(study, figure, able)):
        raise InputError(f"{where}: the figure needs {what}, and the study has none.")
    for row in rows:
        seeds = {seed for each in study.rows[trials_of(study, row)[0]].seeds.values() for seed in each}
        if figure.seed is not None and not seeds & {figure.seed, None}:
            raise InputError(f"{where}: '{row}' has no seed {figure.seed}.")
    return FigurePlan(figure, dataset, rows, has_videos and figure.frames and figure.kind != "curves")


def _able_rows(study: Study, figure: FigureSettings, dataset: str) -> tuple[list[str], str]:
    """The rows that such a figure can show, and what they are."""
    if figure.kind == "paragraphs":
        names, what = [row.name for row in study.rows_on(dataset) if row.is_listed], f"a row that captions {dataset}"
    elif figure.kind == "curves":
        names, what = [name for name, each in study.variants.items() if each.is_trained], "a variant that is trained"
    else:
        models = {name: variant.model for name, variant in study.variants.items()}
        names = [name for name, model in models.items() if figure.kind in model.streams and not model.architecture]
        what = f"a variant of VLTinT that reads {figure.kind}"
    return list(dict.fromkeys([*map(study.sweep_of, names), *names])), what


def _usual_rows(study: Study, figure: FigureSettings, able: list[str]) -> list[str]:
    compared = [row for row in compared_rows(study) if row in able] or able[:1]
    if figure.kind == "words":
        sources = {row: study.variants[trials_of(study, row)[0]].model.scene_word_source for row in compared + able}
        return [next(row for row in sources if sources[row] == source) for source in dict.fromkeys(sources.values())]
    return compared[: {"agents": 1, "curves": _MOST_CURVES}.get(figure.kind)]
