"""From params.yaml and the study it names to validated settings."""

from pathlib import Path
from typing import Any

from vltint._base.errors import InputError, suggest
from vltint._base.files import check_format
from vltint.config.base import is_off, validated
from vltint.config.definitions import Definitions
from vltint.config.features import ExtractorSettings
from vltint.config.merging import merged
from vltint.config.study import BLIND, HUMAN, RETRIEVAL, Study
from vltint.config.table_checks import check_tables
from vltint.config.variant import SECTIONS, Variant
from vltint.config.yaml_file import read_yaml

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the workflow inside the package. In a checkout it lies beside it.
SHIPPED = _PACKAGE / "_shipped" if (_PACKAGE / "_shipped").is_dir() else _PACKAGE.parent
_KEYS = {"format", "study", "variant_settings", *SECTIONS, *Study.model_fields} - {"controls", "sweeps"}
_SECTIONS: dict[str, Any] = {name: Variant.model_fields[name].annotation for name in SECTIONS}
_SECTIONS["extractors"] = ExtractorSettings


def workflow_rules() -> str:
    """The file for a Snakefile to load as a `module`. It defines every rule, and the targets."""
    return str(SHIPPED / "workflow/study.smk")


def load_study(path: Path, overrides: dict[str, Any] | None = None) -> Study:
    return resolve_study(merged(read_yaml(path), overrides or {}), path)


def resolve_study(params: dict[str, Any], path: Path) -> Study:
    params = without_blanks(params)
    check_format(path, "settings", {"format": format_of(params)})
    for key in params:
        if key not in _KEYS:
            raise InputError(f"{path}: unknown setting '{key}'. {suggest(str(key), _KEYS)}")
    name, built_in = str(params.get("study", "")).strip(), built_in_variants()
    defaults = {"variant_settings": built_in, **built_in_tables()}
    settings = merged(merged(defaults, shipped_settings(name, path)), params)

    shared = {section: settings.pop(section, None) for section in SECTIONS}
    validated(Variant, shared, str(path))
    definitions, chosen = settings.pop("variant_settings"), settings.pop("variants")
    if isinstance(chosen, dict) or not isinstance(definitions, dict):
        raise InputError(f"{path}: 'variants' is a list of names, and 'variant_settings' maps a name to its settings.")
    variants, sweeps = dict[str, Variant](), dict[str, Any]()
    listed = chosen if isinstance(chosen, list) else [chosen]
    defined = Definitions(path, definitions, shared, name, _first_seed(settings.get("seeds")))
    controls = [name for name in (RETRIEVAL, HUMAN) if name not in definitions]  # unless a variant has that name
    everything = [name for name in built_in if name != BLIND]
    for variant in [name for entry in listed for name in (everything if entry == "all" else [entry])]:
        if variant in controls:
            continue
        if not isinstance(variant, str) or variant not in definitions:
            known = [*map(str, definitions), *controls]
            raise InputError(f"{path}: unknown variant '{variant}'. {suggest(str(variant), known)}")
        resolved, tried = defined.resolve(variant)
        variants |= resolved
        sweeps |= {variant: tried} if tried else {}
    if listed and not variants:
        raise InputError(f"{path}: 'variants' needs a trained one to compare its rows with. '{BLIND}' is the quickest.")
    # Settings under a mistyped name would otherwise change nothing, in silence.
    for unused in definitions.keys() - defined.used - built_in.keys():
        raise InputError(
            f"{path}: 'variant_settings' has '{unused}', which is not in 'variants'. "
            f"{suggest(str(unused), defined.used)} To add it, list it there."
        )

    if isinstance(settings.get("datasets"), dict):  # `name: false` takes a data set out
        settings["datasets"] = {k: v for k, v in settings["datasets"].items() if not is_off(v)}
    settings = {key: value for key, value in settings.items() if key not in ("format", "study") and value is not None}
    rows = {"variants": variants, "sweeps": sweeps, "controls": [each for each in controls if each in listed]}
    study = validated(Study, {"name": name, **settings, **rows}, str(path))
    check_tables(study, params, defaults, str(path))
    return study


def built_in_variants() -> dict[str, Any]:
    return read_yaml(SHIPPED / "workflow/variants.yaml")


def built_in_tables() -> dict[str, Any]:
    """The sections `names` and `tables`."""
    declared = read_yaml(SHIPPED / "workflow/tables.yaml")
    return declared | {"names": {row: {"name": name} for row, name in declared["names"].items()}}  # so `cite` merges


def _first_seed(seeds: Any) -> Any:
    return next(iter(seeds), 0) if isinstance(seeds, list) else seeds or 0


def shipped_settings(study: str, params: Path) -> dict[str, Any]:
    """Those of the study that the file `params` names."""
    studies = {file.stem: file for file in study_files()}
    if study not in studies:
        problem = f"unknown study '{study}'" if study else "no 'study' is named"
        raise InputError(f"{params}: {problem}. {suggest(study, studies)}")
    settings = read_yaml(studies[study])
    base = settings.pop("extends", None)
    return merged(shipped_settings(base, params), settings) if base else settings


def without_blanks(params: dict[str, Any]) -> dict[str, Any]:
    """A blank setting keeps the study's value. params.yaml lists such keys for `dvc exp run -S` to set."""
    kept = {key: value for key, value in params.items() if value is not None or key not in _KEYS}
    for name, schema in _SECTIONS.items():
        if isinstance(section := kept.get(name), dict):
            kept[name] = {k: v for k, v in section.items() if v is not None or k not in schema.model_fields}
    return kept


def format_of(params: dict[str, Any]) -> Any:
    value = params.get("format") or 1
    return int(value) if isinstance(value, str) and value.isdecimal() else value


def study_files() -> list[Path]:
    return sorted((SHIPPED / "workflow/studies").glob("*.yaml"))
