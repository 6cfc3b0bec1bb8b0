"""Text that a table prints: plain by default, or LaTeX where it is given as `{latex: ...}`."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, field_validator
from pylatexenc.latex2text import LatexNodes2Text

from vltint.config.base import Settings


class Latex(Settings):
    latex: str
    text: str | None = None  # for Markdown, CSV, the report and figures. By default the LaTeX is turned into text

    @field_validator("latex")
    @classmethod
    def _check(cls, latex: str) -> str:
        if re.search(r"[\0-\t\v-\x1f]", latex):
            raise ValueError(r"in double quotes, YAML reads \t, \r or \b as one character. Use single quotes")
        bare = re.sub(r"\\.", "", latex)
        if bare.count("{") != bare.count("}") or bare.count("$") % 2:
            raise ValueError("its braces or its $ signs are not in pairs")
        if "%" in bare:
            raise ValueError(r"a % would hide the rest of its line in the table. Write \%")
        return latex

    def __str__(self) -> str:
        with_keys = re.sub(r"\\(?:cite|ref)\w*\{([^{}]*)\}", lambda key: f"[{key[1]}]", self.latex)
        return self.text or " ".join(LatexNodes2Text().latex_to_text(with_keys).split())


def _latex_or_text(given: Any) -> Any:
    return Latex.model_validate(given) if isinstance(given, dict) else given


def _latex_key(key: str) -> str:
    if key and not re.fullmatch(r"[A-Za-z0-9:./_+-]+(, ?[A-Za-z0-9:./_+-]+)*", key):
        raise ValueError(f"'{key}' is a key in LaTeX, so use letters, digits and : . / _ + -")
    return key


Text = Annotated[str | Latex, BeforeValidator(_latex_or_text)]
LatexKey = Annotated[str, AfterValidator(_latex_key)]
Citation = Annotated[LatexKey, BeforeValidator(lambda given: "" if given is False else given)]
