"""From params.yaml and the study it names to validated settings."""

from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from vltint._config.study import Study, Variant
from vltint._errors import InputError, suggest
from vltint._files import check_format
from vltint._userfiles import read_yaml

Model = TypeVar("Model", bound=BaseModel)

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the workflow inside the package. In a checkout it lies beside it.
SHIPPED = _PACKAGE / "_shipped" if (_PACKAGE / "_shipped").is_dir() else _PACKAGE.parent
_KEYS = {"format", "study", "variant_settings", *Variant.model_fields, *Study.model_fields}


def load_study(path: Path, overrides: dict[str, Any] | None = None) -> Study:
    return resolve_study(merged(read_yaml(path), overrides or {}), path)


def resolve_study(params: dict[str, Any], path: Path) -> Study:
    check_format(path, "settings", {"format": _version(params.get("format", 1))})
    for key in params:
        if key not in _KEYS:
            raise InputError(f"{path}: unknown setting '{key}'. {suggest(str(key), _KEYS)}")
    name, studies = str(params.get("study", "")).strip(), {file.stem: file for file in _study_files()}
    if name not in studies:
        problem = f"unknown study '{name}'" if name else "no 'study' is named"
        raise InputError(f"{path}: {problem}. {suggest(name, studies)}")
    built_in = read_yaml(SHIPPED / "workflow/variants.yaml")
    settings = merged(merged({"variant_settings": built_in}, read_yaml(studies[name])), params)

    shared = {section: settings.pop(section, None) for section in Variant.model_fields}
    validated(Variant, shared, str(path))
    definitions, chosen = settings.pop("variant_settings"), settings.pop("variants")
    if isinstance(chosen, dict) or not isinstance(definitions, dict):
        raise InputError(f"{path}: 'variants' is a list of names, and 'variant_settings' maps a name to its settings.")
    variants, listed = {}, chosen if isinstance(chosen, list) else [chosen]
    for variant in [name for entry in listed for name in (built_in if entry == "all" else [entry])]:
        if not isinstance(variant, str) or variant not in definitions:
            raise InputError(f"{path}: unknown variant '{variant}'. {suggest(str(variant), map(str, definitions))}")
        variants[variant] = validated(Variant, merged(shared, definitions[variant]), f"{path}, variant {variant}")
    # Settings under a mistyped name would otherwise change nothing, in silence.
    for unused in definitions.keys() - variants.keys() - built_in.keys():
        raise InputError(
            f"{path}: 'variant_settings' has '{unused}', which is not in 'variants'. "
            f"{suggest(str(unused), variants)} To add it, list it there."
        )

    if isinstance(settings.get("datasets"), dict):  # `name: false` takes a data set out
        settings["datasets"] = {
            key: value for key, value in settings["datasets"].items() if value not in (False, "false")
        }
    settings = {key: value for key, value in settings.items() if key not in ("format", "study") and value is not None}
    return validated(Study, {"name": name, **settings, "variants": variants}, str(path))


def _version(value: Any) -> Any:
    return int(value) if isinstance(value, str) and value.isdecimal() else value


def _study_files() -> list[Path]:
    return sorted((SHIPPED / "workflow/studies").glob("*.yaml"))


def merged(base: Any, overrides: Any) -> Any:
    """Mappings merge key by key, and an empty section changes nothing. Anything else is replaced."""
    if isinstance(base, dict) and overrides is None:
        return base
    if isinstance(base, dict) and isinstance(overrides, dict):
        return base | {key: merged(base.get(key), value) for key, value in overrides.items()}
    return overrides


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
