"""What was read from the user's annotations and predictions, kept with the results that were made from it.

DVC shares these copies, so they hold nothing else of a file: no other sheet, column or field.
"""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from vltint._base.errors import InputError
from vltint._base.files import read_record, write_record
from vltint._workflow import kept
from vltint._workflow.locations import Source
from vltint.data.annotations import Annotations, read_annotations
from vltint.data.events import Event, Video
from vltint.data.predictions import Predictions


def annotations_of(source: Source, split: str) -> Annotations:
    """From the file or, where that is absent, from its copy."""
    if not source.stand_in:
        return read_annotations(source.path, split)
    if not (read := read_record(source.stand_in, "copy")["splits"].get(split)):
        raise InputError(f"{source.path} is not on this machine, and was never read as '{split}'. Put it back.")
    videos = {
        name: Video(name, video["duration"], tuple(Event(**event) for event in video["events"]))
        for name, video in read["videos"].items()
    }
    return Annotations(videos, read["paragraphs"], read["alternatives"])


def keep_annotations(source: Source, by_split: Mapping[str, Annotations]) -> None:
    splits = {
        split: {
            "videos": {name: asdict(video) for name, video in read.videos.items()},
            "paragraphs": read.paragraphs,
            "alternatives": read.alternatives,
        }
        for split, read in by_split.items()
    }
    _keep(source, {"splits": splits})


def keep_predictions(source: Source, given: Predictions) -> None:
    """The copy is a predictions file itself."""
    _keep(source, given.record)


def _keep(source: Source, fields: dict[str, Any]) -> None:
    if source.copy and source.is_present:
        write_record(source.copy, "copy", {"digest": source.digest, **fields})
        kept.keep(source.copy)
