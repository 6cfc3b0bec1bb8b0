"""Events from a CSV or TSV file, as a spreadsheet saves it."""

import csv
import io
import logging
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from vltint._errors import InputError
from vltint.data import fields, records
from vltint.data.events import Event

logger = logging.getLogger(__name__)

_HEADINGS = {
    "video": {"video", "videoid", "videoname", "videofile", "file", "filename", "clip"},
    "start": {"start", "starttime", "begin", "from"},
    "end": {"end", "endtime", "stop", "to"},
    "sentence": {"sentence", "caption", "text", "description"},
}
_DURATIONS = ("videoduration", "videolength", "duration", "length")
_ROUNDING = 1.0  # seconds
_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 30
_TIME = re.compile(r"\s*[\d:.,]+\s*")

# The delimiter, each field's column, the header's line (0 without one) and the number of columns.
_Layout = tuple[str, dict[str, int], int, int]


def read_events(path: Path, text: str) -> tuple[dict[str, list[Event]], dict[str, float]]:
    """Each video's events, and its duration if a column gives that."""
    delimiter, columns, header_line, width = _find_layout(path, text)
    events: dict[str, list[Event]] = {}
    times: list[tuple[str, str]] = []
    lengths: list[tuple[str, Event, str]] = []
    length_column = None
    for line, cells in _rows(path, text, delimiter):
        if line == header_line:
            length_column = next((i for name in _DURATIONS for i, n in enumerate(_names(cells)) if n == name), None)
        if line <= header_line or not any(cell.strip() for cell in cells) or _columns(cells) == columns:
            continue
        where = f"{path}, line {line}"
        _require_cells(where, cells, delimiter, width, columns)
        video, start, end, sentence = (cells[columns[name]] for name in _HEADINGS)
        if _is_totals(where, video, sentence):
            continue
        times += [(where, start.strip()), (where, end.strip())]
        event = Event(fields.seconds(start, where), fields.seconds(end, where), fields.sentence(sentence, where))
        events.setdefault(fields.video_id(video, where), []).append(event)
        if length_column is not None and "".join(cells[length_column : length_column + 1]).strip():
            lengths.append((fields.video_id(video, where), event, cells[length_column]))
    _refuse_ambiguous_marks(times)
    return events, _durations(path, lengths)


def read_records(path: Path, text: str) -> list[dict[str, Any]]:
    """The rows of a table of predictions or references, whose times are optional."""
    layout = _find_header(path, text, _record_columns)
    if layout is None:
        return [
            {"video": name, "sentence": event.sentence, "timestamp": [event.start, event.end]}
            for name, events in read_events(path, text)[0].items()
            for event in events
        ]
    delimiter, columns, header_line, width = layout
    found, times = [], list[tuple[str, str]]()
    for line, cells in _rows(path, text, delimiter):
        where = f"{path}, line {line}"
        if line == header_line:
            header = cells
            _refuse_unclear_columns(where, cells, columns)
        if line <= header_line or not any(cell.strip() for cell in cells) or cells == header:
            continue
        _require_cells(where, cells, delimiter, width, columns)
        row: dict[str, Any] = {name: cells[column] for name, column in columns.items()}
        if _is_totals(where, row["video"], row["sentence"]):
            continue
        span = [row.pop(name).strip() for name in ("start", "end") if name in row]
        if row.get("timestamp", "").strip():
            span = re.split(r"\s*(?:, |;|-->|(?<=\d) ?- ?)\s*|,(?=[^,]*$)", row["timestamp"].strip(" []()"), maxsplit=1)
        times += [(where, time) for time in span]
        row |= {"video": fields.video_id(row["video"], where), "timestamp": None}
        found.append(row | ({"timestamp": list(fields.span(span, where))} if any(span) else {}))
    _refuse_ambiguous_marks(times)
    return found


def holds_records(path: Path, text: str) -> bool:
    """Whether its header is one that only `read_records` knows."""
    return not _find_header(path, text, _columns) and bool(_find_header(path, text, _record_columns))


def _record_columns(cells: list[str]) -> dict[str, int] | None:
    names = _names(cells)
    known = {"sentence": records.SENTENCES, "start": records.STARTS, "end": records.ENDS, "timestamp": records.SPANS}
    found = {key: index for key, each in known.items() for index, name in enumerate(names) if name in each}
    if ids := [name for name in records.IDS if name in names]:
        found["video"] = names.index(ids[0])
    if {"start", "end"} <= found.keys():
        found.pop("timestamp", None)
    return found if {"video", "sentence"} <= found.keys() else None


