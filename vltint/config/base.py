"""What every settings schema shares."""

from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    model_validator,
)

from vltint._base.errors import InputError, suggest

Model = TypeVar("Model", bound=BaseModel)

STREAMS = ("environment", "agents", "words")  # the paper's
# What extractors can give: those streams, with a second source for the scene words.
PARTS = (*STREAMS, "detector_words")
Part = str  # one of those, or an extra stream


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def is_off(value: Any) -> bool:
    """Whether an entry is switched off, in any of the words that a true-or-false setting takes."""
    return str(value).lower() in ("false", "no", "off")


def _folder_name(name: str) -> str:
    if not (name.isascii() and name[:1].isalnum() and all(c.isalnum() or c in "._-" for c in name) and len(name) < 100):
        raise ValueError(f"'{name}' names a folder, so use letters, digits, '.', '_' and '-', with no symbol first")
    return name


def class_name(name: str) -> str:
    module, _, member = name.partition(":")
    if not all(part.isidentifier() for part in (*module.split("."), member)) or module.endswith(".py"):
        raise ValueError(f"'{name}' must have the form module:Class. For the class Mine in parts.py, write parts:Mine")
    return name


ClassName = Annotated[str, AfterValidator(class_name)]
OneOrMore = BeforeValidator(_listed)
Name = Annotated[str, AfterValidator(_folder_name)]


class Settings(BaseModel):
    short_form: ClassVar[str | None] = None  # the key that a single value, in place of the section, stands for
    # A validator is built on first use, since a job needs only the whole study's.
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        if given is None:  # a section whose lines are all commented out
            return {}
        if cls.short_form and isinstance(given, str | int | float | list):
            return {cls.short_form: given}
        for key, value in given.items() if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown setting '{key}'. {suggest(str(key), cls.model_fields)}")
            if isinstance(value, bool) and cls.model_fields[key].annotation in (int, float):
                raise ValueError(f"'{key}' takes a number, not true or false")
        return given


def validated(schema: type[Model], given: Any, where: str) -> Model:
    try:
        return schema.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(str(step) for step in first["loc"] if step != "[key]")
        message = first["msg"].removeprefix("Value error, ").rstrip(".")
        if first["type"] not in ("value_error", "missing"):
            message += f", not {repr(first['input'])[:60]}"
        ending = "" if message.endswith("?") else "."
        raise InputError(f"{where}: {place + ': ' if place else ''}{message}{ending}") from error
