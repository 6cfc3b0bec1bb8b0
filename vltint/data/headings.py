"""Which column of a table holds what."""

import re
from collections.abc import Collection

from vltint._base.errors import InputError
from vltint.data import records

# For each field, its names without case or punctuation. A name of an earlier group wins over one of a later.
_HEADINGS: dict[str, list[Collection[str]]] = {
    "video": [
        [name] for name in ("video", "videoid", "videoname", "videofile", "filename", "file", "clip", *records.IDS)
    ],
    "start": [["start"], ["starttime", "begin", "from"], records.STARTS],
    "end": [["end"], ["endtime", "stop", "to"], records.ENDS],
    "sentence": [["sentence"], ["caption", "text", "description"], records.WRITTEN_SENTENCES],
}
FIELDS = tuple(_HEADINGS)
DURATIONS = ("videoduration", "videolength", "duration", "length")
ANNOTATORS = ("annotator", "annotatorid", "worker", "workerid", "rater", "coder", "labeller", "labeler")
# Any other unit leaves the heading unknown, so that it is not misread.
_UNIT = re.compile(r"[\s_(\[-]+(in )?(s|secs?|seconds|(h+:)?(m+:|min:)(s+|sec)(\.\w+)?|ss\.msec)[)\]]?\s*$")


def names_of(cells: list[str]) -> list[str]:
    return [re.sub(r"[^a-z]", "", _UNIT.sub("", cell.lower())) for cell in cells]


def column_named(cells: list[str], names: tuple[str, ...]) -> int | None:
    return next((index for name in names for index, each in enumerate(names_of(cells)) if each == name), None)


def _candidates(cells: list[str]) -> dict[str, list[int]]:
    names = names_of(cells)
    return {
        key: next(filter(None, ([i for i, name in enumerate(names) if name in group] for group in groups)), [])
        for key, groups in _HEADINGS.items()
    }


def known_headings(cells: list[str]) -> int:
    return sum(map(bool, _candidates(cells).values())) or 2 * bool(record_columns(cells))


def event_columns(cells: list[str]) -> dict[str, int] | None:
    found = _candidates(cells)
    return {key: places[0] for key, places in found.items()} if all(len(p) == 1 for p in found.values()) else None


def fault_of(cells: list[str]) -> str:
    """Why a header gives no `event_columns`."""
    found = _candidates(cells)
    faults = [
        f"the {key} could be {' or '.join(repr(cells[place]) for place in places)}"
        for key, places in found.items()
        if len(places) > 1
    ]
    if lacking := [f"'{key}'" for key, places in found.items() if not places]:
        faults.insert(0, f"no column is named {' or '.join(lacking)}")
    headings = ", ".join(repr(cell[:40]) for cell in cells[:30] if cell.strip())
    return f"{', and '.join(faults)}. Its headings are {headings}. Rename the right ones, and give times in seconds."


def record_columns(cells: list[str]) -> dict[str, int] | None:
    """Of a table of predictions or references, whose times are optional."""
    names = names_of(cells)
    known = {"start": records.STARTS, "end": records.ENDS, "timestamp": records.SPANS}
    found = {key: index for key, each in known.items() for index, name in enumerate(names) if name in each}
    if sentences := _sentence_columns(names):
        found["sentence"] = sentences[0]
    if (video := column_named(cells, records.IDS)) is not None:
        found["video"] = video
    if {"start", "end"} <= found.keys():
        found.pop("timestamp", None)
    return found if {"video", "sentence"} <= found.keys() else None


def _sentence_columns(names: list[str]) -> list[int]:
    return [index for index, name in enumerate(names) if name in records.SENTENCES | records.WRITTEN_SENTENCES]


def refuse_unclear_columns(where: str, header: list[str], columns: dict[str, int]) -> None:
    names = names_of(header)
    if len(sentences := [header[index] for index in _sentence_columns(names)]) > 1:
        raise InputError(f"{where}: the sentences could be {' or '.join(map(repr, sentences))}. Keep one such column.")
    if "timestamp" not in columns and not {"start", "end"} <= columns.keys():
        for cell, name in zip(header, names, strict=True):
            if re.search("start|begin|stop|^end|end$|^time|^to$", name):
                raise InputError(f"{where}: '{cell}' looks like a time, but {fault_of(header)}")
