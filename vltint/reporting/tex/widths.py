"""How wide text prints, in ems of Computer Modern, or of Times where that is the wider."""

import re
from typing import NamedTuple

from vltint.reporting.escapes import escape_latex
from vltint.reporting.table import Verbatim

_BY_WIDTH = {
    0.28: "il.,:;'![]|",
    0.34: " fj-",
    0.4: "Irst()",
    0.45: "cez†‡§",
    0.5: 'ago0123456789/*$_"↑↓',
    0.56: "bdhknpquvxyJS?",
    0.69: "EFLPZ",
    0.75: "wABCHNRTUVXY",
    0.79: "DGKOQ&+=<>±~^",
    0.84: "m%#✓",
    0.96: "M@",
}
_WIDTHS = {character: width for width, characters in _BY_WIDTH.items() for character in characters}
_ANY_OTHER = 1.03
BOLD = 1.16
FIGURES = 1.07  # Times has narrower letters, but at 9 pt wider digits than Computer Modern has at 8


class Piece(NamedTuple):
    """Some LaTeX, with the width of each of its words."""

    latex: str
    words: tuple[float, ...] = (0,)
    slack: float = 0  # by which it may be wider, as when a citation prints its authors
    joins: int = 0  # where a line may end though there is no space, as after a hyphen

    @property
    def width(self) -> float:
        return sum(self.words) + _WIDTHS[" "] * (len(self.words) - 1 - self.joins)

    def then(self, other: "Piece") -> "Piece":
        """With no space between the two."""
        words = (*self.words[:-1], self.words[-1] + other.words[0], *other.words[1:])
        return Piece(self.latex + other.latex, words, self.slack + other.slack, self.joins + other.joins)

    def lines(self, room: float) -> int:
        count, used = 0, room
        for word in self.words:
            used += _WIDTHS[" "] + word
            if used > room:
                count, used = count + 1, word
        return count


def width_of(text: str) -> float:
    def of_one(character: str) -> float:
        spelt = character if character in _WIDTHS else escape_latex(character)
        return width_of(spelt) if spelt.startswith("(U+") else _WIDTHS.get(character, _ANY_OTHER)

    return sum(map(of_one, text))


def piece(text: str, longest_word: float = float("inf")) -> Piece:
    """A longer word may break after any of its characters."""
    words = text.split()
    if isinstance(text, Verbatim):  # whose width is known only from its text
        return Piece(escape_latex(text), tuple(BOLD * width_of(word) for word in words) or (0,), slack=8)
    latex = (
        r"\allowbreak{}".join(map(escape_latex, word)) if width_of(word) > longest_word else escape_latex(word)
        for word in words
    )
    parts = [part for word in words for part in _parts(word, longest_word)]
    return Piece(" ".join(latex), tuple(map(width_of, parts)) or (0,), joins=len(parts) - len(words))


def _parts(word: str, longest: float) -> list[str]:
    """Between which a line may end."""
    return list(word) if width_of(word) > longest else re.split(r"(?<=\w-)(?=\w)", word)
