"""report.html: a study's tables, curves and examples on one page."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from vltint._base.files import read_record
from vltint._base.layout import DataPaths, ResultPaths
from vltint.config.load import built_in_variants
from vltint.config.study import Study
from vltint.data.predictions import read_predictions
from vltint.data.splits import read_split
from vltint.metrics.fairness import spellings
from vltint.reporting import formats
from vltint.reporting.catalogue import sweep_tables
from vltint.reporting.notes import SYNTHETIC, title_of
from vltint.reporting.results import scored_files
from vltint.reporting.scores import best_trial
from vltint.reporting.tables import build_tables

_COMPARED = ("rnn-decoder", "vanilla", "mart")
_PHRASE_WORDS = 4  # as in R@4
_VIDEOS_WITHOUT_FRAMES = 3

Paragraphs = dict[str, list[str]]


def render_report(study: Study) -> str:
    datasets = [
        {
            "title": dataset.title or name,
            "warning": SYNTHETIC if dataset.synthetic else None,
            "curves": _embedded(ResultPaths(study.name).curves_picture(name)),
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
        study=study,
        lead=title_of(study, study.lead),
        datasets=datasets,
        tables=build_tables(study),
        plots={name: _embedded(ResultPaths(study.name).tables / f"{name}.png") for name in sweep_tables(study)},
        as_html=formats.html,
    )


def _embedded(picture: Path) -> str:
    return base64.b64encode(picture.read_bytes()).decode()


def _address(study: Study, dataset: str, picture: str | None) -> str | None:
    """A link to the picture, which DVC does not share. With `share_frames`, the picture itself."""
    if picture is None:
        return None
    paths = ResultPaths(study.name)
    path = paths.frames(dataset) / picture
    if study.share_frames and path.exists():
        return f"data:image/jpeg;base64,{_embedded(path)}"
    return path.relative_to(paths.root).as_posix()


def _examples(study: Study, dataset: str) -> list[dict[str, Any]]:
    """The validation videos that have frames, and a few of each other split that another system captioned."""
    settings, data = study.datasets[dataset], DataPaths(study.name, dataset)
    attention = read_record(ResultPaths(study.name).attention(dataset), "results")["videos"]
    moments = {
        video["id"]: [
            each | attention[video["id"]][n] | {"picture": _address(study, dataset, each.get("picture"))}
            for n, each in enumerate(video["moments"])
        ]
        for video in read_record(data.frames, "data")["videos"]
    }
    examples = []
    for split in settings.evaluated:
        truth = {video.id: [event.sentence for event in video.events] for video in read_split(data.usable(split))[0]}
        given = _systems(study, dataset, split, truth)
        written = [*_variants(study, dataset, split), *given, ("reference", truth)]
        captioned = [name for name in truth if any(name in paragraphs for _, paragraphs in given)]
        examples += [
            {
                "id": name,
                "split": split,
                "moments": moments[name] if split == settings.validation else [],
                "paragraphs": [(row, mark_repeats(paragraphs.get(name, []))) for row, paragraphs in written],
            }
            for name in (moments if split == settings.validation else captioned[:_VIDEOS_WITHOUT_FRAMES])
        ]
    return examples


def _variants(study: Study, dataset: str, split: str) -> list[tuple[str, Paragraphs]]:
    """The lead, the user's own, and the paper's comparisons."""
    built_in, results = built_in_variants(), ResultPaths(study.name)
    rows = [study.lead_row, *(row for row in study.variant_rows if row not in built_in or row in _COMPARED)]
    sources = {row: best_trial(study, dataset, row) if row in study.sweeps else row for row in rows}
    return [
        (title_of(study, row), read_predictions(results.predictions(dataset, source, study.seeds[0], split)))
        for row, source in sources.items()
    ]


def _systems(study: Study, dataset: str, split: str, videos: Paragraphs) -> list[tuple[str, Paragraphs]]:
    """Those of which there is a copy. Planning has warned of the others."""
    found = []
    for scored, path in scored_files(study):
        if scored.row in study.systems and (scored.dataset, scored.split) == (dataset, split) and path.is_file():
            given = read_predictions(path)
            paragraphs = {name: given[spelling] for name, spelling in spellings(videos, given).items()}
            found.append((title_of(study, scored.row), paragraphs))
    return found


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
