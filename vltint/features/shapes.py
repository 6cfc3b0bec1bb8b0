"""What only the arrays of many videos together can show: that one is of another width, or all are transposed."""

import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from vltint._base.errors import InputError

TRANSPOSED = "Is it transposed? Time is the first axis."
_MOST_ROWS_A_SECOND = 60
_NARROWEST_USUAL_WIDTH = 256


class Shape(NamedTuple):
    where: str
    rows: int
    width: int
    duration: float | None


def odd_widths(shapes: Mapping[str, Shape]) -> dict[str, str]:
    """What is wrong with each video whose width is not that of most. Raises InputError if no width is."""
    ((usual, count),) = Counter(shape.width for shape in shapes.values()).most_common(1)
    rows_are_alike, faults = len({shape.rows for shape in shapes.values()}) == 1, {}
    for name, odd in ((name, shape) for name, shape in shapes.items() if shape.width != usual):
        all_are_transposed = rows_are_alike and odd.rows > max(odd.width, usual)
        advice = TRANSPOSED if odd.rows == usual or all_are_transposed else "Extract all with one network."
        faults[name] = (
            f"{odd.where} has {odd.rows} rows of width {odd.width}; expected width {usual} like the rest. {advice}"
        )
        if all_are_transposed or 2 * count <= len(shapes):
            raise InputError(faults[name])
    return faults


def doubt_of_axes(shapes: Sequence[Shape]) -> str | None:
    """Why arrays of one width look transposed, if they do."""
    first, rates = shapes[0], [shape.rows / shape.duration for shape in shapes if shape.duration]
    if len({shape.rows for shape in shapes}) > 1 or first.rows <= first.width:
        return None
    if rates and statistics.median(rates) > _MOST_ROWS_A_SECOND:
        sign = f"which is {statistics.median(rates):.0f} rows a second"
    elif first.rows >= _NARROWEST_USUAL_WIDTH:
        sign = "as has every video, whatever its length"
    else:
        return None
    return f"{first.where} has {first.rows} rows of width {first.width}, {sign}. {TRANSPOSED}"
