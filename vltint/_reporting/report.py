"""report.html: a study's tables, curves and examples in one self-contained file."""

import base64
import io
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from vltint._config.study import Study
from vltint._datasets.predictions import read_predictions
from vltint._datasets.splits import read_split
from vltint._files import read_record
from vltint._layout import HISTORY, DataPaths, ResultPaths
from vltint._reporting import formats
from vltint._reporting.scores import SYNTHETIC
from vltint._reporting.tables import build_tables

_COMPARED = ("rnn-decoder", "vanilla", "mart")
_PHRASE_WORDS = 4  # as in R@4


def render_report(study: Study) -> str:
    datasets = [
        {
            "title": dataset.title or name,
            "warning": SYNTHETIC if dataset.synthetic else None,
            "split": dataset.validation,
            "curves": _curves(study, name),
            "examples": _examples(study, name),
        }
        for name, dataset in study.datasets.items()
    ]
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    template = environment.get_template("report.html.jinja")
    return template.render(study=study, datasets=datasets, tables=build_tables(study), as_html=formats.html)


def _curves(study: Study, dataset: str) -> str:
    """A panel per variant, as a PNG in base 64: one plot of 18 lines could not be read."""
    columns = min(len(study.variants), 6)
    rows = math.ceil(len(study.variants) / columns)
    figure = Figure((max(2.1 * columns, 5), 0.5 + (1.6 if rows > 1 else 2.6) * rows), dpi=130, layout="constrained")
    panels = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    loss_panels = [panel.twinx() for panel in panels[: len(study.variants)]]
    for panel, loss_panel, variant in zip(panels, loss_panels, study.variants, strict=False):
        if loss_panel is not loss_panels[0]:
            loss_panel.sharey(loss_panels[0])
        for seed in study.seeds:
            history = pd.read_csv(ResultPaths(study.name).model(dataset, variant, seed) / HISTORY)
            panel.plot(history["epoch"], history["val_CIDEr"], ".-", color="#1f5fbf", markersize=3)
            loss_panel.plot(
                history["epoch"], history["caption_loss"], ".--", color="#c2571a", markersize=2, linewidth=1
            )
        panel.set_title(variant, fontsize=9)
        panel.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        panel.tick_params(labelsize=8)
        loss_panel.tick_params(labelsize=8, labelright=panel in panels[columns - 1 :: columns], labelcolor="#c2571a")
    for panel in panels[len(study.variants) :]:
        panel.set_visible(False)
    figure.supxlabel("epoch", fontsize=9)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", metadata={"Software": None})
    return base64.b64encode(picture.getvalue()).decode()


def _examples(study: Study, dataset: str) -> list[dict[str, Any]]:
    data, results, split = (
        DataPaths(study.name, dataset),
        ResultPaths(study.name),
        study.datasets[dataset].validation,
    )
    attention = read_record(results.attention(dataset), "results")["videos"]
    variants = dict.fromkeys([study.lead, *(name for name in _COMPARED if name in study.variants)])
    written = [(name, read_predictions(results.predictions(dataset, name, study.seeds[0], split))) for name in variants]
    videos, _ = read_split(data.usable(split))
    written.append(("reference", {video.id: [event.sentence for event in video.events] for video in videos}))
    return [
        {
            "id": video["id"],
            "moments": [{"jpeg": None} | a | b for a, b in zip(video["moments"], attention[video["id"]], strict=True)],
            "paragraphs": [(name, mark_repeats(paragraphs[video["id"]])) for name, paragraphs in written],
        }
        for video in read_record(data.frames, "data")["videos"]
    ]


def mark_repeats(sentences: Sequence[str]) -> list[list[tuple[str, bool]]]:
    """Each sentence's words, and whether each lies in a phrase that the paragraph has used before."""
    seen, marked = set(), []
    for sentence in sentences:
        words = sentence.split()
        plain = [(index, bare) for index, word in enumerate(words) if (bare := word.lower().strip(".,"))]
        repeated: set[int] = set()
        for start in range(len(plain) - _PHRASE_WORDS + 1):
            places, phrase = zip(*plain[start : start + _PHRASE_WORDS], strict=True)
            repeated.update(places if phrase in seen else ())
            seen.add(phrase)
        marked.append([(word, index in repeated) for index, word in enumerate(words)])
    return marked
