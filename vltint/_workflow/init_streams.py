"""The streams that `vltint init --features` is given."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vltint._base.errors import InputError
from vltint.config.base import validated
from vltint.config.streams import KEYED_SUFFIXES, KINDS, StreamSettings
from vltint.data.events import Video
from vltint.data.folders import require_coverage
from vltint.features.streams.finding import places
from vltint.features.streams.reading import as_track

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Surveyed:
    settings: StreamSettings  # with its kind, where the name and the files' ending do not give that
    is_numeric: bool


def parse_streams(features: Sequence[str], rates: Sequence[str]) -> dict[str, StreamSettings]:
    given: dict[str, dict[str, Any]] = {}
    for name, value in map(_named, features):
        file, _, key = value.rpartition("#")
        file, key = (file, key) if file.lower().endswith(KEYED_SUFFIXES) else (value, "")
        stream = given.setdefault(name, {"files": []})
        stream |= {"files": [*stream["files"], file]} | ({"key": key} if key else {})
    for name, rate in map(_named, rates):
        if name not in given:
            raise InputError(f"--rate: no --features gives the stream '{name}'.")
        given[name]["rate"] = rate
    return {name: validated(StreamSettings, each, f"--features {name}") for name, each in given.items()}


def _named(argument: str) -> tuple[str, str]:
    named = re.fullmatch(r"([\w-]+)=(.+)", argument)
    return (named[1], named[2]) if named else ("environment", argument)


def require_source(name: str, settings: StreamSettings) -> None:
    if not (settings.holds_many or settings.folder.is_dir()):
        raise InputError(f"--features {name}: there is no folder at {settings.folder.absolute()}.")


def survey(
    name: str, settings: StreamSettings, splits: Mapping[str, Sequence[Video]], at_least: float, has_environment: bool
) -> Surveyed:
    """Counts the videos that have the stream, and reads one."""
    videos = {video.id: video for each in splits.values() for video in each}
    require_source(name, settings)
    with places(settings, videos) as (found, expected):
        for split, listed in splits.items():
            lacking = {video.id: f"no {name}" for video in listed if video.id not in found}
            require_coverage(split, len(listed), lacking, at_least, expected)
        logger.info("%s: %d of %d videos found", name, len(found), len(videos))
        place = next(iter(found.values()))
        content = place.load()
    is_numeric = hasattr(content, "detach") or (isinstance(content, np.ndarray) and content.dtype.kind in "fiub")
    kind = "words" if not is_numeric else "set" if sum(size > 1 for size in content.shape) == 3 else "vector"
    if name not in KINDS and kind != settings.kind_as(name):
        settings = settings.model_copy(update={"kind": kind})
    track = as_track(content, place.where, name, settings.kind_as(name), None, settings.rate)
    needs_duration = (name == "environment" or not has_environment) and "spans" not in track.arrays
    if needs_duration and (bare := [n for n in found if videos[n].duration is None]):
        raise InputError(
            f"The video {bare[0]} has no 'duration' in its annotations, so its rows have no times. "
            "Add it, in a table as a column, or give --rate."
        )
    return Surveyed(settings, is_numeric)
