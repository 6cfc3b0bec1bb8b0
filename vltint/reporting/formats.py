"""A table as LaTeX, Markdown, HTML or CSV. Names and captions stay text in each."""

import html as html_text
import io
import re
from collections.abc import Callable, Iterator, Sequence
from csv import DictWriter
from itertools import groupby
from typing import NamedTuple

from tabulate import tabulate

from vltint.metrics.significance import SIGNIFICANCE
from vltint.reporting.escapes import escape_latex, escape_markdown
from vltint.reporting.table import Cell, Column, Row, Table


class _Style(NamedTuple):
    escape: Callable[[str], str]
    best: str
    second: str
    deviation: str = " ± {}"
    significant: str = "†"
    higher: str = " ↑"
    lower: str = " ↓"
    group: str = "<i>{}</i>"
    cite: str = ""
    interval: str = " ({}, {})"
    unseen: str = ""  # takes a text's room
    doubtful: str = "‡"
    fixed: str = "§"


_LATEX = _Style(
    escape_latex,
    r"\textbf{{{}}}",
    r"\underline{{{}}}",
    r"{{\scriptsize$\,\pm\,${}}}",
    r"\rlap{$^\dagger$}",
    r"$\uparrow$",
    r"$\downarrow$",
    r"\emph{{{}}}",
    r"~\cite{{{}}}",
    "",  # always on a line of its own
    r"\hphantom{{{}}}",
    r"$^\ddagger$",
    r"\rlap{$^\S$}",
)
_MARKDOWN = _Style(escape_markdown, "**{}**", "<u>{}</u>", group="*{}*")
_HTML = _Style(html_text.escape, "<b>{}</b>", "<u>{}</u>", "<small> ± {}</small>", "<sup>†</sup>")
_MOST_COLUMNS_WITH_DEVIATIONS = 6  # that fit a page. With more, the deviations go below the means


def _heading(column: Column, name: str, style: _Style) -> str:
    return style.escape(name) + (getattr(style, column.better) if column.better else "")


def _cells(table: Table, row: Row, style: _Style) -> list[str]:
    def cell_text(column: Column) -> str:
        if (cell := row.cells.get(column.name)) is None:
            return "n/a"
        text = f"{cell.mean:.{column.decimals}f}"
        if rank := table.rank(row, column):
            text = getattr(style, rank).format(text)
        if cell.deviation is not None:
            text += style.deviation.format(f"{cell.deviation:.{column.decimals}f}")
        text += style.significant if cell.p is not None and cell.p < SIGNIFICANCE else ""
        text += style.fixed if cell.is_fixed else ""
        if cell.deviation is None and style.deviation and _has_deviations(table, column):  # so that the means line up
            text += style.unseen.format(style.deviation.format(f"{0:.{column.decimals}f}"))
        return text + (style.interval.format(*_ends(cell.interval, column.decimals)) if cell.interval else "")

    name = style.escape(row.title or row.name) + (style.cite.format(_key(row.cite)) if row.cite else "")
    name += style.doubtful if row.is_doubtful else ""
    return [name + (f" ({style.escape(row.note)})" if row.note else ""), *map(cell_text, table.columns)]


def _has_deviations(table: Table, column: Column) -> bool:
    return any((cell := row.cells.get(column.name)) and cell.deviation is not None for row in table.rows)


def _ends(interval: tuple[float, float], decimals: int) -> list[str]:
    return [f"{end:.{max(decimals - 1, 0)}f}" for end in interval]


def _key(text: str) -> str:
    """A label or a citation's key, in which LaTeX has no escapes."""
    return re.sub(r"[\\{}%#~^$&]", "", text)


def _sections(table: Table) -> Iterator[tuple[str, list[Row]]]:
    """The rows between two rules, with their heading."""
    for (group, _), rows in groupby(table.rows, lambda row: (row.group, row.kind if row.group is None else None)):
        yield group or "", list(rows)


def _grid(table: Table, style: _Style) -> tuple[list[str], list[list[str]]]:
    """The headings and the cells, for a format that cannot join cells."""
    lines = []
    for heading, rows in _sections(table):
        lines += [[style.group.format(style.escape(heading))] + [""] * len(table.columns)] if heading else []
        lines += [_cells(table, row, style) for row in rows]
    return ["Model", *(_heading(column, column.name, style) for column in table.columns)], lines


def _sentence(title: str) -> str:
    return title if title.endswith((".", "?", "!")) else f"{title}."


