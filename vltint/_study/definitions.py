"""From `variant_settings` to variants: inheritance, sweeps, and the settings of a model to start from."""

import os
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Any

from vltint._base.errors import InputError, suggest
from vltint._base.files import read_record
from vltint._base.layout import ModelPaths
from vltint.config.base import validated
from vltint.config.merging import merged
from vltint.config.sweeps import Values, dotted, nested, split_off_sweep, trials
from vltint.config.variant import Start, Variant


@dataclass
class Definitions:
    file: Path
    given: dict[str, Any]  # variant_settings, with the built-in variants
    shared: dict[str, Any]  # the sections that every variant shares
    study: str
    seed: int  # the first
    used: set[str] = field(default_factory=set)

    def resolve(self, name: str, starting: tuple[str, ...] = ()) -> tuple[dict[str, Variant], dict[str, Values]]:
        """Returns the variant, or a sweep's trials, by name. For a sweep it also returns each trial's values."""
        fixed, swept = self._inherited(name, ())
        tried = trials(name, swept, self._place(name)) if swept else {}
        definitions = {
            trial: reduce(merged, (nested(*pair) for pair in values.items()), fixed) for trial, values in tried.items()
        }
        return {key: self._variant(name, each, starting) for key, each in (definitions or {name: fixed}).items()}, tried

    def _place(self, name: str) -> str:
        return f"{self.file}, variant {name}"

    def _inherited(self, name: str, heirs: tuple[str, ...]) -> tuple[dict[str, Any], Values]:
        if name in heirs:
            raise InputError(f"{self._place(name)}: 'extends' goes in a circle: {', '.join([*heirs, name])}.")
        self.used.add(name)
        if not isinstance(self.given[name] or {}, dict):
            raise InputError(f"{self._place(name)}: expected settings, such as 'model: {{layers: 2}}'.")
        fixed, swept = split_off_sweep(self.given[name] or {}, self._place(name))
        if (parent := fixed.pop("extends", None)) is None:
            return fixed, swept
        if str(parent) not in self.given:
            hint = suggest(str(parent), map(str, self.given.keys() - {name}))
            raise InputError(f"{self._place(name)}: extends: unknown variant '{parent}'. {hint}")
        parents_fixed, parents_swept = self._inherited(str(parent), (*heirs, name))
        settled = dict(dotted(fixed))
        return merged(parents_fixed, fixed), {k: v for k, v in parents_swept.items() if k not in settled} | swept

    def _variant(self, name: str, definition: dict[str, Any], starting: tuple[str, ...]) -> Variant:
        shared = self.shared
        if definition.get("start") is not None:
            start = validated(Start, definition["start"], f"{self._place(name)}, start")
            shared = shared | {"model": self._model_of(start, name, starting)}
        return validated(Variant, merged(shared, definition), self._place(name))

    def _model_of(self, start: Start, name: str, starting: tuple[str, ...]) -> dict[str, Any]:
        """A saved model's size and parts take the place of the study's."""
        folder = start.folder(self.seed)
        if place := place_in_study(folder, self.study):
            owner = max((key for key in self.given if f"{place[1]}.".startswith(f"{key}.")), key=len, default=None)
            if owner in (name, *starting):
                raise InputError(f"{self._place(name)}: start: {folder} would have to start from itself.")
            if owner and place[1] in (variants := self.resolve(owner, (*starting, name))[0]):
                return variants[place[1]].model.model_dump(mode="json")
        if not (card := ModelPaths(folder).card).is_file():
            raise InputError(
                f"{self._place(name)}: start: there is no saved model at {folder.absolute()}. "
                "Name a folder that holds model.json."
            )
        return read_record(card, "model").get("settings", {})


def place_in_study(folder: Path, study: str) -> tuple[str, str, str] | None:
    """The data set, variant and seed folder, if this is where the study puts a model."""
    match Path(os.path.relpath(folder)).parts:
        case ("results", name, "models", dataset, variant, seed) if name == study:
            return dataset, variant, seed
    return None
