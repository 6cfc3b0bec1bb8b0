"""The training curves, as a picture."""

import io
import math

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from vltint._base.layout import ResultPaths
from vltint._study.study import Study


def draw_curves(study: Study, dataset: str) -> bytes:
    """A panel per variant, as a PNG: one plot of 18 lines could not be read."""
    columns = min(len(study.trainings), 6)
    rows = math.ceil(len(study.trainings) / columns)
    figure = Figure((max(2.1 * columns, 5), 0.5 + (1.6 if rows > 1 else 2.6) * rows), dpi=130, layout="constrained")
    panels = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    loss_panels = [panel.twinx() for panel in panels[: len(study.trainings)]]
    for panel, loss_panel, variant in zip(panels, loss_panels, study.trainings, strict=False):
        if loss_panel is not loss_panels[0]:
            loss_panel.sharey(loss_panels[0])
        for seed in study.seeds_of(variant):
            history = pd.read_csv(ResultPaths(study.name).model(dataset, variant, seed).history)
            panel.plot(history["epoch"], history["val_CIDEr"], ".-", color="#1f5fbf", markersize=3)
            loss_panel.plot(
                history["epoch"], history["caption_loss"], ".--", color="#c2571a", markersize=2, linewidth=1
            )
        panel.set_title(variant.replace(".", "\n", variant != study.sweep_of(variant)), fontsize=9)
        panel.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        panel.tick_params(labelsize=8)
        loss_panel.tick_params(labelsize=8, labelright=panel in panels[columns - 1 :: columns], labelcolor="#c2571a")
    for panel in panels[len(study.trainings) :]:
        panel.set_visible(False)
    figure.supxlabel("epoch", fontsize=9)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", metadata={"Software": None})
    return picture.getvalue()
