"""What the user says of a file that could be read in several ways."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self, get_args

from vltint._base.errors import InputError, suggest
from vltint.config.names import FieldRole

ROLES = get_args(FieldRole)
_USUAL_NAMES = {"id": "video_id", "text": "sentence", "times": "timestamp", "records": "annotations"}
REFERENCE_OPTION = "--reference-"


@dataclass(frozen=True)
class Choice:
    """One choice can serve several files: each takes what it has of it, and `require_used` refuses the rest."""

    fields: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by role. The first that a record has counts
    where: Mapping[str, str] = field(default_factory=dict)
    option: str = ""  # how the command line's options for it begin. Empty where there are none
    used: set[str] = field(default_factory=set, compare=False)

    @classmethod
    def of(cls, fields: Mapping[str, Any] | None, where: Mapping[str, Any] | None, option: str = "--") -> Self:
        for role in (role for role in fields or {} if role not in ROLES):
            raise InputError(
                f"A field can be chosen for {', '.join(ROLES)}, and not for '{role}'. {suggest(role, ROLES)}"
            )
        names = {role: [each] if isinstance(each, str) else list(each) for role, each in (fields or {}).items()}
        return cls(names, {key: str(value) for key, value in (where or {}).items()}, option)

    def field_in(self, record: Mapping[str, Any], role: str) -> tuple[str, Any] | None:
        """The chosen field's name and value. A full stop leads into a field, as in `result.caption`."""
        for name in self.fields.get(role, ()):
            if found := value_at(record, name):
                self.used.add(name)
                return name, found[0]
        return None

    def remedy(self, role: str, example: str = "NAME") -> str:
        if not self.option:
            return f"Name the right one '{_USUAL_NAMES[role]}', and take out any other."
        setting = f"{self.option.strip('-').replace('-', '_')}_fields".lstrip("_")
        return (
            f"Say which with {self.option}field {role}={shlex.quote(example)} ('{setting}' in Python and params.yaml)."
        )

    def remedy_for_edges(self, start: str, end: str) -> str:
        options = (f"{self.option}field {role}={shlex.quote(name)}" for role, name in (("start", start), ("end", end)))
        remedy = f"say so with {' '.join(options)}" if self.option else "name them 'start' and 'end'"
        return f"If they are, {remedy}. Otherwise take them out."

    def filter_remedy(self, key: str, example: Any) -> str:
        if not self.option:
            return "Keep those of one kind in the file."
        return f"Say which count with {self.option}where {key}={example} ('where' in Python and params.yaml)."

    def require_used(self, files: str) -> None:
        for name in (*(name for names in self.fields.values() for name in names), *self.where):
            if name not in self.used:
                raise InputError(f"No record of {files} has the chosen field '{name}'. Check its spelling.")


def value_at(record: Any, name: str) -> list[Any]:
    """A list of the one value, or an empty one. Letter case counts only where it tells two fields apart."""
    if not isinstance(record, Mapping):
        return []
    if name in record:
        return [record[name]]
    if alike := [value for key, value in record.items() if key.strip().lower() == name.lower()]:
        return alike[:1]
    first, _, rest = name.partition(".")
    return [value for inner in value_at(record, first) for value in value_at(inner, rest)] if rest else []
