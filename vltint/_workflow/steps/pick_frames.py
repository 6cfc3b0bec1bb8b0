"""Chooses the videos that the report shows, and keeps a small picture of each of their events."""

import io
import logging
import shutil
from pathlib import Path

import numpy as np
from PIL import Image

from vltint._base import fingerprints
from vltint._base.files import write_bytes, write_record
from vltint._base.layout import ResultPaths
from vltint._study.study import Study
from vltint._workflow.job import Task
from vltint._workflow.locations import feature_store, video_files
from vltint.data.events import Video, middle_snippet
from vltint.data.splits import read_split
from vltint.data.video import VideoFile, fitted_size, picture
from vltint.features.presets import build_extractors
from vltint.features.store import Features

logger = logging.getLogger(__name__)

_VIDEOS, _CANDIDATES, _EVENTS, _PICTURE_SIDES = 4, 60, 6, (240, 420)


def pick_frames(task: Task, dataset: str) -> None:
    videos, _ = read_split(task.input.videos)
    if not task.study.parts:
        write_record(task.output.frames, "data", {"videos": [{"id": v.id, "moments": []} for v in videos[:_VIDEOS]]})
        return
    store = feature_store(task.study, dataset, ["agents"])
    candidates = [_candidate(video, store.read(video.id)) for video in videos[:_CANDIDATES]]
    shown = sorted(candidates, key=lambda candidate: -candidate["crowded"])[:_VIDEOS]
    if task.study.datasets[dataset].is_imported:
        write_record(task.output.frames, "data", {"videos": shown})
        return
    files = video_files(task.study, dataset)
    pictures = ResultPaths(task.study.name).frames / dataset
    shutil.rmtree(pictures, ignore_errors=True)
    for video in shown:
        if not (path := files[video["id"]]).is_file():
            logger.warning("%s is not on this machine, so the report shows no pictures of it.", path)
            continue
        file = VideoFile(path)
        times = [time_seen(task.study, moment["snippet"], file.duration) for moment in video["moments"]]
        for moment, pixels in zip(video["moments"], pictures_at(file, times, _PICTURE_SIDES), strict=True):
            moment["picture"] = store_picture(pictures, _jpeg(pixels))
    write_record(task.output.frames, "data", {"videos": shown})


def time_seen(study: Study, snippet: int, duration: float) -> float:
    """Of the snippet's frame that the detector saw."""
    count = build_extractors(study.extractors).frames_per_snippet
    return (snippet + (count // 2 + 0.5) / count) / study.extractors.snippets * duration


def pictures_at(file: VideoFile, times: list[float], sides: tuple[int, int]) -> list[np.ndarray]:
    frames = zip(sorted(times), file.frames_at(sorted(times)), strict=True)
    by_time = {time: picture(frame, fitted_size(frame, *sides)) for time, frame in frames}
    return [by_time[time] for time in times]


def _candidate(video: Video, features: Features) -> dict:
    """Frames with several people are preferred, since there HAM has a choice to make."""
    events = video.events[:_EVENTS]
    snippets = [middle_snippet(event, features.duration, features.snippets) for event in events]
    counts = features.arrays.get("agent_counts")
    return {
        "id": video.id,
        "crowded": 0 if counts is None else int(((counts[snippets] > 1) & (counts[snippets] < 7)).sum()),
        "moments": [{"start": e.start, "end": e.end, "snippet": s} for e, s in zip(events, snippets, strict=True)],
    }


def store_picture(folder: Path, jpeg: bytes) -> str:
    """Returns its name, which follows from its content, so that no report shows a picture of another run."""
    write_bytes(folder / (name := f"{fingerprints.of_bytes(jpeg)}.jpg"), jpeg)
    return name


def _jpeg(pixels: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=82)
    return buffer.getvalue()
