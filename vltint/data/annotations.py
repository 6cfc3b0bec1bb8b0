"""Annotation files: ActivityNet's and YouCook2's formats, paragraph references, records, tables and subtitles."""

import logging
import os
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from vltint._base.errors import InputError
from vltint.data import annotators, cues, fields, records
from vltint.data.choice import Choice
from vltint.data.events import Event, Video
from vltint.data.field_names import meaning_of
from vltint.data.reader import Reader
from vltint.data.splits import References

logger = logging.getLogger(__name__)

_SUBSETS = {"train": "training", "val": "validation", "test": "testing"}
_ROUNDING = 1.0  # seconds


@dataclass(frozen=True)
class Annotations:
    """A file's contents, by video id."""

    videos: dict[str, Video]  # with no events if the file holds paragraphs only
    paragraphs: dict[str, str]  # each video's sentences: by time from rows, and else in file order
    alternatives: dict[str, list[str]] = field(default_factory=dict)  # further references, where a video has several
    _listed: list[dict[str, list[Event]]] = field(default_factory=list, compare=False, repr=False)


@dataclass(frozen=True)
class _Entry:
    events: list[Event]
    duration: float | None = None
    subset: str | None = None
    paragraphs: tuple[str, ...] = ()
    is_rows: bool = False  # whose order says nothing, unlike that of the data sets' own JSON
    annotators: Sequence[str] = ()


def read_annotations(
    path: str | os.PathLike[str], split: str | None = None, holding: Collection[str] = ()
) -> Annotations:
    """Reads an annotation file in any accepted format. Raises InputError, with the place, if it is faulty.

    Of a file with several subsets, reads the one named `split`, or else those `holding` any of these ids.
    """
    return _annotations(
        Path(path), _choose_subset(Path(path), _read_entries(Path(path), Choice(), split), split, holding)
    )


def read_references(path: Path, holding: Collection[str], choice: Choice, content: Any = None) -> Annotations:
    """To score against, which uses no repair. `content` is what a JSON file would hold, and `path` then names it."""
    entries = _read_entries(path, choice) if content is None else _entries(path, content, choice)
    return _annotations(path, _choose_subset(path, entries, None, holding), tells_of_repairs=False)


def _annotations(path: Path, entries: dict[str, _Entry], tells_of_repairs: bool = True) -> Annotations:
    if not entries:
        raise InputError(f"{path} holds no videos. Is it the right file?")
    repairs: Counter[str] = Counter()
    videos, paragraphs, alternatives = {}, {}, dict[str, list[str]]()
    for name, entry in entries.items():
        fields.check_event_count(entry.events, f"{path}, video {name}")
    described = _descriptions(path, entries)
    for name, entry in entries.items():
        where, versions = f"{path}, video {name}", described[name]
        videos[name] = Video(name, entry.duration, _repaired(replace(entry, events=versions[0]), repairs))
        ordered = [sorted(events, key=_start) if entry.is_rows else events for events in versions]
        texts = entry.paragraphs or [" ".join(event.sentence for event in events) for events in ordered]
        paragraphs[name], *others = (fields.sentence(text, where, fields.MAX_PARAGRAPH_CHARACTERS) for text in texts)
        alternatives |= {name: others} if others else {}
    if untimed := sum(len(entry.paragraphs) > 1 for entry in entries.values()):
        logger.warning(
            "%s: %d videos have several texts without times. Each text counts as a whole reference; "
            "if they are the sentences of one paragraph, join them.",
            *(path, untimed),
        )
    if tells_of_repairs and (repairs := +repairs):
        logger.warning("%s: %s.", path, "; ".join(f"{what}: {count}" for what, count in repairs.items()))
    listed = [
        {name: versions[number] for name, versions in described.items() if number < len(versions)}
        for number in range(max(map(len, described.values())))
    ]
    return Annotations(videos, paragraphs, alternatives, listed)


def _start(event: Event) -> float:
    return max(min(event.start, event.end), 0.0)


def _descriptions(path: Path, entries: dict[str, _Entry]) -> dict[str, list[list[Event]]]:
    """Each video's events, by annotator. One annotator, too, now and then gives two sentences the same span."""
    is_usual = 2 * sum(annotators.repeats_every_span(entry.events) for entry in entries.values()) >= len(entries)
    described = {
        name: annotators.versions(entry.events, entry.annotators, is_usual and entry.is_rows)
        for name, entry in entries.items()
    }
    remedy = "In a table, a column 'annotator' says who wrote which."
    if several := [name for name, versions in described.items() if len(versions) > 1]:
        logger.warning(
            "%s: %d videos are described more than once, such as %s. Each description is a reference, and the first "
            "gives the events and the training sentences. %s",
            *(path, len(several), several[0], remedy),
        )
    joined = [
        name
        for name, entry in entries.items()
        if (entry.is_rows or is_usual) and len(described[name]) == 1 and len(set(entry.annotators)) != 1
        if len(annotators.by_span(entry.events)) < len(entry.events)
    ]
    if joined:
        logger.warning(
            "%s: %d videos have several sentences with the same start and end, such as %s. They are joined into one "
            "reference, which is wrong if they are different annotators'. %s",
            *(path, len(joined), joined[0], remedy),
        )
    return described


def events_as_listed(annotations: Annotations) -> list[dict[str, list[Event]]]:
    """For each annotator, in the file's order and unrepaired, as the field's dense scorers read them."""
    return annotations._listed


