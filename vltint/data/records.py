"""A file of predictions or references, in any layout, as what it says of each video."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from vltint._base.errors import InputError, listed
from vltint._base.userfiles import parse_json
from vltint.data import doubts, fields, spreadsheet
from vltint.data.choice import Choice, value_at
from vltint.data.doubts import Item
from vltint.data.events import TimedText
from vltint.data.field_names import Side, id_rank, meaning_of, plain, roles_in
from vltint.data.reader import Reader, keys_of, warn_of_removed
from vltint.data.workbook import WORKBOOK_SUFFIXES, text_of

_LINES = (".jsonl", ".ndjson")
_WRAPPERS = re.compile(
    r"(results?|annotations?|pred(iction)?s?|references|database|data|sentences|captions|samples|items|records|outputs|videos)"
)


class Described(NamedTuple):
    """One video."""

    items: list[Item]  # its records, or the one value that its id maps to
    said: list[list[TimedText]]  # by each of those

    @property
    def texts(self) -> list[TimedText]:
        return [each for said in self.said for each in said]


def content_of(path: Path, choice: Choice, sheet: str | None = None) -> Any:
    """What a JSON file holds. JSON Lines and a table give a list of records."""
    text, suffix = text_of(path, sheet, choice), path.suffix.lower()
    if suffix in (".csv", ".tsv", *WORKBOOK_SUFFIXES) or (
        suffix not in (".json", *_LINES) and text.lstrip()[:1] not in "{["
    ):
        return spreadsheet.read_rows(path, text, choice)
    try:
        return parse_json(path, text)
    except InputError as error:
        cause = error.__cause__
        is_lines = isinstance(cause, json.JSONDecodeError) and cause.msg == "Extra data" and cause.colno < 10
        if not (is_lines and "\n" not in text[: cause.pos].strip()):  # type: ignore[union-attr]
            raise
        return [parse_json(path, line, number) for number, line in enumerate(text.split("\n"), 1) if line.strip()]


def read_videos(content: Any, path: Path, reader: Reader) -> dict[str, Described]:
    """`path` is for messages, and names the video of a file that is one transcript."""
    side, choice = reader.side, reader.choice
    content = _unwrapped(content, path, side, choice)
    if not isinstance(content, list | dict):
        raise InputError(f"{path} must map each video's id to its sentences, or list records of them.")
    if is_listed := isinstance(content, list):
        items = _that_count([_record(each, number, path) for number, each in enumerate(content, 1)], path, choice)
        items = [_with_id(item, choice) for item in items]
    else:
        mapped = fields.by_video(content, str(path), _items_of)
        items = _that_count([item._replace(video=name) for name, each in mapped.items() for item in each], path, choice)
    doubts.refuse_other_ids(items, choice)
    by_video: dict[str, list[Item]] = {}
    for item in items:
        by_video.setdefault(item.video, []).append(item)
    doubts.refuse_mixtures(by_video, path, side, choice)

    videos = {}
    for name, its in by_video.items():
        videos[name] = Described(its, [reader.said_in(item.value, item.where) for item in its])
        doubts.refuse_unread_times(reader, videos[name].texts, f"{path}, video {name}")
    doubts.refuse_unread_prose(reader, len(items), path)
    if is_listed and side == "predictions":
        doubts.refuse_repeats(items, {name: each.said for name, each in videos.items()}, path)
    warn_of_removed(reader.removed, path)
    fields.warn_of_near_ids(videos, str(path))
    return videos


def _is_record(value: Any, choice: Choice) -> bool:
    """With an id and a text."""
    if not isinstance(value, dict):
        return False
    has_id = choice.field_in(value, "id") or any(
        meaning_of(key).role == "id" and isinstance(each, str | int) for key, each in value.items()
    )
    return bool(has_id) and ("text" in roles_in(list(value)) or bool(choice.field_in(value, "text")))


def _unwrapped(content: Any, path: Path, side: Side, choice: Choice) -> Any:
    """The list of records, or the map by id."""
    if not isinstance(content, dict):
        return content
    if chosen := choice.field_in(content, "records"):
        return chosen[1]
    if _is_record(content, choice):
        return [content]
    if "text" in content and isinstance(content.get("segments", content.get("chunks")), list):  # as Whisper writes
        return {path.stem: content}

    def wraps(key: str, value: Any) -> bool:
        if not (_WRAPPERS.fullmatch(plain(key)) and value):
            return False
        if isinstance(value, list):
            return _is_record(value[0], choice)
        return isinstance(value, dict) and not any(meaning_of(name)[:2] == ("text", True) for name in list(value)[:20])

    found = [key for key, value in content.items() if wraps(key, value)]
    found = [key for key in found if meaning_of(key).side in (None, side)] or found
    if found and not meaning_of(found[0]).side:  # any other list of records may be the one that is meant
        lists = [key for key, value in content.items() if isinstance(value, list) and value and key not in found]
        found += [key for key in lists if _is_record(content[key][0], choice) and meaning_of(key).side in (None, side)]
    if len(found) > 1:
        raise InputError(f"{path}: the {side} could be {' or '.join(map(repr, found))}. {choice.remedy('records')}")
    if found == ["results"] and side == "references" and isinstance(content["results"], dict):
        raise InputError(f"{path} holds predictions ('results'), where annotations are expected. Swap the files?")
    return content[found[0]] if found else {} if content.get("results") in ({}, []) else content


def _record(value: Any, number: int, path: Path) -> Item:
    where = f"{path}, line {value.line}" if isinstance(value, spreadsheet.Row) else f"{path}, record {number}"
    if not isinstance(value, dict):
        raise InputError(
            f"{where} is {fields.shown(value)}. The file must map each video's id to its sentences, "
            "or list records with a 'video_id' and a 'caption'."
        )
    return Item("", value, where)


def _items_of(value: Any, where: str) -> list[Item]:
    if not isinstance(value, str | dict | list):
        raise InputError(f"{where}: expected a list of sentences, or a paragraph; got {fields.shown(value)}.")
    if isinstance(value, list) and value and all(isinstance(each, dict) for each in value):
        return [Item("", each, f"{where}, event {number}") for number, each in enumerate(value, 1)]
    return [Item("", value, where)]


def _that_count(items: list[Item], path: Path, choice: Choice) -> list[Item]:
    for key, wanted in choice.where.items():
        values = [[str(each).strip().lower() for each in value_at(item.value, key)] for item in items]
        if known := sorted({each for found in values for each in found}):
            choice.used.add(key)
            items = [item for item, found in zip(items, values, strict=True) if found == [wanted.strip().lower()]]
            if not items:
                have = listed([repr(each[:60]) for each in known[:20]])
                raise InputError(f"{path}: no record has {key}={wanted}. They have {have}.")
    return items


def _with_id(item: Item, choice: Choice) -> Item:
    record, where = item.value, item.where
    keys = sorted(
        (key for key in record if meaning_of(key).role == "id" and record[key] not in (None, "")), key=id_rank
    )
    if chosen := choice.field_in(record, "id"):
        return item._replace(video=_as_id(chosen[1], where))
    if keys := [key for key in keys if isinstance(record[key], str | int)] or keys:
        name = _as_id(record[keys[0]], where)
        for key in (key for key in keys[1:] if id_rank(key)[0] == id_rank(keys[0])[0]):
            if not doubts.is_one_video(name, str(record[key])):
                raise InputError(f"{where}: the id could be {keys[0]!r} or {key!r}. {choice.remedy('id', keys[0])}")
        return item._replace(video=name)
    if len(record) == 1 and meaning_of(key := next(iter(record)))[:2] not in (("text", True), ("id", True)):
        return Item(fields.video_id(key, where), record[key], where)  # {id: sentences}, one to a line
    raise InputError(f"{where}: 'video_id' is missing. {keys_of(record)} {choice.remedy('id')}")


def _as_id(value: Any, where: str) -> str:
    if not isinstance(value, str | int):
        raise InputError(f"{where}: {fields.shown(value)} is not a video id. Use the video's file name.")
    return fields.video_id(str(value), where).removesuffix(".eaf")  # ELAN names its own file, not the video's
