"""Predictions: the field's {"results": {id: [{"sentence": ..., "timestamp": [start, end]}]}}, and other systems'."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from vltint._base.errors import InputError
from vltint._base.files import check_format
from vltint.data import fields, records, spreadsheet
from vltint.data.records import TimedText
from vltint.data.workbook import text_of


@dataclass(frozen=True)
class Predictions:
    path: Path
    videos: dict[str, list[TimedText]]  # in the file's order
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

    @property
    def record(self) -> dict[str, Any]:
        """All that was read, as the content of a predictions file."""
        results = {
            name: [{"sentence": each.text} | ({"timestamp": each.span} if each.span else {}) for each in events]
            for name, events in self.videos.items()
        }
        return {"results": results} | ({"events": "automatic"} if self.is_automatic else {})

    def renamed(self, spellings: dict[str, str]) -> Self:
        return replace(self, videos={name: self.videos[spelling] for name, spelling in spellings.items()})


def read_predictions(path: str | os.PathLike[str]) -> dict[str, list[str]]:
    """Returns each video's sentences by start time, or in file order without times. Raises InputError."""
    return load_predictions(Path(path)).sentences


def load_predictions(path: Path) -> Predictions:
    text = text_of(path)
    if records.is_table(path, text):
        return predictions_from(spreadsheet.read_records(path, text), path)
    return predictions_from(records.parse_records(path, text), path)


def predictions_from(content: Any, path: Path) -> Predictions:
    """Reads what a JSON file holds. `path` is for messages."""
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


def _events(value: Any, where: str) -> list[TimedText]:
    events = records.said_in(value, where)
    if len({said.span is None for said in events}) > 1:
        raise InputError(
            f"{where}: only some sentences have a 'timestamp', so their order is unclear. Give all or none."
        )
    return events
