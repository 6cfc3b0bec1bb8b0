"""An Excel workbook's table as the CSV text that Excel would save."""

import csv
import datetime
import io
import warnings
import zipfile
from pathlib import Path
from typing import Any

from vltint._base.errors import InputError
from vltint._base.userfiles import read_text
from vltint.data.headings import known_headings
from vltint.data.records import WORKBOOK_SUFFIXES


def text_of(path: Path, sheet: str | None = None) -> str:
    """Of a text file or a workbook. Where several sheets hold such a table, the one named `sheet` is read."""
    if path.suffix.lower() not in WORKBOOK_SUFFIXES:
        return read_text(path)
    sheets = _sheets(path)
    tables = [name for name, rows in sheets.items() if any(known_headings(row) > 1 for row in rows[:30])]
    if len(tables) > 1 and not (tables := [name for name in tables if name.strip().lower() == sheet]):
        raise InputError(f"{path} has several sheets of sentences. Save each as a file, or name each for its split.")
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(sheets[tables[0]] if tables else next(iter(sheets.values()), []))
    return text.getvalue()


def _sheets(path: Path) -> dict[str, list[list[str]]]:
    import openpyxl  # slow to import

    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles, which are not read
            book = openpyxl.load_workbook(path, data_only=True)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}. Check the path.") from error
    except (zipfile.BadZipFile, KeyError, SyntaxError, TypeError, ValueError) as error:
        raise InputError(f"{path} is no workbook, or has a password ({error}); save the sheet as CSV.") from error
    visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
    return {sheet.title: [list(map(_shown, row)) for row in sheet.iter_rows()] for sheet in visible}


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
