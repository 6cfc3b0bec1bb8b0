"""report.html: a study's tables, curves and examples on one page."""

import base64
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from vltint._base.files import read_record
from vltint._base.layout import DataPaths, ResultPaths
from vltint._study.study import Study
from vltint.data.predictions import read_predictions
from vltint.data.splits import read_split
from vltint.metrics.fairness import spellings
from vltint.reporting import catalogue
from vltint.reporting.blocks import best_trial
from vltint.reporting.results import runs_of
from vltint.reporting.wording import SYNTHETIC

_COMPARED = ("rnn-decoder", "vanilla", "mart")
_PHRASE_WORDS = 4  # as in R@4
_VIDEOS_WITHOUT_FRAMES = 3

Paragraphs = dict[str, list[str]]


def render_report(study: Study) -> str:
    paths, sweeps = ResultPaths(study.name), catalogue.sweep_tables(study)
    folded = {name for name, plan in catalogue.plans(study).items() if not _is_headline(study, plan)}
    tables = [
        {
            "html": paths.table(name, "html").read_text("utf-8"),
            "plot": name in sweeps and _embedded(paths.table(name, "png")),
            "is_folded": name in folded,
        }
        for name in catalogue.table_names(study)
    ]
    datasets = [
        {
            "title": dataset.title or name,
            "warning": SYNTHETIC if dataset.synthetic else None,
            "curves": study.variants and _embedded(paths.curves_picture(name)),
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
    return template.render(
        study=study, lead=study.lead and study.title_of(study.lead), datasets=datasets, tables=tables
    )


def _is_headline(study: Study, plan: catalogue.Plan) -> bool:
    """Of a table that is written for each split and protocol, only the last split's under the first protocol is."""
    (name, split), per = plan.splits[-1], plan.settings.per
    dataset = study.datasets[name]
    return not per or ("split" in per and split == dataset.evaluated[-1] and plan.protocol == dataset.protocol)


def _embedded(picture: Path) -> str:
    return base64.b64encode(picture.read_bytes()).decode()


def _address(study: Study, dataset: str, picture: str | None) -> str | None:
    """A link to the picture, which DVC does not share. With `share_frames`, the picture itself."""
    if picture is None:
        return None
    paths = ResultPaths(study.name)
    path = paths.frames / dataset / picture
    if study.share_frames and path.exists():
        return f"data:image/jpeg;base64,{_embedded(path)}"
    return path.relative_to(paths.root).as_posix()


def _examples(study: Study, dataset: str) -> list[dict[str, Any]]:
    """The validation videos that have frames, and a few of each other split."""
    settings, data = study.datasets[dataset], DataPaths(study.name, dataset)
    attention = read_record(ResultPaths(study.name).attention(dataset), "results")["videos"] if study.lead else {}
    moments = {
        video["id"]: [
            {"agents": [], "words": [], "detector_words": None, **moment, **seen}
            | {"picture": _address(study, dataset, moment.get("picture"))}
            for moment, seen in zip_longest(
                video["moments"], attention.get(video["id"], ()), fillvalue=dict[str, Any]()
            )
        ]
        for video in read_record(data.frames, "data")["videos"]
    }
    examples = []
    for split in settings.evaluated:
        truth = {video.id: [event.sentence for event in video.events] for video in read_split(data.usable(split))[0]}
        written = [*_written(study, dataset, split, truth), ("reference", truth)]
        most_captioned = sorted(truth, key=lambda name: -sum(name in paragraphs for _, paragraphs in written))
        examples += [
            {
                "id": name,
                "split": split,
                "moments": moments[name] if split == settings.validation else [],
                "paragraphs": [(row, mark_repeats(paragraphs.get(name, []))) for row, paragraphs in written],
            }
            for name in (moments if split == settings.validation else most_captioned[:_VIDEOS_WITHOUT_FRAMES])
        ]
    return examples


def _written(study: Study, dataset: str, split: str, videos: Paragraphs) -> Iterator[tuple[str, Paragraphs]]:
    """The paragraphs of the lead, of the user's rows and of the paper's comparisons, with their titles."""
    listed = {study.sweep_of(name): row for name, row in study.rows.items()}
    shown = [study.lead_row, *(name for name, row in listed.items() if not row.is_built_in or name in _COMPARED)]
    for name in dict.fromkeys(shown):
        for scored in runs_of(study, dataset, split, best_trial(study, dataset, name))[:1]:
            if scored.predictions.exists():  # planning has warned of a file that is gone
                given = read_predictions(scored.predictions)
                yield study.title_of(name), {video: given[key] for video, key in spellings(videos, given).items()}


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