def _refuse_unclear_columns(where: str, header: list[str], columns: dict[str, int]) -> None:
    named = dict(zip(header, _names(header), strict=True))
    if len(sentences := [cell for cell, name in named.items() if name in records.SENTENCES]) > 1:
        raise InputError(f"{where}: the sentences could be {' or '.join(map(repr, sentences))}. Keep one such column.")
    if "timestamp" not in columns and not {"start", "end"} <= columns.keys():
        for cell in (cell for cell, name in named.items() if re.search("start|begin|stop|^end|end$|^time|^to$", name)):
            raise InputError(f"{where}: '{cell}' looks like a time. Name a start and an end, with times in seconds.")


def _require_cells(where: str, cells: list[str], delimiter: str, width: int, columns: dict[str, int]) -> None:
    if any(cell.strip() for cell in cells[width:]):
        raise InputError(f"{where}: more cells than columns. Put text that holds {delimiter!r} in quotes.")
    if len(cells) <= max(columns.values()):
        raise InputError(f"{where}: these cells are needed: {', '.join(columns)}. Complete or delete the row.")


def _is_totals(where: str, video: str, sentence: str) -> bool:
    if is_totals := video.strip(" :").lower() in ("total", "totals", "sum") and not sentence.strip():
        logger.warning("%s is a row of totals, and is left out.", where)
    return is_totals


def _durations(path: Path, cells: list[tuple[str, Event, str]]) -> dict[str, float]:
    """A column of that name may as well hold each event's length."""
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


def _rows(path: Path, text: str, delimiter: str, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}. Check the quotes in this row.") from error


def _names(cells: list[str]) -> list[str]:
    # A unit of seconds may follow a heading. Any other unit leaves the heading unknown, so it is not misread.
    names = [re.sub(r"[\s_(\[]+(s|secs?|seconds)[)\]]?\s*$", "", cell.lower()) for cell in cells]
    return [re.sub(r"[^a-z]", "", name) for name in names]


def _columns(cells: list[str]) -> dict[str, int] | None:
    names = _names(cells)
    found = {key: [i for i, name in enumerate(names) if name in known] for key, known in _HEADINGS.items()}
    found["video"] = found["video"] or [i for i, name in enumerate(names) if name == "id"]
    return {key: places[0] for key, places in found.items()} if all(len(p) == 1 for p in found.values()) else None


def _readings(path: Path, text: str) -> dict[str, list[tuple[int, list[str]]]]:
    top = "\n".join(text.split("\n", _LINES_ABOVE_HEADER)[:_LINES_ABOVE_HEADER])
    return {delimiter: list(_rows(path, top, delimiter, strict=False)) for delimiter in _DELIMITERS}


def _find_header(path: Path, text: str, columns_of: Callable[[list[str]], dict[str, int] | None]) -> _Layout | None:
    for delimiter, rows in _readings(path, text).items():
        for line, cells in rows:
            if columns := columns_of(cells):
                return delimiter, columns, line, len(cells)
    return None


def _find_layout(path: Path, text: str) -> _Layout:
    if layout := _find_header(path, text, _columns):
        return layout
    for delimiter, rows in _readings(path, text).items():
        first = next((cells for _, cells in rows if any(cells)), [])
        if len(first) == 4 and _TIME.fullmatch(first[1]) and _TIME.fullmatch(first[2]):
            return delimiter, {name: index for index, name in enumerate(_HEADINGS)}, 0, 4
    raise InputError(
        f"{path} is neither JSON nor a table with one column each of video, start, end and sentence. "
        "Add a header row with these names, and give times in seconds."
    )


def _refuse_ambiguous_marks(times: list[tuple[str, str]]) -> None:
    """1,234 is a thousand and more where the other times have decimal points, and the reverse."""
    for mark, other in (",.", ".,"):
        if any(re.fullmatch(rf"\d+[{other}](\d\d?|\d{{4,}})", time) for _, time in times):
            for where, time in times:
                if re.fullmatch(rf"[1-9]\d{{0,2}}[{mark}]\d{{3}}", time):
                    raise InputError(
                        f"{where}: in '{time}', '{mark}' could mark thousands or decimals. "
                        "Write times with one decimal mark and no thousands mark."
                    )
