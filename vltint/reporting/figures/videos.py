"""The figures of chosen videos: the agents and the scene words that a model kept, and rows' paragraphs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from vltint._base.errors import InputError
from vltint.reporting.examples import Marked
from vltint.reporting.figures.sheet import Sheet, Span
from vltint.reporting.figures.style import DROPPED, FAINT, KEPT, REPEATED, printing

_GAP, _BETWEEN_VIDEOS = 3.0, 6.0  # points
_TALLEST = 9  # inches, as a page's text is
# The inches that a frame needs to be seen, with any text beside it.
_CELLS = {"agents": 1.6, "words": 3.2, "paragraphs": 1.05}


@dataclass
class Moment:
    start: float
    end: float
    picture: np.ndarray | None = None
    seen: list[tuple[str, dict[str, Any]]] = field(default_factory=list)  # a label, and what that model kept


@dataclass
class Shown:
    title: str
    moments: list[Moment]
    paragraphs: list[tuple[str, Marked]] = field(default_factory=list)


def frames_in_a_line(kind: str, inches: float) -> int:
    return max(int(inches / _CELLS[kind]), 1)


def draw_videos(kind: str, videos: Sequence[Shown], inches: float, is_synthetic: bool) -> bytes:
    """Returns a PDF of that width."""
    with printing():
        sheet, top, (draw, key) = Sheet(inches), 0.0, _KINDS[kind]
        for video in videos:
            top = sheet.write([Span(video.title, FAINT)], 0, top, sheet.width)
            top = draw(sheet, video, top, frames_in_a_line(kind, inches)) + _BETWEEN_VIDEOS
        bottom = sheet.write([*key, Span("Synthetic data." * is_synthetic)], 0, top - _GAP, sheet.width) + 1
        if bottom > 72 * _TALLEST:
            raise InputError(
                f"The figure would be {bottom / 72:.1f} inches tall, which fits no page. "
                "Choose fewer videos, events or rows."
            )
        return sheet.pdf(bottom)


def _grid(sheet: Sheet, cells: Sequence[Callable[[float, float, float], float]], top: float, across: int) -> float:
    """Each cell takes its left, top and width, and returns its lower edge."""
    width = (sheet.width - _GAP * (across - 1)) / across
    for first in range(0, len(cells), across):
        line = enumerate(cells[first : first + across])
        top = max(cell(place * (width + _GAP), top + (_GAP if first else 0), width) for place, cell in line)
    return top


def _times(moment: Moment) -> str:
    return f"{moment.start:.1f}\u2013{moment.end:.1f} s"


def _frame(sheet: Sheet, moment: Moment, label: str, agents: Sequence[dict[str, Any]], *place: float) -> float:
    assert moment.picture is not None
    left, top, right, bottom = sheet.show(moment.picture, *place)
    for agent in sorted(agents, key=lambda agent: agent["kept"]):
        x0, y0, x1, y1 = np.clip(agent["box"], 0.005, 0.995) * ([right - left, bottom - top] * 2)
        sheet.outline((left + x0, top + y0, left + x1, top + y1), KEPT if agent["kept"] else DROPPED, not agent["kept"])
    return sheet.write([Span(label), Span(_times(moment), FAINT)], left, bottom, place[-1])


def _agents(sheet: Sheet, video: Shown, top: float, across: int) -> float:
    cells = [
        partial(_frame, sheet, moment, label if len(moment.seen) > 1 else "", seen["agents"])
        for moment in video.moments
        for label, seen in moment.seen
    ]
    return _grid(sheet, cells, top, min(across, max(len(cells), 3)))


def _words(sheet: Sheet, video: Shown, top: float, across: int) -> float:
    def cell(moment: Moment, left: float, top: float, width: float) -> float:
        if moment.picture is None:
            beside, bottom = 0.0, (top := sheet.write([Span(_times(moment), FAINT)], left, top, width))
        else:
            beside, bottom = 0.42 * width + _GAP, _frame(sheet, moment, "", (), left, top, 0.42 * width)
            top -= 2  # so that the capitals are level with the picture
        for label, seen in moment.seen:
            spans = [Span(f"{label}:", slant="italic"), *_listed(seen["words"])]
            top = sheet.write(spans, left + beside, top, width - beside - _GAP) + 1
        return max(top, bottom)

    return _grid(sheet, [partial(cell, moment) for moment in video.moments], top, across)


def _listed(words: Sequence[dict[str, Any]]) -> Iterator[Span]:
    for place, entry in enumerate(words, 1):
        text = entry["word"] + "," * (place < len(words))
        yield Span(text, KEPT, "bold") if entry["kept"] else Span(text, FAINT)
    if not words:
        yield Span("nothing", FAINT)


def _paragraphs(sheet: Sheet, video: Shown, top: float, across: int) -> float:
    cells = [partial(_frame, sheet, moment, "", ()) for moment in video.moments if moment.picture is not None]
    top = _grid(sheet, cells, top, min(across, max(len(cells), 3)))
    for title, sentences in video.paragraphs:
        spans = [
            Span(text, REPEATED, slant="italic") if is_repeated else Span(text)
            for sentence in sentences
            for text, is_repeated in _as_prose(sentence)
        ]
        top = sheet.write(
            [Span(f"{title}:", weight="bold"), *(spans or [Span("nothing", FAINT)])], 0, top + 1, sheet.width
        )
    return top


def _as_prose(words: list[tuple[str, bool]]) -> list[tuple[str, bool]]:
    """With a capital and a full stop, and with no space before a mark that a tokeniser has parted."""
    joined: list[tuple[str, bool]] = []
    for text, is_repeated in words:
        if joined and text in ".,!?":
            joined[-1] = joined[-1][0] + text, joined[-1][1]
        else:
            joined.append((text if joined else text[:1].upper() + text[1:], is_repeated))
    if joined and not joined[-1][0].endswith((".", "!", "?")):
        joined[-1] = joined[-1][0] + ".", joined[-1][1]
    return joined


_KINDS = {
    "agents": (_agents, [Span("Solid:", KEPT, "bold"), Span("kept."), Span("Dashed:", DROPPED), Span("dropped.")]),
    "words": (_words, [Span("Bold:", KEPT, "bold"), Span("kept by the model.")]),
    "paragraphs": (_paragraphs, [Span("Italic:", REPEATED, slant="italic"), Span("four words in a row, used before.")]),
}
