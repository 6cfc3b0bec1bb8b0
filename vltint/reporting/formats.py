"""A table as LaTeX, Markdown, HTML or CSV. Names and captions stay text in each."""

import html as html_text
import io
from collections.abc import Callable, Sequence
from csv import DictWriter
from itertools import groupby
from typing import NamedTuple

from tabulate import tabulate

from vltint.metrics.significance import SIGNIFICANCE
from vltint.reporting.escapes import escape_latex, escape_markdown
from vltint.reporting.table import Column, Row, Table


class _Style(NamedTuple):
    escape: Callable[[str], str]
    best: str
    second: str
    deviation: str = " ± {}"
    significant: str = "†"
    higher: str = " ↑"
    lower: str = " ↓"


_LATEX = _Style(
    escape_latex,
    r"\textbf{{{}}}",
    r"\underline{{{}}}",
    r"{{\scriptsize$\,\pm\,${}}}",
    r"\rlap{$^\dagger$}",
    r"$\uparrow$",
    r"$\downarrow$",
)
_MARKDOWN = _Style(escape_markdown, "**{}**", "<u>{}</u>")
_HTML = _Style(html_text.escape, "<b>{}</b>", "<u>{}</u>", "<small> ± {}</small>", "<sup>†</sup>")


def _styled(table: Table, style: _Style) -> tuple[list[str], list[list[str]]]:
    """The headings, and the cells of each row."""

    def cell_text(row: Row, column: Column) -> str:
        if (cell := row.cells.get(column.name)) is None:
            return "n/a"
        text = f"{cell.mean:.{column.decimals}f}"
        if rank := table.rank(row, column):
            text = getattr(style, rank).format(text)
        if cell.deviation is not None:
            text += style.deviation.format(f"{cell.deviation:.{column.decimals}f}")
        return text + (style.significant if cell.p is not None and cell.p < SIGNIFICANCE else "")

    headings = [style.escape(c.name) + (getattr(style, c.better) if c.better else "") for c in table.columns]
    rows = [
        [
            style.escape(f"{row.name} ({row.note})" if row.note else row.name),
            *(cell_text(row, c) for c in table.columns),
        ]
        for row in table.rows
    ]
    return ["Model", *headings], rows


def latex(table: Table) -> str:
    """A `table` environment that needs only booktabs."""
    headings, rows = _styled(table, _LATEX)
    lines = [rf"\begin{{tabular}}{{l{'r' * len(table.columns)}}}", r"\toprule", " & ".join(headings) + r" \\"]
    for _, group in groupby(zip(table.rows, rows, strict=True), key=lambda pair: pair[0].kind):
        lines += [r"\midrule", *(" & ".join(cells) + r" \\" for _, cells in group)]
    lines += [r"\bottomrule", r"\end{tabular}"]
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}.",
            r"\begin{table}[htbp]",
            r"\centering\small\setlength{\tabcolsep}{5pt}\setlength{\belowcaptionskip}{6pt}",
            rf"\caption{{{escape_latex(f'{table.title}. {table.caption}')}}}",
            rf"\label{{tab:{table.name}}}",
            *lines,
            "\\end{table}\n",
        ]
    )


def latex_document(tables: Sequence[str]) -> str:
    """Gathers what `latex` gave."""
    preamble = [r"\documentclass{article}", r"\usepackage{booktabs,float}", r"\usepackage[margin=18mm]{geometry}"]
    # In place rather than floating, since LaTeX holds only so many floats back.
    body = [table.replace("[htbp]", "[H]", 1) for table in tables]
    return "\n".join([*preamble, r"\begin{document}", *body, "\\end{document}\n"])


def markdown(table: Table) -> str:
    """The caption, then a pipe table."""
    headings, rows = _styled(table, _MARKDOWN)
    alignment = ["left"] + ["right"] * len(table.columns)
    grid = tabulate(rows, headings, "pipe", disable_numparse=True, colalign=alignment)
    return f"**{escape_markdown(table.title)}.** {escape_markdown(table.caption)}\n\n{grid}\n"


def html(table: Table) -> str:
    headings, rows = _styled(table, _HTML)
    return str(tabulate(rows, headings, "unsafehtml", disable_numparse=True, stralign=None))


def csv(table: Table) -> str:
    """Unrounded figures, with deviations, p-values and each row's details as further columns."""
    records = []
    for row in table.rows:
        record: dict[str, object] = {"model": row.name, "kind": row.kind}
        for column in table.columns:
            cell = row.cells.get(column.name)
            for suffix, attribute in (("", "mean"), (" sd", "deviation"), (" p", "p")):
                record[column.name + suffix] = cell and getattr(cell, attribute)
        records.append({key: _not_a_formula(value) for key, value in (record | row.details).items()})
    names = dict.fromkeys(name for record in records for name in record)
    used = [n for n in names if not n.endswith((" sd", " p")) or any(r.get(n) is not None for r in records)]
    text = io.StringIO()
    writer = DictWriter(text, used, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def _not_a_formula(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
