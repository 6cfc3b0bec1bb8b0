"""Predictions: the field's {"results": {id: [{"sentence": ..., "timestamp": [start, end]}]}}, and other systems'."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from vltint._base.errors import InputError
from vltint._base.files import check_format
from vltint.data import fields, records, spreadsheet
from vltint.data.records import Said
from vltint.data.workbook import text_of


@dataclass(frozen=True)
class Predictions:
    path: Path
    videos: dict[str, list[Said]]  # in the file's order
    is_automatic: bool = False  # the file says that its events are the system's own

    @cached_property
    def sentences(self) -> dict[str, list[str]]:
        """By start time, or in the file's order where there are no times."""
        ordered = {}
        for name, events in self.videos.items():
            where = f"{self.path}, video {name}"
            fields.check_event_count(events, where)
            by_start = sorted(events, key=lambda said: max(min(said.span), 0.0) if said.span else 0.0)
            ordered[name] = [said.text for said in by_start]
            fields.sentence(" ".join(ordered[name]), where, fields.MAX_PARAGRAPH_CHARACTERS)
        return ordered

    def renamed(self, spellings: dict[str, str]) -> Self:
        return replace(self, videos={name: self.videos[spelling] for name, spelling in spellings.items()})


def read_predictions(path: str | os.PathLike[str]) -> dict[str, list[str]]:
    """Each video's sentences by start time, or in file order where there are no times. Raises InputError."""
    return load_predictions(Path(path)).sentences


def load_predictions(path: Path) -> Predictions:
    text = text_of(path)
    if records.is_table(path, text):
        return predictions_from(spreadsheet.read_records(path, text), path)
    return predictions_from(records.parse_records(path, text), path)


def predictions_from(content: Any, path: Path) -> Predictions:
    """Of what a JSON file holds."""
    is_automatic = isinstance(content, dict) and content.get("events") == "automatic" and "results" in content
    if (listed := records.records_in(content)) is not None:
        content = records.by_id(listed, path)
    elif isinstance(content, dict) and isinstance(content.get("results"), dict):
        if isinstance(content.get("format"), int):
            check_format(path, "results", content)
        content = content["results"]
    if not isinstance(content, dict) or not content:
        raise InputError(f'{path} holds no predictions. Expected {{"results": {{"id": [{{"sentence": ...}}]}}}}.')
    videos = fields.by_video(content, str(path), _events)
    fields.warn_of_near_ids(videos, str(path))
    return Predictions(path, videos, is_automatic)


def _events(value: Any, where: str) -> list[Said]:
    events = records.said_in(value, where)
    if len({said.span is None for said in events}) > 1:
        raise InputError(
            f"{where}: only some sentences have a 'timestamp', so their order is unclear. Give all or none."
        )
    return events
