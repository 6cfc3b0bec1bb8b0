"""report.html: a study's tables, curves and examples in one self-contained file."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from vltint._files import read_record
from vltint._layout import DataPaths, ResultPaths
from vltint.config.study import Study
from vltint.data.predictions import read_predictions
from vltint.data.splits import read_split
from vltint.reporting import formats
from vltint.reporting.notes import SYNTHETIC
from vltint.reporting.tables import build_tables

_COMPARED = ("rnn-decoder", "vanilla", "mart")
_PHRASE_WORDS = 4  # as in R@4


def render_report(study: Study) -> str:
    datasets = [
        {
            "title": dataset.title or name,
            "warning": SYNTHETIC if dataset.synthetic else None,
            "split": dataset.validation,
            "curves": base64.b64encode(ResultPaths(study.name).curves_picture(name).read_bytes()).decode(),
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
            "moments": [
                {"jpeg": None} | moment | attention[video["id"]][n] for n, moment in enumerate(video["moments"])
            ],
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
