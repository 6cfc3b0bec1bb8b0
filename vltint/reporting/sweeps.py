"""A sweep's trials, as a table and a plot. Both show the validation split alone, which is the one to choose on."""

import io
from dataclasses import replace

from vltint._study.study import Study
from vltint.config.sweeps import setting_note, shown, values_note
from vltint.config.tables import TableSettings
from vltint.reporting.assembly import Assembly
from vltint.reporting.blocks import best_trial, block_of, choosing_metric
from vltint.reporting.layout import Line
from vltint.reporting.table import Table


def sweep_table(study: Study, sweep: str, dataset: str) -> Table:
    trials, best = study.sweeps[sweep], best_trial(study, dataset, sweep)
    protocol = study.datasets[dataset].protocol
    block = block_of(study, dataset, study.datasets[dataset].validation, protocol, trials)
    settings = TableSettings(title=f"Settings tried for {study.title_of(sweep)}", others=True, against=best)
    lines = [Line(trial, values_note(values)) for trial, values in trials.items()]
    table = Assembly(settings, [block], protocol, lines, best, {}).table(f"sweep.{sweep}.{dataset}")
    metric = choosing_metric(study, dataset, trials)[1].title
    choice = f"The other tables show {values_note(trials[best])}, which has the best {metric}."
    return replace(table, caption=f"{choice} {table.caption}")


def draw_sweep(study: Study, sweep: str, dataset: str, table: Table, suffix: str) -> bytes:
    """Plots the score along the setting with the most values, with a line for each combination of the others."""
    from matplotlib.figure import Figure  # slow to import, and every table's job imports this module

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

    figure = Figure((4.2, 2.9), dpi=160, layout="constrained")
    panel = figure.subplots()
    for number, (label, points) in enumerate(lines.items()):
        places, means, deviations = zip(*points, strict=True)
        shift = 0.2 * (number - (len(lines) - 1) / 2) / len(lines)  # so that the bars do not hide each other
        panel.errorbar([x + shift for x in places], means, deviations, marker="o", capsize=3, label=_text(label))
    panel.set_xticks(range(len(ticks[along])), map(_text, ticks[along]))
    synthetic = " (synthetic data)" if table.rows[0].details["data"] == "synthetic" else ""
    panel.set(xlabel=_text(setting_note(along)), ylabel=_text(f"Validation {metric.title}{synthetic}"))
    panel.margins(x=0.15)
    panel.spines[["top", "right"]].set_visible(False)
    if len(lines) > 1:
        panel.legend(fontsize=8, frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format=suffix, metadata={"CreationDate" if suffix == "pdf" else "Software": None})
    return picture.getvalue()


def _text(label: str) -> str:
    return label.replace("$", r"\$")  # or Matplotlib reads a formula
