"""A table as LaTeX, Markdown, HTML or CSV. Names and captions stay text in each."""

import html as html_text
import re
import unicodedata
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import pandas as pd

from vltint._evaluation.bootstrap import SIGNIFICANCE
from vltint._reporting.table import Column, Row, Table


class _Style(NamedTuple):
    escape: Callable[[str], str]
    best: str
    second: str
    deviation: str = " ± {}"
    significant: str = "†"
    higher: str = " ↑"
    lower: str = " ↓"


_LATEX_SYMBOLS = {
    **{symbol: "\\" + symbol for symbol in "&%$#_{}"},
    **{symbol: f"{{{symbol}}}" for symbol in "[]*`"},  # which a row may not start with, or which form ligatures
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "†": r"$\dagger$",
    "ß": r"\ss{}",
    "ø": r"\o{}",
}
_LATEX_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u0327\u030c\u030a", "`'^~\"cvr", strict=True))


def escape_latex(text: str) -> str:
    """Plain ASCII that pdflatex takes in any encoding. A character that it has no glyph for is spelt by number."""

    def spell(character: str) -> str:
        if character in _LATEX_SYMBOLS or (character.isascii() and character.isprintable()):
            return _LATEX_SYMBOLS.get(character, character)
        letter, *marks = list(unicodedata.normalize("NFD", character))
        if letter.isascii() and len(marks) == 1 and marks[0] in _LATEX_ACCENTS:
            return f"\\{_LATEX_ACCENTS[marks[0]]}{{{letter}}}"
        return f"(U+{ord(character):04X})"

    return "".join(map(spell, " ".join(text.split()))).replace("--", "-{}-")


def _escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_|\[\]~$]", r"\\\g<0>", html_text.escape(" ".join(text.split()), quote=False))


_LATEX = _Style(
    escape_latex,
    r"\textbf{{{}}}",
    r"\underline{{{}}}",
    r"{{\scriptsize$\,\pm\,${}}}",
    r"\rlap{$^\dagger$}",
    r"$\uparrow$",
    r"$\downarrow$",
)
_MARKDOWN = _Style(_escape_markdown, "**{}**", "<u>{}</u>")
_HTML = _Style(html_text.escape, "<b>{}</b>", "<u>{}</u>", "<small> ± {}</small>", "<sup>†</sup>")


def _styled(table: Table, style: _Style) -> pd.DataFrame:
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
    return pd.DataFrame(rows, columns=["Model", *headings])


def latex(table: Table) -> str:
    tabular = (
        _styled(table, _LATEX)
        .style.hide(axis="index")
        .to_latex(hrules=True, column_format="l" + "r" * len(table.columns))
    )
    lines = tabular.splitlines()
    first_row = lines.index(r"\midrule") + 1
    for index, (above, below) in reversed(list(enumerate(pairwise(table.rows), start=1))):
        if above.kind != below.kind:
            lines.insert(first_row + index, r"\midrule")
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


def latex_document(tables: Sequence[Table]) -> str:
    preamble = [r"\documentclass{article}", r"\usepackage{booktabs,float}", r"\usepackage[margin=18mm]{geometry}"]
    # In place rather than floating, since LaTeX holds only so many floats back.
    body = [latex(table).replace("[htbp]", "[H]", 1) for table in tables]
    return "\n".join([*preamble, r"\begin{document}", *body, "\\end{document}\n"])


def markdown(table: Table) -> str:
    alignment = ["left"] + ["right"] * len(table.columns)
    grid = _styled(table, _MARKDOWN).to_markdown(index=False, disable_numparse=True, colalign=alignment)
    return f"**{_escape_markdown(table.title)}.** {_escape_markdown(table.caption)}\n\n{grid}\n"


def html(table: Table) -> str:
    return _styled(table, _HTML).to_html(index=False, escape=False, border=0, justify="unset")


def csv(table: Table) -> str:
    records = []
    for row in table.rows:
        record: dict[str, object] = {"model": row.name, "kind": row.kind}
        for column in table.columns:
            cell = row.cells.get(column.name)
            for suffix, attribute in (("", "mean"), (" sd", "deviation"), (" p", "p")):
                record[column.name + suffix] = cell and getattr(cell, attribute)
        records.append({key: _not_a_formula(value) for key, value in (record | row.details).items()})
    frame = pd.DataFrame(records, dtype=object)
    unused = [name for name in frame if name.endswith((" sd", " p")) and frame[name].isna().all()]
    return frame.drop(columns=unused).to_csv(index=False, lineterminator="\n")


def _not_a_formula(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
