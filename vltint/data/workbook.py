"""An Excel workbook's table as the CSV text that Excel would save."""

import csv
import datetime
import io
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from vltint._base.errors import InputError
from vltint._base.userfiles import read_text
from vltint.data.choice import Choice
from vltint.data.spreadsheet import LINES_ABOVE_HEADER, is_header

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_MOST_UNPACKED_BYTES = 256 * 1024**2
_MOST_CELLS = 10_000_000  # with the empty ones before each row's last
_LAST_ROW = 1 << 20


def text_of(path: Path, sheet: str | None, choice: Choice) -> str:
    """Of a text file or a workbook. Where several sheets hold such a table, the one named `sheet` is read."""
    if path.suffix.lower() not in WORKBOOK_SUFFIXES:
        return read_text(path)
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles, which are not read
            return _table_of(path, sheet, choice)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}. Check the path.") from error
    except (zipfile.BadZipFile, zlib.error, LookupError, SyntaxError, TypeError, ValueError) as error:
        raise InputError(f"{path} is no workbook, or has a password ({error}); save the sheet as CSV.") from error


def _table_of(path: Path, wanted: str | None, choice: Choice) -> str:
    import openpyxl  # slow to import

    with zipfile.ZipFile(path) as archive:
        size = sum(info.file_size for info in archive.infolist() if not info.filename.startswith("xl/media/"))
    if size > _MOST_UNPACKED_BYTES:
        raise InputError(
            f"{path} unpacks to {size >> 20:,} MiB, over the limit of {_MOST_UNPACKED_BYTES >> 20}. "
            "Save the sheet as CSV."
        )
    # So opened, it builds no cell that the file does not list, as for a merged range.
    with closing(openpyxl.load_workbook(path, read_only=True, data_only=True, keep_links=False)) as book:
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        tables = [s for s in sheets if any(is_header(row, choice) for row in _rows(path, s, LINES_ABOVE_HEADER))]
        if len(tables) > 1 and not (tables := [sheet for sheet in tables if sheet.title.strip().lower() == wanted]):
            raise InputError(
                f"{path} has several sheets of sentences. Save each as a file, or name each for its split."
            )
        text = io.StringIO()
        for sheet in (tables or sheets)[:1]:
            csv.writer(text, lineterminator="\n").writerows(_rows(path, sheet))
    return text.getvalue().rstrip("\n")


def _rows(path: Path, sheet: Any, most: int | None = None) -> Iterator[list[str]]:
    """Each is as wide as the widest so far, or is empty."""
    sheet.reset_dimensions()  # which one stray cell can stretch over the whole sheet
    count = width = 0
    for number, row in enumerate(islice(sheet.iter_rows(), most), 1):
        if (count := count + len(row)) > _MOST_CELLS or number > _LAST_ROW:
            raise InputError(
                f"{path} has over {_MOST_CELLS:,} cells. Clear those beside and below the table, or save it as CSV."
            )
        cells = list(map(_shown, row))
        while cells and not cells[-1].strip():
            cells.pop()
        if any(len(cell) > csv.field_size_limit() for cell in cells):
            raise InputError(
                f"{path}, line {number}: a cell has over {csv.field_size_limit():,} characters. Is it the right file?"
            )
        width = max(width, len(cells))
        yield cells and cells + [""] * (width - len(cells))


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(value.total_seconds(), 3), 60)
        clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}"
        # Excel takes a typed 1:05 for an hour and five minutes, and goes on showing 1:05.
        shows_seconds = seconds or "ss" in cell.number_format.lower()
        return f"{clock}:{seconds:06.3f}".removesuffix(".000") if shows_seconds else clock
    return "" if value is None else str(value)
