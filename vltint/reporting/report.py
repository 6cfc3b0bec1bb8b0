"""report.html: a study's tables, curves and examples on one page."""

import base64
from itertools import zip_longest
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from vltint._base.files import read_record
from vltint._base.layout import DataPaths, ResultPaths
from vltint._study.figures import compared_rows
from vltint._study.study import Study
from vltint.data.splits import read_split
from vltint.reporting import catalogue
from vltint.reporting.examples import side_by_side, written
from vltint.reporting.wording import SYNTHETIC

_VIDEOS_WITHOUT_FRAMES = 3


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
    figures = {name: paths.figure(name).relative_to(paths.root).as_posix() for name in study.figures}
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    template = environment.get_template("report.html.jinja")
    return template.render(
        study=study, lead=study.lead and study.title_of(study.lead), datasets=datasets, tables=tables, figures=figures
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
        videos, references = read_split(data.usable(split))
        by_id = {video.id: video for video in videos}
        rows = list(written(study, dataset, split, compared_rows(study), by_id))
        most_captioned = sorted(by_id, key=lambda name: -sum(name in paragraphs for _, paragraphs in rows))
        examples += [
            {
                "id": name,
                "split": split,
                "moments": moments[name] if split == settings.validation else [],
                "paragraphs": side_by_side(by_id[name], rows, references),
            }
            for name in (moments if split == settings.validation else most_captioned[:_VIDEOS_WITHOUT_FRAMES])
        ]
    return examples