def latex(table: Table) -> str:
    """Returns a `table` environment that needs only booktabs. With groups of columns it is a `table*`."""
    environment = "table*" if any(column.group for column in table.columns) else "table"
    is_crowded = len(table.columns) > _MOST_COLUMNS_WITH_DEVIATIONS or _has_intervals(table)
    headings = ["Model", *(_heading(column, column.heading, _LATEX) for column in table.columns)]
    lines = [r"\toprule", *_spanning_headings(table), _line(headings)]
    for heading, rows in _sections(table):
        lines.append(r"\midrule")
        if heading:
            lines.append(
                _line([rf"\multicolumn{{{len(headings)}}}{{l}}{{{_LATEX.group.format(escape_latex(heading))}}}"])
            )
        for row in rows:
            lines += _stacked(table, row) if is_crowded else [_line(_cells(table, row, _LATEX))]
    size, gap = (r"\footnotesize", 4) if is_crowded else (r"\small", 5)
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}.",
            rf"\begin{{{environment}}}[htbp]",
            rf"\centering{size}\setlength{{\tabcolsep}}{{{gap}pt}}\setlength{{\belowcaptionskip}}{{6pt}}",
            rf"\caption{{{escape_latex(f'{_sentence(table.title)} {table.caption}')}}}",
            rf"\label{{{_key(table.label or f'tab:{table.name}')}}}",
            rf"\begin{{tabular}}{{l{'r' * len(table.columns)}}}",
            *lines,
            r"\bottomrule",
            r"\end{tabular}",
            f"\\end{{{environment}}}\n",
        ]
    )


def _has_intervals(table: Table) -> bool:
    return any(cell and cell.interval for row in table.rows for cell in row.cells.values())


def _line(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _spanning_headings(table: Table) -> list[str]:
    cells, rules, first = [""], [], 2
    for group, columns in groupby(table.columns, lambda column: column.group):
        count = len(list(columns))
        cells.append(rf"\multicolumn{{{count}}}{{c}}{{{escape_latex(group)}}}")
        rules += [rf"\cmidrule(lr){{{first}-{first + count - 1}}}"] if group else []
        first += count
    return [_line(cells), "".join(rules)] if rules else []


def _stacked(table: Table, row: Row) -> list[str]:
    means = _line(_cells(table, row, _LATEX._replace(deviation="")))

    def spread(cell: Cell | None, decimals: int) -> str:
        if cell and cell.deviation is not None:
            return rf"{{\tiny$\pm${cell.deviation:.{decimals}f}}}"
        return rf"{{\tiny({', '.join(_ends(cell.interval, decimals))})}}" if cell and cell.interval else ""

    below = [spread(row.cells.get(column.name), column.decimals) for column in table.columns]
    return [f"{means}[-3pt]", _line(["", *below])] if any(below) else [means]


def latex_document(tables: Sequence[str]) -> str:
    """Gathers what `latex` gave."""
    preamble = [r"\documentclass{article}", r"\usepackage{booktabs,float}", r"\usepackage[margin=18mm]{geometry}"]
    # In place rather than floating, since LaTeX holds only so many floats back.
    body = [table.replace("{table*}", "{table}").replace("[htbp]", "[H]", 1) for table in tables]
    return "\n".join([*preamble, r"\begin{document}", *body, "\\end{document}\n"])


def markdown(table: Table) -> str:
    """Returns the caption, and then a pipe table."""
    headings, rows = _grid(table, _MARKDOWN)
    alignment = ["left"] + ["right"] * len(table.columns)
    grid = tabulate(rows, headings, "pipe", disable_numparse=True, colalign=alignment)
    return f"**{escape_markdown(_sentence(table.title))}** {escape_markdown(table.caption)}\n\n{grid}\n"


def html(table: Table) -> str:
    """The title, the table and its notes, as a part of a page."""
    headings, rows = _grid(table, _HTML)
    grid = tabulate(rows, headings, "unsafehtml", disable_numparse=True, stralign=None)
    title, caption = map(html_text.escape, (table.title, table.caption))
    return f'<h3>{title}</h3>\n<div class="scroll">{grid}</div>\n<p class="note">{caption}</p>\n'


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
        records.append(record | row.details | printed)
    names = dict.fromkeys(name for record in records for name in record)
    used = [n for n in names if not n.endswith((" sd", " p")) or any(r.get(n) is not None for r in records)]
    return records_as_csv(records, used)


def records_as_csv(records: Sequence[dict[str, object]], columns: list[str]) -> str:
    text = io.StringIO()
    writer = DictWriter(text, columns, extrasaction="ignore", lineterminator="\n")
    header: dict[str, object] = {name: name for name in columns}
    for record in (header, *records):
        writer.writerow({name: _not_a_formula(value) for name, value in record.items()})
    return text.getvalue()


def _not_a_formula(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


FORMATS = {"tex": latex, "md": markdown, "csv": csv, "html": html}
