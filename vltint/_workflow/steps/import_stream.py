"""Reads one stream of every annotated video from the user's files, checks it and stores it."""

import logging
import statistics
from typing import Any

from vltint._base.errors import InputError, a_few
from vltint._base.files import read_record, write_record
from vltint._base.layout import DataPaths
from vltint._base.progress import bar
from vltint._workflow.job import Task
from vltint._workflow.locations import stream_files
from vltint.config.base import PARTS
from vltint.config.streams import StreamSettings
from vltint.data.folders import require_coverage
from vltint.features.shapes import Shape, doubt_of_axes, odd_widths
from vltint.features.store import feature_path
from vltint.features.streams.finding import places
from vltint.features.streams.reading import as_track
from vltint.features.streams.track import Track, write_track

logger = logging.getLogger(__name__)

_RATE_TOLERANCE = 1.5  # as a factor, of the median video's length


def import_stream(task: Task, dataset: str, stream: str) -> None:
    for source in stream_files(task.study, dataset, stream):
        if not source.is_present:
            raise InputError(f"{source.path.absolute()} is not on this machine. Correct {source.setting}.")
    try:
        _import(task, dataset, stream)
    except InputError as error:
        raise InputError(f"datasets.{dataset}.streams.{stream}: {error}") from error


def _import(task: Task, dataset: str, stream: str) -> None:
    data, paths = task.study.datasets[dataset], DataPaths(task.study.name, dataset)
    settings, by_split = data.streams[stream], read_record(task.input.ids, "data")["durations"]
    kind, durations = settings.kind_as(stream), {name: d for split in by_split.values() for name, d in split.items()}
    videos, shapes, faults = {}, {}, {}
    with places(settings, durations) as (found, expected):
        absence = "no key" if settings.holds_many else "no file"
        absent = {name: absence for name in durations if name not in found}
        _require_coverage(by_split, absent, data.min_coverage, expected)
        for name, place in bar(found.items(), f"import {dataset}/{stream}", "video"):
            try:
                track = as_track(place.load(), place.where, stream, kind, settings.width, settings.rate)
                if stream == "environment":
                    track = _with_times(track, name, durations[name])
            except InputError as error:
                faults[name] = str(error).rstrip(".")
                continue
            if track.width:
                shapes[name] = Shape(place.where, track.rows, track.width, durations[name])
            videos[name] = _store(paths, stream, name, track)
    if shapes:
        if len(shapes) < len(videos):
            numeric = next(iter(shapes.values())).where
            raise InputError(f"{numeric} holds numbers, and other videos have words. Give one kind.")
        faults |= odd_widths(shapes)
    _require_coverage(by_split, absent | faults, data.min_coverage, "files that can be read")
    if shapes:
        _check_axes([shape for name, shape in shapes.items() if name not in faults], settings)
    videos = {name: video for name, video in videos.items() if name not in faults}

    lacking = {name: f"{absence} for {stream}" for name in durations if name not in found}
    if lacking and kind == "words" and stream not in PARTS:  # many videos have no speech
        logger.warning(
            "%s: %d videos have %s for %s, and count as having no words: %s.",
            *(dataset, len(lacking), absence, stream, a_few(list(lacking))),
        )
        videos |= {name: _store(paths, stream, name, Track(words=[])) for name in lacking}
        lacking = {}
    write_record(task.output.listing, "data", {"kind": kind, "videos": videos, "lacking": lacking | faults})


def _require_coverage(by_split: dict[str, Any], lacking: dict[str, str], at_least: float, expected: str) -> None:
    for split, names in by_split.items():
        in_split = {name: lacking[name] for name in names if name in lacking}
        require_coverage(split, len(names), in_split, at_least, expected)


def _with_times(environment: Track, video: str, duration: float | None) -> Track:
    if environment.end is None and duration is None:
        raise InputError(
            f"the video {video} has no 'duration' in its annotations, so its rows have no times. "
            "Add it, in a table as a column, or set 'rate' to the rows a second."
        )
    return environment.lasting(duration or 0)


def _store(paths: DataPaths, stream: str, video: str, track: Track) -> dict[str, Any]:
    write_track(feature_path(paths.stream(stream), video), track)
    summary = track.summary
    if track.words is not None and stream in PARTS:  # scene words join the captions' vocabulary
        summary["labels"] = sorted({word for words in track.words for word in words})
    return summary


def _check_axes(shapes: list[Shape], settings: StreamSettings) -> None:
    if settings.rate:
        rates = [shape.rows / shape.duration for shape in shapes if shape.duration]
        if rates and not 1 / _RATE_TOLERANCE < statistics.median(rates) / settings.rate < _RATE_TOLERANCE:
            raise InputError(
                f"'rate' is {settings.rate:g} rows a second, but by the annotated durations files such as "
                f"{shapes[0].where} have {statistics.median(rates):.3g}. Correct it, or transpose the arrays."
            )
    if not settings.width and (doubt := doubt_of_axes(shapes)):
        raise InputError(f"{doubt} If it is right as it is, set 'width: {shapes[0].width}'.")
