"""Training curves, and the scores of a sweep's trials."""

import math
import textwrap
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from vltint._base.errors import InputError, suggest
from vltint._base.layout import ResultPaths
from vltint._study.study import Study
from vltint.config.sweeps import setting_note, shown, values_note
from vltint.reporting.blocks import best_trial, choosing_metric
from vltint.reporting.figures.style import LINES, printing, saved
from vltint.reporting.table import Table

_CHARACTERS_AN_INCH = 18


def _plot(panel: Axes, study: Study, dataset: str, variant: str, column: str, style: tuple[str, Any]) -> Artist:
    """The mean and the range of the seeds, over the epochs that all of them reached."""
    model, paths, seeds = study.model_of(variant), ResultPaths(study.name), []
    for seed in study.seeds_of(model):
        history = pd.read_csv(paths.model(dataset, model, seed).history, index_col="epoch")
        if column not in history:
            raise InputError(f"The history of {variant} has no '{column}'. {suggest(column, history.columns)}")
        seeds.append(history[column])
    values = pd.concat(seeds, axis=1, join="inner")
    if len(seeds) > 1:
        panel.fill_between(values.index, values.min(axis=1), values.max(axis=1), color=style[0], alpha=0.15, lw=0)
    panel.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    marker = "." if len(values) == 1 else ""
    return panel.plot(values.index, values.mean(axis=1), color=style[0], linestyle=style[1], marker=marker)[0]


def _label(study: Study, dataset: str, text: str) -> str:
    text = text.replace("val_", "validation ").replace("_", " ")
    return text[0].upper() + text[1:] + " (synthetic data)" * bool(study.datasets[dataset].synthetic)


def _with_legend(inches: float, labels: Sequence[str]) -> tuple[Figure, dict[str, Any]]:
    """A figure with room above its plot for a legend of these labels, and that legend's arguments."""
    wrapped = [textwrap.fill(label, int(_CHARACTERS_AN_INCH * (inches - 0.6))) for label in labels]
    longest = max((len(line) for label in wrapped for line in label.splitlines()), default=1)
    across = max(int(inches / (longest / _CHARACTERS_AN_INCH + 0.45)), 1)
    lines = math.ceil(sum(label.count("\n") + 1 for label in wrapped) / across)
    figure = Figure((inches, min(0.6 * inches, 2.4) + 0.15 * lines), layout="constrained")
    spacing = {"columnspacing": 1, "handletextpad": 0.5, "labelspacing": 0.25, "borderpad": 0}
    return figure, {"labels": wrapped, "loc": "outside upper center", "ncols": across, **spacing}


def draw_curves(study: Study, dataset: str, rows: Sequence[str], column: str, inches: float) -> bytes:
    """Several variants in one plot, as a PDF."""
    with printing():
        figure, legend = _with_legend(inches, list(map(study.title_of, rows)))
        panel = figure.subplots()
        styles = zip(cycle(colour for colour, _ in LINES), cycle([dashes for _, dashes in LINES[:-1]]))
        lines = [
            _plot(panel, study, dataset, best_trial(study, dataset, row), column, style)
            for row, style in zip(rows, styles, strict=False)
        ]
        panel.set(xlabel="Epoch", ylabel=_label(study, dataset, column))
        figure.legend(handles=lines, **legend)
        return saved(figure, "pdf")


def draw_every_curve(study: Study, dataset: str) -> bytes:
    """A panel per variant, as a PNG for the report: one plot of 18 lines could not be read."""
    count = len(study.trainings)
    across = min(count, 6)
    down = math.ceil(count / across)
    with printing():
        figure = Figure((max(1.3 * across, 3.25), 0.5 + (1.1 if down > 1 else 1.6) * down), layout="constrained")
        panels = figure.subplots(down, across, sharex=True, sharey=True, squeeze=False).ravel()
        loss_panels = [panel.twinx() for panel in panels[:count]]
        for panel, loss_panel, variant in zip(panels, loss_panels, study.trainings, strict=False):
            if loss_panel is not loss_panels[0]:
                loss_panel.sharey(loss_panels[0])
            lines = [
                _plot(panel, study, dataset, variant, "val_CIDEr", LINES[0]),
                _plot(loss_panel, study, dataset, variant, "caption_loss", LINES[1]),
            ]
            panel.set_title(variant.replace(".", "\n", variant != study.sweep_of(variant)))
            loss_panel.tick_params(labelright=panel in panels[across - 1 :: across], labelcolor=LINES[1][0])
        for panel in panels[count:]:
            panel.set_visible(False)
        figure.legend(lines, ["Validation CIDEr (left)", "Caption loss (right)"], loc="outside upper center", ncols=2)
        figure.supxlabel("Epoch")
        return saved(figure, "png")


def draw_sweep(study: Study, sweep: str, dataset: str, table: Table, suffix: str) -> bytes:
    """Plots the score along the setting with the most values, with a line for each combination of the others."""
    trials = study.sweeps[sweep]
    settings, (name, metric) = next(iter(trials.values())), choosing_metric(study, dataset, trials)
    ticks = {setting: list(dict.fromkeys(shown(each[setting]) for each in trials.values())) for setting in settings}
    along = max(ticks, key=lambda setting: len(ticks[setting]))
    lines: dict[str, list[tuple[int, float, float]]] = {}
    for row in table.rows:
        if cell := row.cells[name]:
            others = values_note({key: value for key, value in trials[row.name].items() if key != along})
            point = ticks[along].index(shown(trials[row.name][along])), cell.mean, cell.deviation or 0
            lines.setdefault(others, []).append(point)

    with printing():
        figure, legend = _with_legend(study.layout.column, list(filter(None, lines)))
        panel, bars = figure.subplots(), []
        for number, (points, (colour, dashes)) in enumerate(zip(lines.values(), cycle(LINES))):
            places, means, deviations = zip(*points, strict=True)
            shift = 0.2 * (number - (len(lines) - 1) / 2) / len(lines)  # so that the bars do not hide each other
            across = [place + shift for place in places]
            bars.append(panel.errorbar(across, means, deviations, color=colour, ls=dashes, marker="o", ms=3, capsize=2))
        panel.set_xticks(range(len(ticks[along])), ticks[along])
        panel.set(xlabel=setting_note(along), ylabel=_label(study, dataset, f"val_{metric.title}"))
        panel.margins(x=0.15)
        if legend["labels"]:
            figure.legend(handles=bars, **legend)
        return saved(figure, suffix)