def references_of(files: Iterable[Annotations]) -> References:
    paragraphs: dict[str, list[str]] = {}
    for file in files:
        known = fields.match_ids(file.paragraphs, paragraphs)
        for name, paragraph in file.paragraphs.items():
            for text in filter(None, [paragraph, *file.alternatives.get(name, ())]):
                paragraphs.setdefault(known.get(name, name), []).append(text)
    return References(paragraphs)


def _repaired(entry: _Entry, repairs: Counter[str]) -> tuple[Event, ...]:
    events = []
    for event in entry.events:
        start, end = sorted((event.start, event.end))
        repairs["events that end before they start (ends swapped)"] += event.end < event.start
        repairs["events of no length (given their nearest snippets)"] += start == end
        repairs["events that start before 0 (moved to 0)"] += start < 0
        repairs["events that end after their video (cut at its end)"] += end > (entry.duration or end)
        repairs["empty sentences (not trained on)"] += not event.sentence
        events.append(Event(max(start, 0.0), max(end, 0.0), event.sentence))
    ordered = sorted(events, key=lambda event: event.start)
    order = "sorted by start" + ("" if entry.is_rows else "; references keep the file's order, as published scores do")
    repairs[f"videos with events out of order ({order})"] += ordered != events
    return tuple(ordered)


def _read_entries(path: Path, choice: Choice, split: str | None = None) -> dict[str, _Entry]:
    if cues.is_subtitles(path):
        return {name: _Entry(events, is_rows=True) for name, events in cues.events_by_video(path).items()}
    return _entries(path, records.content_of(path, choice, split), choice)


def _entries(path: Path, content: Any, choice: Choice) -> dict[str, _Entry]:
    described = records.read_videos(content, path, Reader("references", choice))
    entries = {name: _entry(each, f"{path}, video {name}") for name, each in described.items()}
    # A field of that name beside each event may as well hold the event's length.
    of_rows = [
        (name, Event(*said[0].span), length)
        for name, each in described.items()
        for item, said in zip(each.items, each.said, strict=True)
        if len(said) == 1
        and said[0].span
        and entries[name].duration is None
        and (length := _field(item.value, "duration"))
    ]
    return entries | {name: replace(entries[name], duration=each) for name, each in _durations(path, of_rows).items()}


def _field(record: Any, role: str) -> Any:
    found = [value for key, value in record.items() if meaning_of(key).role == role] if isinstance(record, dict) else []
    return next((value for value in found if value is not None and str(value).strip()), None)


def _entry(described: records.Described, where: str) -> _Entry:
    said, first = described.texts, described.items[0].value
    events = [
        Event(*each.span, fields.sentence(each.text, f"{where}, event {number}"))
        for number, each in enumerate(said, 1)
        if each.span
    ]
    if 0 < len(events) < len(said):
        raise InputError(
            f"{where}: only some texts have times. Give them to all, as events, or to none, as references."
        )
    entry = _Entry(events, paragraphs=() if events else tuple(each.text for each in said), is_rows=True)
    if not isinstance(first, dict):
        return entry
    subset = None if first.get("subset") is None else str(first["subset"])
    if len(described.items) > 1 or (len(said) == 1 and events and not {"sentences", "annotations"} & first.keys()):
        writers = [str(_field(item.value, "annotator") or "").strip().casefold() for item in described.items]
        by_event = [writer for writer, texts in zip(writers, described.said, strict=True) for _ in texts]
        return replace(entry, subset=subset, annotators=by_event if events and any(writers) else ())
    given = _field(first, "duration")
    if (
        duration := None if given is None else fields.seconds(given, f"{where}, duration")
    ) is not None and duration <= 0:
        raise InputError(f"{where}: the duration is {duration:g}. Give the video's length, or leave it out.")
    return replace(entry, duration=duration, subset=subset, is_rows=not {"sentences", "annotations"} & first.keys())


def _durations(path: Path, cells: list[tuple[str, Event, Any]]) -> dict[str, float]:
    try:
        rows = [(name, event, fields.seconds(cell, f"{path}, video {name}")) for name, event, cell in cells]
    except InputError as error:
        logger.warning("%s The column of durations is not used.", error)
        return {}
    if all(abs(event.end - event.start - length) <= _ROUNDING for _, event, length in rows) and any(
        event.start > _ROUNDING for _, event, _ in rows
    ):
        return {}
    durations = {name: length for name, _, length in rows}
    for name, event, length in rows:
        if length != durations[name] or length <= max(min(event.start, event.end), event.end / 2, 0):
            logger.warning("%s: the column of durations is not used: for %s it is not the video's length.", path, name)
            return {}
    return durations


def _choose_subset(
    path: Path, entries: dict[str, _Entry], split: str | None, holding: Collection[str]
) -> dict[str, _Entry]:
    subsets = {entry.subset for entry in entries.values()}
    if len(subsets) < 2:
        return entries
    if split is not None:
        chosen = subsets & {split, _SUBSETS.get(split, split)}
        if not chosen:
            raise InputError(f"{path} has no subset for the split '{split}', only {sorted(map(str, subsets))}.")
    elif chosen := {entries[name].subset for name in fields.match_ids(holding, entries).values()}:
        logger.warning("%s holds several subsets. Scoring against: %s.", path, ", ".join(sorted(map(str, chosen))))
    return {name: entry for name, entry in entries.items() if entry.subset in (chosen or subsets)}


def require_events(path: Path, annotations: Annotations) -> None:
    if not any(event.sentence for video in annotations.videos.values() for event in video.events):
        raise InputError(f"{path} has no events. A split's first file needs times and sentences, not paragraphs alone.")
