"""Sentences as other systems store them: lists of records and JSON Lines, under the usual names for each field."""

import json
import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from vltint._base.errors import InputError
from vltint._base.userfiles import parse_json
from vltint.data import fields

Span = tuple[float, float]

# Without case or punctuation. Of several ids the first counts, since COCO's `id` numbers the caption.
IDS = (
    *("videoid", "imageid", "vid", "vname", "videoname", "youtubeid", "video"),
    *("videofile", "videopath", "filename", "file", "clip", "id", "filepath", "path", "clipid", "clipname", "videos"),
)
SENTENCES = {"sentence", "caption", "text", "description", "paragraph", "prediction", "pred", "predcaption"} | {
    *("predictedcaption", "generatedcap", "generatedcaption", "generatedtext", "hypothesis", "answer", "output"),
    "response",
}
SPANS = {"timestamp", "timestamps", "segment", "segments", "span", "time", "times", "interval"}
WRITTEN_SENTENCES = {"sentences", "captions", "descriptions", "narration", "annotation"}  # only as a table's heading
STARTS = {"start", "starttime", "startsec", "begin", "from", "begintime", "starttimestamp", "timestampstart"}
ENDS = {"end", "endtime", "endsec", "stop", "to", "stoptime", "endtimestamp", "stoptimestamp", "timestampend", "finish"}
_LISTS = {"sentences", "captions", "events", "annotations", "predictions"}
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_LINES = (".jsonl", ".ndjson")
_WRAPPERS = ("results", "annotations", "predictions")
_TIMES_IN_TEXT = re.compile(r"(?:^|(?<=[.\n]))\s*(\d+(?:\.\d+)?) ?- ?(\d+(?:\.\d+)?) seconds[,:] ")


class TimedText(NamedTuple):
    text: str
    span: Span | None = None  # as given


def is_table(path: Path, text: str) -> bool:
    suffix = path.suffix.lower()
    return suffix in (".csv", ".tsv", *WORKBOOK_SUFFIXES) or (
        suffix not in (".json", *_LINES) and text.lstrip()[:1] not in "{["
    )


def parse_records(path: Path, text: str) -> Any:
    """JSON, or JSON Lines as a list."""
    try:
        content = parse_json(path, text)
    except InputError as error:
        cause = error.__cause__
        is_lines = isinstance(cause, json.JSONDecodeError) and cause.msg == "Extra data" and cause.colno < 10
        if not (is_lines and "\n" not in text[: cause.pos].strip()):  # type: ignore[union-attr]
            raise
        lines = enumerate(text.split("\n"), start=1)
        return [parse_json(path, line, number) for number, line in lines if line.strip()]
    return [content] if path.suffix.lower() in _LINES and _is_record(content) else content


def _is_record(value: Any) -> bool:
    return isinstance(value, dict) and bool(_keys(value, IDS))


def records_in(content: Any) -> list[Any] | None:
    """The list of records that a file is, or wraps. None if it maps each video's id to its sentences."""
    if isinstance(content, list):
        return content
    wrapped = (content.get(key) for key in _WRAPPERS) if isinstance(content, dict) else ()
    return next((each for each in wrapped if isinstance(each, list) and each and _is_record(each[0])), None)


def by_id(records: list[Any], path: Path) -> dict[str, list[Any]]:
    videos: dict[str, list[Any]] = {}
    for number, record in enumerate(records, start=1):
        where = f"{path}, record {number}"
        if not isinstance(record, dict):
            raise InputError(
                f"{where} is {fields.shown(record)}. The file must map each video's id to its sentences, "
                "or list records with a 'video_id' and a 'caption'."
            )
        if keys := _keys(record, IDS):
            name = record[min(keys, key=lambda key: IDS.index(plain(key)))]
            name = str(name) if isinstance(name, int) else name
            if not isinstance(name, str):
                raise InputError(f"{where}: {fields.shown(name)} is not a video id. Use the video's file name.")
            videos.setdefault(fields.video_id(name, where), []).append(record)
        elif len(record) == 1 and not _keys(record, SENTENCES):  # {id: sentences}, one to a line
            videos.setdefault(fields.video_id(next(iter(record)), where), []).extend(record.values())
        else:
            raise InputError(f"{where}: 'video_id' is missing. Its keys are {fields.shown(list(record))}.")
    return videos


def said_in(value: Any, where: str) -> list[TimedText]:
    """Of a text, an event, a record of several events, or a list of those."""
    if not isinstance(value, str | dict | list):
        raise InputError(f"{where}: expected a list of sentences; got {fields.shown(value)}.")
    if not isinstance(value, list):
        return _said(value, where)
    return [said for number, item in enumerate(value, start=1) for said in _said(item, f"{where}, event {number}")]


def _said(item: Any, where: str) -> list[TimedText]:
    if isinstance(item, list) and all(isinstance(each, str | dict) for each in item):
        return said_in(item, where)
    item = item if isinstance(item, dict) else {"sentence": item}
    lists = [key for key in _keys(item, _LISTS) if isinstance(item[key], list)]
    key = "sentence" if "sentence" in item else _only(item, lists or _keys(item, SENTENCES), where, "sentence")
    if key is None:
        raise InputError(f"{where}: 'sentence' is missing. Its keys are {fields.shown(list(item))}.")
    value, times = item[key], _times(item, where)
    if isinstance(value, list):
        if times is None:
            return said_in(value, where)
        if not isinstance(times, list) or len(times) != len(value):
            raise InputError(f"{where}: 'timestamps' and '{key}' differ in length. Give each event both.")
        return said_in([{"sentence": text, "timestamp": span} for text, span in zip(value, times, strict=True)], where)
    text = fields.sentence(value, where, fields.MAX_PARAGRAPH_CHARACTERS)
    return timed_in(value, where) or [TimedText(text, None if times is None else fields.span(times, where))]


def timed_in(text: str, where: str) -> list[TimedText]:
    """The events of a text like '90 - 102 seconds, add salt. 110 - 120 seconds, stir.', as TimeChat writes."""
    if not _TIMES_IN_TEXT.match(text):
        return []
    parts = _TIMES_IN_TEXT.split(text)
    events = zip(parts[1::3], parts[2::3], parts[3::3], strict=True)
    return [TimedText(fields.sentence(said, where), fields.span([start, end], where)) for start, end, said in events]


def _times(item: dict[str, Any], where: str) -> Any:
    given = {key: value for key, value in item.items() if value not in (None, [], "")}
    if "timestamp" in given:
        return given["timestamp"]
    if key := _only(given, [key for key in _keys(given, SPANS) if isinstance(given[key], list)], where, "timestamp"):
        return given[key]
    start, end = (_only(given, _keys(given, names), where, name) for name, names in (("start", STARTS), ("end", ENDS)))
    if bool(start) != bool(end):
        raise InputError(f"{where}: '{start or end}' needs both a start and an end. Its keys are {list(item)}.")
    return [given[start], given[end]] if start and end else None


def _only(item: dict[str, Any], keys: list[str], where: str, name: str) -> str | None:
    """One of them may well hold the ground truth, so none is guessed."""
    if any(item[key] != item[keys[0]] for key in keys[1:]):
        raise InputError(f"{where}: the {name} could be {' or '.join(map(repr, keys))}. Rename the right one '{name}'.")
    return next(iter(keys), None)


def _keys(record: Iterable[str], names: Collection[str]) -> list[str]:
    return [key for key in record if plain(key) in names]


@lru_cache(1000)
def plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())
