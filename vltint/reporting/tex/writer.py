"""Writes a fitted table, its notes, and the document that gathers them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from vltint.reporting.escapes import escape_latex
from vltint.reporting.table import PUBLISHED, Column, Look, Table
from vltint.reporting.tex.fit import Fit, fit
from vltint.reporting.tex.grid import key
from vltint.reporting.tex.widths import Piece, piece

_SPELT_OUT = {PUBLISHED: "published, not measured here"}


def latex(table: Table) -> str:
    """Returns a `table` that fits one column, or else a `table*`. It needs only booktabs."""
    fitted = fit(table)
    environment = "table*" if fitted.is_wide else "table"
    tabulars = "\n\\par\\medskip\n".join("\n".join(_tabular(fitted, part)) for part in fitted.parts)
    caption = f"{escape_latex(table.title)}{table.full_stop} {escape_latex(table.caption)}".strip()
    lettered = (
        rf"$^\mathrm{{{mark}}}${escape_latex(_SPELT_OUT.get(n, n))}." for n, mark in fitted.grid.letters.items()
    )
    foot = " ".join([*lettered, *map(escape_latex, table.foot)])
    cites = any(row.cite for row in table.rows if row.kind == PUBLISHED)
    lines = [
        r"% Needs \usepackage{booktabs}." + " The built-in citations are in citations.bib." * cites,
        rf"\begin{{{environment}}}[{'tp' if fitted.is_wide else 'htbp'}]",
        r"\centering\setlength{\belowcaptionskip}{6pt}",
        rf"\caption{{{caption}}}",
        rf"\label{{{key(table.label or f'tab:{table.name}')}}}",
        rf"{fitted.size}\setlength{{\tabcolsep}}{{{fitted.length(fitted.gap / 2)}}}",
        r"\providecommand{\checkmark}{$\surd$}" * (r"\checkmark" in tabulars),
        tabulars,
        foot and rf"\par\smallskip\parbox{{{_foot_width(fitted)}}}{{\raggedright\footnotesize {foot}}}",
        f"\\end{{{environment}}}\n",
    ]
    return "\n".join(filter(None, lines))


def _foot_width(fitted: Fit) -> str:
    width = max(map(fitted.width, fitted.parts))
    return fitted.length(max(width, fitted.room / 2)) if fitted.is_wide and width < 0.9 * fitted.room else r"\linewidth"


def _line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _tabular(fitted: Fit, columns: Sequence[Column]) -> Iterator[str]:
    grid, table = fitted.grid, fitted.grid.table
    count, blank = len(grid.lead), [""] * len(grid.lead)
    alignments = [_alignment(fitted, place) for place in range(count)]

    def lead(place: int) -> list[str]:
        return [_paragraph(column[place], width) for column, width in zip(grid.lead, fitted.wrapped, strict=True)]

    edge = "" if columns and grid.is_marked(columns[-1]) else "@{}"
    yield rf"\begin{{tabular}}{{@{{}}{''.join(alignments)}{'r' * len(columns)}{edge}}}"
    yield r"\toprule"
    yield from _spanning_headings(columns, count)
    headings = [grid.heading(column) for column in columns]
    yield _line([*lead(0), *(name.latex for name, _ in headings)])
    if any(unit.latex for _, unit in headings):
        yield _line([*blank, *(unit.latex for _, unit in headings)])
    place = 0
    for heading, rows in table.sections:
        yield r"\midrule"
        if heading:
            text, width = piece(heading, fitted.room), fitted.width(columns)
            shape = "l" if text.width + text.slack <= width else f"p{{{fitted.length(width)}}}"
            yield _line([rf"\multicolumn{{{count + len(columns)}}}{{@{{}}{shape}@{{}}}}{{\emph{{{text.latex}}}}}"])
        for row in rows:
            place += 1
            figures = [grid.figure(row, column) for column in columns]
            spanning = [rf"\multicolumn{{{count}}}{{@{{}}l}}{{{grid.name(row).latex}}}"]
            yield _line([*(spanning if grid.is_spanned(row) else lead(place)), *(each.latex for each, _ in figures)])
            if any(below.latex for _, below in figures):
                yield _line([*blank, *(below.latex for _, below in figures)]) + "[2pt]"
    yield r"\bottomrule"
    yield r"\end{tabular}"


def _paragraph(text: Piece, width: float | None) -> str:
    return rf"\raggedright {text.latex}" if width and text.latex else text.latex


def _alignment(fitted: Fit, place: int) -> str:
    if width := fitted.wrapped[place]:
        return f"p{{{fitted.length(width)}}}"
    return "c" if any(each.latex == r"\checkmark" for each in fitted.grid.lead[place]) else "l"


def _spanning_headings(columns: Sequence[Column], lead: int) -> list[str]:
    cells, rules, first = [""] * lead, [], lead + 1
    for group, members in groupby(columns, lambda column: column.group):
        count = len(list(members))
        edge = "@{}" if first + count > lead + len(columns) else ""
        cells.append(rf"\multicolumn{{{count}}}{{c{edge}}}{{{escape_latex(group)}}}")
        rules += [rf"\cmidrule({'l' if edge else 'lr'}){{{first}-{first + count - 1}}}"] if group else []
        first += count
    return [_line(cells), "".join(rules)] if rules else []


def latex_notes(table: Table) -> str:
    """A paragraph for the paper's set-up section."""
    return f"% The set-up of the table {key(table.label or f'tab:{table.name}')}.\n{escape_latex(table.paragraph)}\n"


def latex_document(tables: Sequence[tuple[str, str]], look: Look) -> str:
    """Gathers what `latex` and `latex_notes` gave, with each table at the width that it has in a paper."""
    lines = [
        r"\documentclass{article}",
        r"\usepackage{booktabs,float}",
        rf"\usepackage[textwidth={max(look.page, look.column)}in,vmargin=18mm]{{geometry}}",
        r"\begin{document}\raggedright",
    ]
    for table, notes in tables:
        # In place rather than floating, since LaTeX holds only so many floats back.
        placed = table.replace("{table*}[tp]", "{table}[H]").replace("{table*}", "{table}").replace("[htbp]", "[H]")
        width = look.page if "{table*}" in table else look.column
        lines += [rf"\begin{{minipage}}{{{width}in}}", placed, rf"\medskip\small {notes}", "\\end{minipage}\\bigskip\n"]
    if any(r"\cite" in table for table, _ in tables):
        lines += [r"\bibliographystyle{plain}", r"\bibliography{citations}"]
    return "\n".join([*lines, "\\end{document}\n"])
