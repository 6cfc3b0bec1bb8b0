"""A table's caption: its title, and a legend of the marks that are in use."""

from collections.abc import Sequence
from dataclasses import replace

from vltint.reporting.table import Table

_MOST_WORDS = 38  # which makes 40 with "Table 1:"
_SYNTHETIC = "Synthetic data."


def captioned(
    table: Table,
    is_synthetic: bool = False,
    protocol: str | None = None,
    seeds: Sequence[int] = (),
    against: str | None = None,
    has_legend: bool = True,
) -> Table:
    """Adds the legend to the table's caption. What has no room there goes under the table."""
    cells = [cell for row in table.rows for column in table.columns if (cell := row.cells.get(column.name))]
    ranks = {table.rank(row, column) for row in table.rows for column in table.columns}
    has_spread, several = table.look.deviations != "none", sorted({*seeds} - {1})
    counts = " to ".join(map(str, dict.fromkeys(several[:1] + several[-1:])))
    legend = {
        table.caption: table.caption,
        f"Protocol: {protocol}.": protocol,
        f"Bold: best{'; underlined: second' * ('second' in ranks)}.": "best" in ranks,
        f"±: deviation over {counts} seeds." if has_spread else f"Means of {counts} seeds.": several,
        "Brackets: 95% intervals.": has_spread and any(cell.interval for cell in cells),
        f"†: differs from {against} (p<0.05).": any(cell.is_significant for cell in cells),
    }
    warnings = {
        "‡: no better than with swapped videos.": any(row.is_doubtful for row in table.rows),
        "§: set by blocking, not ranked.": any(cell.is_fixed for cell in cells),
    }
    caption, foot = [_SYNTHETIC] * is_synthetic, list[str]()
    for sentence in (sentence for sentence, applies in ((legend if has_legend else {}) | warnings).items() if applies):
        has_room = len(" ".join([table.title, *caption, sentence]).split()) <= _MOST_WORDS
        (caption if has_legend and has_room else foot).append(sentence)
    return replace(table, caption=" ".join(caption), foot=[*foot, *table.foot])
