"""Predictions: the field's {"results": {id: [{"sentence": ..., "timestamp": [start, end]}]}}, and other systems'."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

from vltint._base.errors import InputError
from vltint._base.files import check_format
from vltint.data import doubts, fields, records
from vltint.data.choice import Choice
from vltint.data.events import TimedText
from vltint.data.reader import Reader

_NUMBER = r"[_#:-]{1,2}(?:seg(?:ment)?|clip|event|step|part)?[_-]?\d+(?:\.\d+)?"
_CLIP_IDS = [re.compile(rf"(?i)(.+?)((?:{_NUMBER}){{{count}}})") for count in (1, 2)]  # a number, or a start and an end


def _as_one_video(events: list[TimedText]) -> list[TimedText]:
    """Times that do not rise from clip to clip are each clip's own, and say nothing of their order."""
    starts = [each.span[0] for each in events if each.span]
    is_rising = len(starts) == len(events) and all(first < second for first, second in pairwise(starts))
    return events if is_rising else [TimedText(each.text) for each in events]


@dataclass(frozen=True)
class Predictions:
    path: Path
    videos: dict[str, list[TimedText]]  # in the file's order
    is_automatic: bool = False  # the file says that its events are the system's own
    other_text: str = ""  # names the fields that have words too, and were not read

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

    def with_clips_joined(self, videos: Collection[str]) -> Self:
        """Ids such as kite_0 and kite_1 are taken for clips of these videos, in the order of their numbers."""
        for clip in _CLIP_IDS:
            parts = {name: found for name in self.videos if (found := clip.fullmatch(fields.without_extension(name)))}
            if fields.match_ids(videos, {found[1] for found in parts.values()}):
                joined: dict[str, list[TimedText]] = {}
                for name in sorted(parts, key=lambda name: list(map(float, re.findall(r"[\d.]+", parts[name][2])))):
                    joined.setdefault(parts[name][1], []).extend(self.videos[name])
                return replace(self, videos={name: _as_one_video(events) for name, events in joined.items()})
        return self

    def require_not_copied(self, references: Mapping[str, Sequence[str]]) -> None:
        """A field's name can mislead, but no system writes the references of most videos word for word."""
        true = {fields.words_in([text]) for texts in references.values() for text in texts} if self.other_text else ()
        if true and 2 * sum(fields.words_in(said) in true for said in self.sentences.values()) > len(self.videos):
            raise InputError(f"{self.path}: the text that was read is that of the references. {self.other_text}")

    def renamed(self, spellings: dict[str, str]) -> Self:
        return replace(self, videos={name: self.videos[spelling] for name, spelling in spellings.items()})


def read_predictions(
    path: str | os.PathLike[str], *, fields: Mapping[str, Any] | None = None, where: Mapping[str, Any] | None = None
) -> dict[str, list[str]]:
    """Returns each video's sentences by start time, or in file order without times. Raises InputError.

    `fields` and `where` are as for `vltint.score`.
    """
    predictions = load_predictions(Path(path), choice := Choice.of(fields, where))
    choice.require_used(str(path))
    return predictions.sentences


def load_predictions(path: Path, choice: Choice | None = None) -> Predictions:
    choice = choice or Choice.of(None, None)
    return predictions_from(records.content_of(path, choice), path, choice)


def predictions_from(content: Any, path: Path, choice: Choice) -> Predictions:
    """Reads what a JSON file holds. `path` is for messages."""
    is_wrapped = isinstance(content, dict) and isinstance(content.get("results"), dict)
    if is_ours := is_wrapped and isinstance(content.get("format"), int):
        check_format(path, "results", content)
    described = records.read_videos(content, path, reader := Reader("predictions", choice, is_verbatim=is_ours))
    if not (videos := {name: each.texts for name, each in described.items()}):
        raise InputError(f'{path} holds no predictions. Expected {{"results": {{"id": [{{"sentence": ...}}]}}}}.')
    for name in (name for name, events in videos.items() if len({said.span is None for said in events}) > 1):
        raise InputError(
            f"{path}, video {name}: only some sentences have a 'timestamp', so their order is unclear. "
            "Give all or none."
        )
    return Predictions(path, videos, is_wrapped and content.get("events") == "automatic", doubts.other_text(reader))
