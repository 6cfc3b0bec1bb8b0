"""The choices on which the field's dense scorers differ."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from vltint._base.errors import InputError, suggest

_CHOICES = {
    "garbage": ("2018", "2021"),
    "missing": ("zero", "skip"),
    "f1": ("overall", "threshold", "video"),
    "intervals": ("given", "ordered"),
    "soda": ("each", "merged", "best"),
    "soda_missing": ("same", "skip"),
    "unit": ("checked", "seconds"),
}


@dataclass(frozen=True)
class Conventions:
    """The defaults are those of the 2018 ActivityNet evaluator and of PDVC, except for `soda_missing`."""

    tiou: tuple[float, ...] = (0.3, 0.5, 0.7, 0.9)
    limit: int = 1000
    garbage: str = "2018"
    missing: str = "zero"
    f1: str = "overall"
    intervals: str = "given"
    soda: str = "each"
    soda_missing: str = "same"  # as `missing`. The field's script skips, which rewards giving up on hard videos
    unit: str = "checked"  # of the predicted times, against the videos' lengths. It changes no score

    @property
    def soda_skips_missing(self) -> bool:
        return "skip" in (self.missing, self.soda_missing)

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Conventions":
        return cls(**{key.lower(): _checked(key.lower(), value) for key, value in given.items()})

    @property
    def fields(self) -> list[str]:
        """For a signature."""
        values = asdict(self) | {"tiou": ",".join(map(str, self.tiou))}
        return [f"{key}:{value}" for key, value in values.items() if key != "unit"]


def _checked(key: str, value: Any) -> Any:
    text = (",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)).strip().lower()
    if key in _CHOICES:
        if text not in _CHOICES[key]:
            raise InputError(f"The convention '{key}' cannot be '{value}'. Choose from: {', '.join(_CHOICES[key])}.")
        return text
    if key == "limit":
        if not (text.isdecimal() and int(text) > 0):
            raise InputError(f"The convention 'limit' is a number of events, such as 1000; got '{value}'.")
        return int(text)
    if key != "tiou":
        raise InputError(f"There is no convention '{key}'. {suggest(key, asdict(Conventions()))}")
    fault = InputError(f"The convention 'tiou' lists thresholds above 0 and below 1, such as 0.3,0.5; got '{value}'.")
    try:
        thresholds = tuple(sorted(set(map(float, text.split(",")))))
    except ValueError as error:
        raise fault from error
    if not all(0 < threshold < 1 for threshold in thresholds):
        raise fault
    return thresholds
