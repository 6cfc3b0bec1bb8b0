"""A figure of pictures and running text, which is filled from the top and is as tall as that takes."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke
from matplotlib.textpath import text_to_path

from vltint.reporting.figures.style import POINTS, saved

_LEADING, _SPACE = 1.2 * POINTS, 0.25 * POINTS
Box = tuple[float, float, float, float]  # left, top, right, bottom


class Span(NamedTuple):
    text: str
    colour: str = "black"
    weight: Literal["normal", "bold"] = "normal"
    slant: Literal["normal", "italic"] = "normal"

    @property
    def font(self) -> FontProperties:
        return FontProperties(weight=self.weight, style=self.slant, size=POINTS)

    @property
    def width(self) -> float:
        return text_to_path.get_text_width_height_descent(self.text, self.font, ismath=False)[0]


class Sheet:
    """Places are in points from the top left. Each method returns the lower edge of what it drew."""

    def __init__(self, inches: float) -> None:
        self.width, self._figure = 72 * inches, Figure()
        self._axes = self._figure.add_axes((0, 0, 1, 1))
        self._axes.set_axis_off()

    def write(self, spans: Iterable[Span], left: float, top: float, width: float) -> float:
        used, baseline = 0.0, top + POINTS
        for word in (word for span in spans for word in _words(span, width)):
            if used and used + word.width > width:
                used, baseline = 0, baseline + _LEADING
            self._axes.text(left + used, baseline, word.text, color=word.colour, fontproperties=word.font)
            used += word.width + _SPACE
        return baseline + _LEADING - POINTS

    def show(self, picture: np.ndarray, left: float, top: float, width: float) -> Box:
        """An upright picture is no taller than it may be wide."""
        scale = width / max(picture.shape[:2])
        right, bottom = left + scale * picture.shape[1], top + scale * picture.shape[0]
        self._axes.imshow(picture, extent=(left, right, bottom, top), aspect="auto", interpolation="none")
        return left, top, right, bottom

    def outline(self, box: Box, colour: str, is_dashed: bool) -> None:
        left, top, right, bottom = box
        weight, dashes = (0.7, (0, (2.5, 1.5))) if is_dashed else (1.1, "-")
        halo = withStroke(linewidth=weight + 0.6, foreground="white")  # so that it shows on any ground
        shape = Rectangle((left, top), right - left, bottom - top, fill=False, color=colour, lw=weight, ls=dashes)
        shape.set_path_effects([halo])
        self._axes.add_patch(shape)

    def pdf(self, height: float) -> bytes:
        self._figure.set_size_inches(self.width / 72, height / 72)
        self._axes.set(xlim=(0, self.width), ylim=(height, 0))
        return saved(self._figure, "pdf")


def _words(span: Span, longest: float) -> Iterator[Span]:
    """A word that is longer than a line is halved until it is not."""
    for word in (span._replace(text=text) for text in span.text.split()):
        if word.width <= longest or len(word.text) == 1:
            yield word
        else:
            middle = len(word.text) // 2
            yield from _words(word._replace(text=f"{word.text[:middle]} {word.text[middle:]}"), longest)
