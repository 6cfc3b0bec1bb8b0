"""Users' text as text, in LaTeX and Markdown."""

import html
import re

from pylatexenc.latexencode import (
    RULE_DICT,
    UnicodeToLatexConversionRule,
    UnicodeToLatexEncoder,
    get_builtin_uni2latex_dict,
)

from vltint._base.printable import printable
from vltint.reporting.table import Verbatim

# pylatexenc knows more characters, but spells those with fonts and packages that a paper may not load.
_PLAIN = {*range(0x180), *range(0x391, 0x3CA), *range(0x2010, 0x2027), *map(ord, "€™←↑→↓\u2212≈≤≥")}
_NEED_T1 = set(map(ord, "«»ÐÞðþĄąĐđĘęĮįŉŊŋŲų\u201a„"))
_SPELLINGS = {point: latex for point, latex in get_builtin_uni2latex_dict().items() if point in _PLAIN - _NEED_T1}
# A row may not start with a bracket or a star, and a backtick forms ligatures.
_SPELLINGS |= {ord(symbol): f"{{{symbol}}}" for symbol in "[]*`"}
# These print the same under every font encoding.
_SPELLINGS |= str.maketrans({"|": r"\textbar{}", "<": r"\textless{}", "\u2011": "-", "†": r"$\dagger$", "±": r"$\pm$"})
_SPELLINGS |= str.maketrans({"‡": r"$\ddagger$", "§": r"\S{}", "×": r"$\times$"})
_SPELLINGS |= str.maketrans(dict.fromkeys("✓✔", r"$\surd$") | dict.fromkeys("✗✘", r"$\times$"))
_LATEX = UnicodeToLatexEncoder(
    conversion_rules=[UnicodeToLatexConversionRule(RULE_DICT, _SPELLINGS)],
    unknown_char_policy=lambda character: f"(U+{ord(character):04X})",
    unknown_char_warning=False,
)


def escape_latex(text: str) -> str:
    """Plain ASCII that pdflatex takes with no package. A character that it has no glyph for is spelt by number."""
    if isinstance(text, Verbatim):
        return " ".join(text.latex.split())
    line = " ".join(text.split()).replace("\x7f", "(U+007F)")
    return re.sub("-(?=-)", "-{}", _LATEX.unicode_to_latex(line))


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_|\[\]~$]", r"\\\g<0>", html.escape(printable(" ".join(text.split())), quote=False))
