"""A variant that lists several values for some settings stands for a trial of each combination."""

import itertools
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, get_origin

from vltint._base import fingerprints
from vltint._base.errors import InputError, suggest
from vltint.config.variant import SECTIONS, Variant

MAX_TRIALS = 1000
_LONGEST_NAME = 99

Values = dict[str, Any]  # by dotted setting, such as training.learning_rate


def split_off_sweep(definition: dict[str, Any], where: str) -> tuple[dict[str, Any], Values]:
    """The fixed settings, and the lists of values: those under `sweep`, and those where one value is expected."""
    if not isinstance(definition.get("sweep") or {}, dict):
        raise InputError(f"{where}: 'sweep' maps a setting to its values, as in 'training.epochs: [10, 20]'.")
    fixed = {key: value for key, value in definition.items() if key != "sweep"}
    swept = dict(dotted(definition.get("sweep") or {}))
    for section in (name for name in SECTIONS if isinstance(fixed.get(name), dict)):
        listed = {k: v for k, v in fixed[section].items() if isinstance(v, list) and _takes_one_value(section, k)}
        fixed[section] = {key: value for key, value in fixed[section].items() if key not in listed}
        swept |= {f"{section}.{key}": values for key, values in listed.items()}
    for setting, values in swept.items():
        section = setting.partition(".")[0]
        if section not in Variant.model_fields:
            raise InputError(f"{where}: sweep: unknown section '{section}'. {suggest(section, Variant.model_fields)}")
        if not isinstance(values, list) or not values:
            raise InputError(f"{where}: {setting} needs a list of the values to try.")
        if any(values.count(value) > 1 for value in values):
            raise InputError(f"{where}: {setting} lists a value twice.")
    return fixed, swept


def _takes_one_value(section: str, key: str) -> bool:
    field = type(Variant.model_fields[section].default).model_fields.get(key)
    return field is not None and get_origin(field.annotation) not in (tuple, dict)


def dotted(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def flat(settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Those that are set, as MLflow holds them."""
    return ((setting, str(value)) for setting, value in dotted(dict(settings)) if value is not None)


def nested(setting: str, value: Any) -> dict[str, Any]:
    first, _, rest = setting.partition(".")
    return {first: nested(rest, value) if rest else value}


def trials(name: str, swept: Values, where: str) -> dict[str, Values]:
    """A trial is named by its values, so that listing one more retrains no other."""
    combinations = list(itertools.islice(itertools.product(*swept.values()), MAX_TRIALS + 1))
    if len(combinations) > MAX_TRIALS:
        raise InputError(f"{where}: the sweep has more than {MAX_TRIALS:,} combinations. List fewer values.")
    each = [dict(zip(swept, values, strict=True)) for values in combinations]
    return {_trial_name(name, values): values for values in each}


def _trial_name(name: str, values: Values) -> str:
    plain = ".".join([name, *(f"{key.rpartition('.')[2]}-{shown(values[key])}" for key in sorted(values))])
    safe = re.sub(r"[^A-Za-z0-9._-]+", "_", plain)
    if safe == plain and len(safe) <= _LONGEST_NAME:
        return safe
    return f"{safe[: _LONGEST_NAME - 7]}-{fingerprints.of_value([name, values])[:6]}"


def shown(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(shown, value)) or "none"
    return value if isinstance(value, str) else json.dumps(value)


def values_note(values: Values) -> str:
    return ", ".join(f"{setting_note(setting)} {shown(value)}" for setting, value in values.items())


def setting_note(setting: str) -> str:
    *_, owner, key = ["", *setting.split(".")]
    return (f"{owner} {key}" if setting.startswith("loss.terms.") else key).replace("_", " ")
