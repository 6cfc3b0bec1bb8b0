"""Settings of the figures."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from vltint.config.base import OneOrMore, Settings

_OF_VIDEOS = {"videos", "events", "seed"}
_KEYS = {"agents": _OF_VIDEOS, "words": {*_OF_VIDEOS, "frames"}, "paragraphs": {*_OF_VIDEOS, "frames"}, "curves": {"y"}}


class FigureSettings(Settings):
    short_form = "kind"
    kind: Literal["agents", "words", "paragraphs", "curves"]
    dataset: str | None = None  # by default the first
    rows: Annotated[tuple[str, ...], OneOrMore] = ()
    width: Literal["column", "page"] = "column"
    videos: Annotated[tuple[str, ...], OneOrMore] = ()  # by default the first two of the report's
    events: Annotated[tuple[Annotated[int, Field(ge=1)], ...], OneOrMore] = ()  # whose frames are shown
    seed: int | None = None  # by default the first
    frames: bool = True
    y: str = "val_CIDEr"  # a column of history.csv

    @model_validator(mode="after")
    def _check_keys_of_kind(self) -> Self:
        given = self.model_dump(exclude_defaults=True, exclude={"kind", "dataset", "rows", "width"})
        for key in given.keys() - _KEYS[self.kind]:
            raise ValueError(f"a figure of {self.kind} has no use for '{key}'")
        return self
