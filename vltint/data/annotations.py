"""Annotation files: ActivityNet's and YouCook2's formats, paragraph references, records, tables and subtitles."""

import logging
import os
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from vltint._base.errors import InputError
from vltint.data import annotators, cues, fields, records, spreadsheet
from vltint.data.events import Event, Video
from vltint.data.splits import References
from vltint.data.workbook import text_of

logger = logging.getLogger(__name__)

_SUBSETS = {"train": "training", "val": "validation", "test": "testing"}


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
    return _annotations(Path(path), _choose_subset(Path(path), _read_entries(Path(path), split), split, holding))


def read_references(path: Path, holding: Collection[str], content: Any = None) -> Annotations:
    """To score against, which uses no repair. `content` is what a JSON file would hold, and `path` then names it."""
    entries = _read_entries(path) if content is None else _json_entries(path, content)
    return _annotations(path, _choose_subset(path, entries, None, holding), tells_of_repairs=False)


def _annotations(path: Path, entries: dict[str, _Entry], tells_of_repairs: bool = True) -> Annotations:
    if not entries:
        raise InputError(f"{path} holds no videos. Is it the right file?")
    fields.warn_of_near_ids(entries, str(path))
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


def _read_entries(path: Path, split: str | None = None) -> dict[str, _Entry]:
    if cues.is_subtitles(path):
        return {name: _Entry(events, is_rows=True) for name, events in cues.events_by_video(path).items()}
    text = text_of(path, split)
    if not records.is_table(path, text):
        return _json_entries(path, records.parse_records(path, text))
    if spreadsheet.holds_records(path, text):
        return _json_entries(path, spreadsheet.read_records(path, text))
    table = spreadsheet.read_events(path, text)
    return {
        name: _Entry(events, table.durations.get(name), is_rows=True, annotators=table.annotators.get(name, ()))
        for name, events in table.events.items()
    }


def _json_entries(path: Path, content: Any) -> dict[str, _Entry]:
    if (listed := records.records_in(content)) is not None:
        return fields.by_video(records.by_id(listed, path), str(path), _entry)
    if isinstance(content, dict) and isinstance(content.get("database"), dict):
        content = content["database"]
    if not isinstance(content, dict):
        raise InputError(f"{path} must map each video's id to its timestamps and sentences, or to a paragraph.")
    if isinstance(content.get("results"), dict) and "sentences" not in content["results"]:
        raise InputError(f"{path} holds predictions ('results'), where annotations are expected. Swap the files?")
    return fields.by_video(content, str(path), _entry)


def _entry(value: Any, where: str) -> _Entry:
    if isinstance(value, str):
        return _Entry([], paragraphs=(value,))
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict) and "sentences" in value[0]:
        return _entry(value[0], where)  # a record in ActivityNet's form, which may have a duration
    if isinstance(value, list):
        return _listed_entry(records.said_in(value, where), where)
    if not isinstance(value, dict):
        raise InputError(f"{where}: expected 'timestamps' and 'sentences', or a paragraph; got {fields.shown(value)}.")
    if "annotations" in value:
        items = _list(value, "annotations", where)
        if not all(isinstance(item, dict) for item in items):
            raise InputError(f"{where}: each of 'annotations' needs a 'segment' and a 'sentence'.")
        spans, sentences = [item.get("segment") for item in items], [item.get("sentence") for item in items]
    else:
        spans, sentences = _list(value, "timestamps", where), _list(value, "sentences", where)
    if len(spans) != len(sentences):
        raise InputError(f"{where}: {len(spans)} timestamps but {len(sentences)} sentences. Give each event both.")
    events = [
        Event(*fields.span(span, f"{where}, event {number}"), fields.sentence(text, f"{where}, event {number}"))
        for number, (span, text) in enumerate(zip(spans, sentences, strict=True), start=1)
    ]
    duration = None if value.get("duration") in (None, "") else fields.seconds(value["duration"], f"{where}, duration")
    if duration is not None and duration <= 0:
        raise InputError(f"{where}: the duration is {duration:g}. Give the video's length, or leave it out.")
    subset = value.get("subset")
    return _Entry(events, duration, None if subset is None else str(subset))


def _listed_entry(said: list[records.TimedText], where: str) -> _Entry:
    events = [Event(*each.span, fields.sentence(each.text, where)) for each in said if each.span]
    if 0 < len(events) < len(said):
        raise InputError(
            f"{where}: only some texts have times. Give them to all, as events, or to none, as references."
        )
    return _Entry(events, paragraphs=() if events else tuple(each.text for each in said), is_rows=True)


def _list(value: dict[str, Any], key: str, where: str) -> list[Any]:
    if not isinstance(value.get(key), list):
        raise InputError(f"{where}: '{key}' is missing or is not a list. Its keys are {fields.shown(list(value))}.")
    return value[key]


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
