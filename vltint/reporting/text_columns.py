"""The columns of text and ticks, and declared text as a table holds it."""

from collections.abc import Mapping, Sequence

from vltint.config.tables import TextColumn
from vltint.config.text import Latex
from vltint.reporting.table import Verbatim

_TICKS, _OFF = ("✓", "✔"), ("", "0", "0.0", "False", "[]")


def as_text(given: str | Latex) -> str:
    return Verbatim.of(str(given), given.latex) if isinstance(given, Latex) else given


def texts_of(row: str, columns: Sequence[TextColumn], settings: Sequence[Mapping[str, str]]) -> dict[str, str | bool]:
    """`settings` has those of the row's variant on each split, as MLflow holds them. A sweep's can differ."""
    texts: dict[str, str | bool] = {}
    for column in columns:
        if (value := column.values.get(row)) is not None:
            texts[str(column.name)] = value if isinstance(value, bool) else value in _TICKS or as_text(value)
        elif column.setting and any(settings):
            texts[str(column.name)] = _of_setting(column, [each.get(column.setting, "") for each in settings])
    return texts


def _of_setting(column: TextColumn, values: list[str]) -> str | bool:
    members = [[each.strip("' ") for each in value.strip("[]()").split(",")] for value in dict.fromkeys(values)]
    if column.tick == (True,) or (not column.tick and {*values} <= {"True", "False"}):
        return all(value not in _OFF for value in values)
    if column.tick:
        return all({*map(_spelt, each)} & {*map(_spelt, column.tick)} for each in members)
    return " / ".join(", ".join(map(_spelt, each)) for each in members)


def _spelt(value: object) -> str:
    """A whole number alike, whether it is stored as 2 or as 2.0."""
    text = str(value)
    return text.removesuffix(".0") if text.replace(".", "", 1).isdecimal() else text
