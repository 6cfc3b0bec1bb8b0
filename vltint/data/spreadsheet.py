"""Events from CSV or TSV text, as a spreadsheet saves it."""

import csv
import io
import logging
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from vltint._base.errors import InputError
from vltint.data import fields, headings
from vltint.data.cells import check_texts, check_times
from vltint.data.events import Event

logger = logging.getLogger(__name__)

_ROUNDING = 1.0  # seconds
_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 30
_TIME = re.compile(r"\s*[\d:.,]+\s*")

# The delimiter, each field's column, the header's line (0 without one) and the number of columns.
_Layout = tuple[str, dict[str, int], int, int]


class Table(NamedTuple):
    """By video."""

    events: dict[str, list[Event]]
    durations: dict[str, float]  # if a column gives them
    annotators: dict[str, list[str]]  # each event's, if a column gives them


def read_events(path: Path, text: str) -> Table:
    delimiter, columns, header_line, width = _find_layout(path, text)
    table = Table({}, {}, {})
    times: list[tuple[str, str]] = []
    texts: list[tuple[str, str, str]] = []
    lengths: list[tuple[str, Event, str]] = []
    length_column = annotator_column = None
    for line, cells in _rows(path, text, delimiter):
        if line == header_line:
            length_column = headings.column_named(cells, headings.DURATIONS)
            annotator_column = headings.column_named(cells, headings.ANNOTATORS)
        if line <= header_line or not any(cell.strip() for cell in cells) or _repeats_header(cells, columns):
            continue
        where = f"{path}, line {line}"
        _require_cells(where, cells, delimiter, width, columns)
        video, start, end, sentence = (cells[columns[name]] for name in headings.FIELDS)
        if _is_totals(where, video, sentence):
            continue
        times += [(where, start.strip()), (where, end.strip())]
        texts.append((where, video, sentence))
        name = fields.video_id(video, where).removesuffix(".eaf")  # ELAN names its own file, not the video's
        event = Event(fields.seconds(start, where), fields.seconds(end, where), fields.sentence(sentence, where))
        table.events.setdefault(name, []).append(event)
        if length := _cell(cells, length_column):
            lengths.append((name, event, length))
        if annotator_column is not None:
            table.annotators.setdefault(name, []).append(_cell(cells, annotator_column).casefold())
    check_texts(texts)
    check_times(times)
    return table._replace(durations=_durations(path, lengths))


def _cell(cells: list[str], column: int | None) -> str:
    return "" if column is None else "".join(cells[column : column + 1]).strip()


def _repeats_header(cells: list[str], columns: dict[str, int]) -> bool:
    return not _TIME.fullmatch(_cell(cells, columns["start"])) and headings.event_columns(cells) == columns


def read_records(path: Path, text: str) -> list[dict[str, Any]]:
    """The rows of a table of predictions or references, whose times are optional."""
    layout = _find_header(path, text, headings.record_columns)
    if layout is None:
        return [
            {"video": name, "sentence": event.sentence, "timestamp": [event.start, event.end]}
            for name, events in read_events(path, text).events.items()
            for event in events
        ]
    delimiter, columns, header_line, width = layout
    found, times, texts = [], list[tuple[str, str]](), []
    for line, cells in _rows(path, text, delimiter):
        where = f"{path}, line {line}"
        if line == header_line:
            header = cells
            headings.refuse_unclear_columns(where, cells, columns)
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
        texts.append((where, row["video"], row["sentence"]))
        row |= {"video": fields.video_id(row["video"], where), "timestamp": None}
        found.append(row | ({"timestamp": list(fields.span(span, where))} if any(span) else {}))
    check_texts(texts)
    check_times(times)
    return found


def holds_records(path: Path, text: str) -> bool:
    """Whether its header is one that only `read_records` knows."""
    return not _find_header(path, text, headings.event_columns) and bool(
        _find_header(path, text, headings.record_columns)
    )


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
    if layout := _find_header(path, text, headings.event_columns):
        return layout
    for delimiter, rows in _readings(path, text).items():
        first = next((cells for _, cells in rows if any(cells)), [])
        if len(first) == 4 and _TIME.fullmatch(first[1]) and _TIME.fullmatch(first[2]):
            return delimiter, {name: index for index, name in enumerate(headings.FIELDS)}, 0, 4
    every_row = [row for rows in _readings(path, text).values() for row in rows]
    line, cells = max(every_row, key=lambda row: (headings.known_headings(row[1]), len(row[1])), default=(1, []))
    if headings.known_headings(cells) or (len(cells) > 3 and not any(map(_TIME.fullmatch, cells))):
        raise InputError(f"{path}, line {line}: {headings.fault_of(cells)}")
    raise InputError(
        f"{path} is neither JSON nor a table with one column each of video, start, end and sentence. "
        "Add a header row with these names, and give times in seconds."
    )
