"""The rows of CSV or TSV text, as a spreadsheet saves it."""

import csv
import io
import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from vltint._base.errors import InputError
from vltint.data.cells import check_texts, check_times
from vltint.data.choice import Choice
from vltint.data.field_names import meaning_of, roles_in

logger = logging.getLogger(__name__)

LINES_ABOVE_HEADER = 30
_DELIMITERS = ",;\t|"
_TIME = re.compile(r"\s*[\d:.,]+\s*")
_WITHOUT_HEADER = ["video", "start", "end", "sentence"]
_SPACED = re.compile(r"\s*(\S+)\s+(\d[\d:.]*)\s+(\d[\d:.]*)\s*(?:#+|\s) *([^\t]*)")  # as Charades-STA has its lines


class Row(dict[str, str]):
    """Its cells, by their headings."""

    line = 0


def is_header(cells: Sequence[str], choice: Choice) -> bool:
    """Whether it names an id and a text. A title that happens to hold such words has no such cells."""
    names = [cell for cell in cells if len(cell) < 60]
    chosen = {role for role in ("id", "text") if choice.field_in(dict.fromkeys(names), role)}
    return {"id", "text"} <= {*roles_in(names), *chosen}


def read_rows(path: Path, text: str, choice: Choice) -> list[Row]:
    if lines := _spaced_lines(text):
        header, delimiter = _WITHOUT_HEADER, " "
    else:
        delimiter, header, header_line = _find_header(path, text, choice)
        lines = [(line, cells) for line, cells in _lines(path, text, delimiter) if line > header_line and cells]
    # Headings may repeat, as where two tables stand side by side.
    names = [name.strip() + " " * header[:place].count(name) for place, name in enumerate(header)]
    roles = [meaning_of(name).role for name in names]
    needed = [roles.index(role) for role in ("id", "text", "start", "end") if role in roles]
    rows = []
    for line, cells in lines:
        if not any(cell.strip() for cell in cells) or _is_again(header, cells):
            continue
        where = f"{path}, line {line}"
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(f"{where}: more cells than columns. Put text that holds {delimiter!r} in quotes.")
        if len(cells) <= max(needed, default=0):
            raise InputError(
                f"{where}: these cells are needed: {', '.join(names[n] for n in needed)}. Complete or delete the row."
            )
        row = Row(zip(names, cells + [""] * len(names), strict=False))
        row.line = line
        if _is_totals(row):
            logger.warning("%s is a row of totals, and is left out.", where)
        else:
            rows.append(row)
    _check_cells(path, rows)
    return rows


def _is_again(header: list[str], cells: list[str]) -> bool:
    return all(cell.strip().lower() == name.strip().lower() for cell, name in zip(cells, header, strict=False))


def _cells(row: Row, *roles: str) -> list[str]:
    return [cell.strip() for name, cell in row.items() if meaning_of(name).role in roles]


def _is_totals(row: Row) -> bool:
    return any(cell.strip(":").lower() in ("total", "totals", "sum") for cell in _cells(row, "id")) and not any(
        _cells(row, "text")
    )


def _check_cells(path: Path, rows: list[Row]) -> None:
    placed = [(f"{path}, line {row.line}", row) for row in rows]
    check_texts(
        [(where, "".join(_cells(row, "id")[:1]), text) for where, row in placed for text in _cells(row, "text")]
    )
    check_times([(where, time) for where, row in placed for time in _cells(row, "start", "end")])


def _spaced_lines(text: str) -> list[tuple[int, list[str]]]:
    lines = []
    for number, line in enumerate(io.StringIO(text), 1):
        if found := _SPACED.fullmatch(line.rstrip("\n")):
            lines.append((number, list(found.groups())))
        elif line.strip():
            return []
    return lines


def _lines(path: Path, text: str, delimiter: str, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}. Check the quotes in this row.") from error


def _find_header(path: Path, text: str, choice: Choice) -> tuple[str, list[str], int]:
    """The delimiter, the headings, and their line, which is 0 where there are none."""
    top = "\n".join(text.split("\n", LINES_ABOVE_HEADER)[:LINES_ABOVE_HEADER])
    readings = {delimiter: list(_lines(path, top, delimiter, strict=False)) for delimiter in _DELIMITERS}
    every_row = [(delimiter, cells, line) for delimiter, rows in readings.items() for line, cells in rows]
    if headers := [row for row in every_row if is_header(row[1], choice)]:
        return min(headers, key=lambda row: (-len(roles_in(row[1]) & {"start", "end", "span"}), row[2], -len(row[1])))
    for delimiter, rows in readings.items():
        first = next((cells for _, cells in rows if any(cells)), [])
        if len(first) == 4 and _TIME.fullmatch(first[1]) and _TIME.fullmatch(first[2]):
            return delimiter, _WITHOUT_HEADER, 0
    wanted = {"id": "video", "text": "sentence"}
    _, cells, line = max(
        every_row,
        key=lambda row: (len(row[1]) > 1, len(roles_in(row[1]) & {*wanted, "start", "end"}), len(row[1])),
        default=("", [], 1),
    )
    if len(cells) > 1 and not any(map(_TIME.fullmatch, cells)):
        lacking = [role for role in wanted if role not in roles_in(cells)] or ["text"]
        raise InputError(
            f"{path}, line {line}: no column is named {' or '.join(repr(wanted[role]) for role in lacking)}. "
            f"Its headings are {', '.join(repr(cell[:40]) for cell in cells[:30] if cell.strip())}. "
            + choice.remedy(lacking[-1])
        )
    raise InputError(
        f"{path} is neither JSON nor a table with the columns video, start, end and sentence. Add a header row with "
        "these names, part the cells by commas, semicolons, tabs or bars, and give times in seconds."
    )
