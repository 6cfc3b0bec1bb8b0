"""Settings of a row under `systems`: a class, or files of predictions."""

from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from vltint.config.base import ClassName, OneOrMore, Settings
from vltint.config.names import SYSTEMS, FieldRole
from vltint.config.streams import StreamName

Files = Annotated[tuple[str, ...], OneOrMore, Field(min_length=1)]  # one, or one for each seed


class SystemSettings(Settings):
    short_form = "system"
    system: ClassName | None = None
    options: dict[str, Any] = {}
    splits: Annotated[tuple[str, ...], OneOrMore] = ()  # that it captions; by default all
    files: dict[str, dict[str, Files]] = {}  # by data set and split, in place of a class
    # For files with several readings: the fields that hold each part, and the values of the records that count.
    fields: dict[FieldRole, Annotated[tuple[str, ...], OneOrMore]] = {}
    where: dict[str, str | bool] = {}
    # What the class says of itself, unless params.yaml overrides it. Jobs read it here, and need not import the class.
    needs_frames: bool = False
    needs_streams: Annotated[tuple[StreamName, ...], OneOrMore] = ()
    needs_training: bool = False
    has_seeds: bool = False
    description: str = ""

    @model_validator(mode="before")
    @classmethod
    def _from_files_alone(cls, given: Any) -> Any:
        if isinstance(given, list) or (isinstance(given, str) and ":" not in given and given not in SYSTEMS):
            raise ValueError("name a class as module:Class, or files by data set and split: {custom: {val: FILE}}")
        if not (isinstance(given, dict) and isinstance(given.get("system", {}), dict)):
            return given
        choices = {key: given[key] for key in ("fields", "where") if key in given}
        files = {key: value for key, value in given.items() if key not in choices}
        return choices | (files if list(files) == ["files"] else {"files": files})

    @field_validator("system", mode="before")
    @classmethod
    def _built_in(cls, name: Any) -> Any:
        return SYSTEMS.get(str(name), name)

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if bool(self.system) == any(self.files.values()):
            raise ValueError("give either a class, as in 'system: module:Class', or files by data set and split")
        if self.system and (self.fields or self.where):
            raise ValueError("'fields' and 'where' say how files are read, and a class has none")
        for files in (files for splits in self.files.values() for files in splits.values()):
            if len(set(files)) < len(files):
                raise ValueError(f"{max(files, key=files.count)} is listed twice. Give each seed its own file")
        return self
