"""Draws a figure that is declared under `figures`."""

from collections.abc import Iterator

import numpy as np

from vltint._base.errors import InputError
from vltint._base.files import read_record, write_bytes
from vltint._base.layout import DataPaths, ResultPaths
from vltint._study.figures import FigurePlan, plan_figure, trials_of
from vltint._study.study import Study
from vltint._workflow.job import Task
from vltint._workflow.locations import feature_store, video_files
from vltint._workflow.steps.pick_frames import pictures_at, time_seen
from vltint.data.events import Event, Video, middle_snippet
from vltint.data.fields import match_ids
from vltint.data.splits import References, read_split
from vltint.data.video import VideoFile
from vltint.reporting.blocks import best_trial
from vltint.reporting.examples import side_by_side, written
from vltint.reporting.figures.curves import draw_curves
from vltint.reporting.figures.videos import Moment, Shown, draw_videos, frames_in_a_line

_USUAL_VIDEOS = 2
_PICTURE_SIDES = (360, 640)  # over 300 dots an inch, at the widths at which frames print
_SOURCES = {"words": "Vision-language model", "detector_words": "Detector"}


def draw_figure(task: Task, figure: str) -> None:
    study, plan = task.study, plan_figure(task.study, figure)
    kind, inches = plan.settings.kind, getattr(study.layout, plan.settings.width)
    try:
        if kind == "curves":
            drawn = draw_curves(study, plan.dataset, plan.rows, plan.settings.y, inches)
        else:
            most = max(frames_in_a_line(kind, inches), 2)
            videos = [_shown(study, plan, *each, most) for each in _chosen(study, plan)]
            drawn = draw_videos(kind, videos, inches, bool(study.datasets[plan.dataset].synthetic))
    except InputError as error:
        raise InputError(f"figures.{figure}: {error}") from error
    write_bytes(task.output.figure, drawn)


def _chosen(study: Study, plan: FigurePlan) -> Iterator[tuple[str, Video, References]]:
    """Each video, with its split and its references."""
    paths, dataset = DataPaths(study.name, plan.dataset), study.datasets[plan.dataset]
    splits = dataset.evaluated if plan.settings.kind == "paragraphs" else list(dataset.all_splits)
    known: dict[str, tuple[str, Video, References]] = {}
    for split in reversed(splits):
        videos, references = read_split(paths.usable(split))
        known |= {video.id: (split, video, references) for video in videos}
    wanted = (
        plan.settings.videos or [each["id"] for each in read_record(paths.frames, "data")["videos"]][:_USUAL_VIDEOS]
    )
    ids = match_ids(wanted, known)
    for name in wanted:
        if name not in ids:
            raise InputError(f"There is no usable video '{name}' in {' or '.join(splits)}. See {paths.coverage}.")
        yield known[ids[name]]


def _shown(study: Study, plan: FigurePlan, split: str, video: Video, references: References, most: int) -> Shown:
    """Without chosen events, it takes `most`, spread over the video."""
    count = len(video.events)
    for number in (number for number in plan.settings.events if number > count):
        raise InputError(f"{video.id} has {count} events, so none is number {number}.")
    places = [number - 1 for number in plan.settings.events] or np.unique(np.linspace(0, count - 1, most).round())
    events = [video.events[int(place)] for place in places]
    shown = Shown(f"{video.id} ({split})", [Moment(event.start, event.end) for event in events])
    file = _video_file(study, plan.dataset, video.id) if plan.has_frames else None
    if plan.settings.kind == "paragraphs":
        rows = list(written(study, plan.dataset, split, plan.rows, [video.id], plan.settings.seed))
        if len(rows) < len(plan.settings.rows):
            raise InputError(f"Not all of its rows have paragraphs for {split}, which {video.id} is in.")
        shown.paragraphs = side_by_side(video, rows, references)
        times = [(event.start + event.end) / 2 for event in events]
    else:
        snippets = _add_what_was_kept(study, plan, video.id, shown.moments)
        times = [time_seen(study, snippet, file.duration) for snippet in snippets] if file else []
    for moment, picture in zip(shown.moments, pictures_at(file, times, _PICTURE_SIDES) if file else (), strict=False):
        moment.picture = picture
    return shown


def _video_file(study: Study, dataset: str, video: str) -> VideoFile:
    if not (path := video_files(study, dataset)[video]).is_file():
        raise InputError(f"{path} is not on this machine. Bring it here, or set 'frames: false'.")
    return VideoFile(path)


def _add_what_was_kept(study: Study, plan: FigurePlan, video: str, moments: list[Moment]) -> list[int]:
    """Returns each moment's snippet."""
    # These need torch, which is slow to import.
    from vltint._base.cuda import default_device
    from vltint._workflow.steps.inspect_attention import seen_at
    from vltint.models.saved import read_model

    sources = [study.variants[trials_of(study, row)[0]].model.scene_word_source for row in plan.rows]
    by_source = plan.settings.kind == "words" and len(set(sources)) == len(sources)
    seed, device = study.seeds[0] if plan.settings.seed is None else plan.settings.seed, default_device()
    for row, source in zip(plan.rows, sources, strict=True):
        model = study.model_of(best_trial(study, plan.dataset, row))
        saved = read_model(ResultPaths(study.name).model(plan.dataset, model, seed).folder, device)
        features = feature_store(study, plan.dataset, saved.model.settings.parts, saved.features).read(video)
        snippets = [middle_snippet(Event(m.start, m.end), features.duration, features.snippets) for m in moments]
        for moment, snippet in zip(moments, snippets, strict=True):
            label = _SOURCES[source] if by_source else study.title_of(row)
            moment.seen.append((label, seen_at(saved, features, snippet, device)))
    return snippets
