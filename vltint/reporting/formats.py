"""A table as Markdown, HTML or CSV, and the names of all its formats. Names and captions stay text in each."""

import html as html_text
import io
from collections.abc import Callable, Sequence
from csv import DictWriter
from typing import NamedTuple

from tabulate import tabulate

from vltint._base.printable import printable
from vltint.reporting.escapes import escape_markdown
from vltint.reporting.table import Column, Row, Table
from vltint.reporting.tex.writer import latex, latex_notes


class _Style(NamedTuple):
    escape: Callable[[str], str]
    best: str
    second: str
    group: str
    deviation: str = " ± {}"
    significant: str = "†"


_MARKDOWN = _Style(escape_markdown, "**{}**", "<u>{}</u>", "*{}*")
_HTML = _Style(
    lambda text: html_text.escape(printable(text)),
    "<b>{}</b>",
    "<u>{}</u>",
    "<i>{}</i>",
    "<small> ± {}</small>",
    "<sup>†</sup>",
)
_ARROWS = {"higher": " ↑", "lower": " ↓", None: ""}


def _cells(table: Table, row: Row, style: _Style) -> list[str]:
    shows_spread = table.look.deviations != "none"

    def figure(column: Column) -> str:
        if (cell := row.cells.get(column.name)) is None:
            return "n/a"
        text = f"{cell.mean:.{column.decimals}f}"
        if rank := table.rank(row, column):
            text = getattr(style, rank).format(text)
        if cell.deviation is not None and shows_spread:
            text += style.deviation.format(f"{cell.deviation:.{column.decimals}f}")
        text += style.significant * cell.is_significant + "§" * cell.is_fixed
        return f"{text} {cell.interval_text(column.decimals)}" if cell.interval and shows_spread else text

    notes = "; ".join(table.notes_on(row))
    name = f"{row.title or row.name}{'‡' * row.is_doubtful}{notes and f' ({notes})'}"
    texts = ("✓" if (text := row.texts.get(column)) is True else text or "" for column in table.text_columns)
    return [*map(style.escape, (name, *texts)), *map(figure, table.columns)]


def _grid(table: Table, style: _Style) -> tuple[list[str], list[list[str]]]:
    """The headings and the cells."""
    headings = [table.heading, *table.text_columns, *(each.name + _ARROWS[each.better] for each in table.columns)]
    lines = []
    for heading, rows in table.sections:
        lines += [[style.group.format(style.escape(heading))] + [""] * (len(headings) - 1)] if heading else []
        lines += [_cells(table, row, style) for row in rows]
    return list(map(style.escape, headings)), lines


def markdown(table: Table) -> str:
    """Returns the caption, a pipe table, and the notes."""
    headings, rows = _grid(table, _MARKDOWN)
    alignment = ["left"] * (1 + len(table.text_columns)) + ["right"] * len(table.columns)
    grid = tabulate(rows, headings, "pipe", disable_numparse=True, colalign=alignment)
    caption = f"**{escape_markdown(table.title + table.full_stop)}** {escape_markdown(table.caption)}"
    return "\n\n".join(filter(None, [caption.strip(), grid, escape_markdown(table.paragraph)])) + "\n"


def html(table: Table) -> str:
    """The title, the table and its notes, as a part of a page."""
    headings, rows = _grid(table, _HTML)
    grid = tabulate(rows, headings, "unsafehtml", disable_numparse=True, stralign=None)
    title, notes = map(_HTML.escape, (table.title, f"{table.caption} {table.paragraph}"))
    return f'<h3>{title}</h3>\n<div class="scroll">{grid}</div>\n<p class="note">{notes}</p>\n'


def csv(table: Table) -> str:
    """Returns the unrounded figures, with deviations, p-values and each row's details as further columns."""
    records = []
    for row in table.rows:
        record: dict[str, object] = {"model": row.name, "kind": row.kind}
        for column in table.columns:
            cell = row.cells.get(column.name)
            for suffix, attribute in (("", "mean"), (" sd", "deviation"), (" p", "p")):
                record[column.name + suffix] = cell and getattr(cell, attribute)
            if cell and cell.interval:
                record[f"{column.name} low"], record[f"{column.name} high"] = cell.interval
            if cell and cell.is_fixed:
                record[f"{column.name} fixed"] = True
        printed = {
            key: value for key, value in (("name", row.title), ("group", row.group), ("cite", row.cite)) if value
        }
        record |= row.details | printed
        records.append(record | {f"{name} (text)" if name in record else name: t for name, t in row.texts.items()})
    names = dict.fromkeys(name for record in records for name in record)
    used = [n for n in names if not n.endswith((" sd", " p")) or any(r.get(n) is not None for r in records)]
    return records_as_csv(records, used)


def records_as_csv(records: Sequence[dict[str, object]], columns: list[str]) -> str:
    text = io.StringIO()
    writer = DictWriter(text, columns, extrasaction="ignore", lineterminator="\n")
    header: dict[str, object] = {name: name for name in columns}
    for record in (header, *records):
        writer.writerow({name: _as_text(value) for name, value in record.items()})
    return text.getvalue()


def _as_text(value: object) -> object:
    if not isinstance(value, str):
        return value
    return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + printable(value)


FORMATS = {"tex": latex, "md": markdown, "csv": csv, "html": html, "notes": latex_notes}
