"""From params.yaml and the study it names to validated settings."""

import sys
from pathlib import Path
from typing import Any
from unittest.mock import patch

from vltint._base.errors import InputError, suggest
from vltint._base.files import check_format
from vltint._study.datasets import resolve_datasets
from vltint._study.definitions import Definitions
from vltint._study.figures import plan_figure
from vltint._study.study import Study
from vltint._study.table_checks import check_tables
from vltint.config.base import validated
from vltint.config.features import ExtractorSettings
from vltint.config.merging import merged
from vltint.config.names import SYSTEMS, ZERO_SHOT
from vltint.config.shipped import built_in_tables, shipped, study_settings
from vltint.config.systems import SystemSettings
from vltint.config.variant import SECTIONS, Variant
from vltint.systems.base import system_class
from vltint.systems.rows import CONTROLS, all_variants

_KEYS = {"format", "study", "variant_settings", *SECTIONS, *Study.model_fields} - {"controls", "sweeps"}
_SECTIONS: dict[str, Any] = {name: Variant.model_fields[name].annotation for name in SECTIONS}
_SECTIONS["extractors"] = ExtractorSettings
_DECLARED_BY_SYSTEMS = ("needs_frames", "needs_streams", "needs_training", "has_seeds", "description")


def resolve_study(params: dict[str, Any], path: Path) -> Study:
    params = without_blanks(params)
    check_format(path, "settings", {"format": format_of(params)})
    for key in params:
        if key not in _KEYS:
            raise InputError(f"{path}: unknown setting '{key}'. {suggest(str(key), _KEYS)}")
    name, built_in = str(params.get("study", "")).strip(), shipped("variants")
    defaults = {"variant_settings": built_in, **built_in_tables()}
    settings = merged(merged(defaults, study_settings(name, path)), params)

    shared = {section: settings.pop(section, None) for section in SECTIONS}
    validated(Variant, shared, str(path))
    definitions, chosen = settings.pop("variant_settings"), settings.pop("variants")
    if isinstance(chosen, dict) or not isinstance(definitions, dict):
        raise InputError(f"{path}: 'variants' is a list of names, and 'variant_settings' maps a name to its settings.")
    variants, sweeps = dict[str, Variant](), dict[str, Any]()
    listed = chosen if isinstance(chosen, list) else [chosen]
    defined = Definitions(path, definitions, shared, name, _first_seed(settings.get("seeds")))
    controls = [name for name in CONTROLS if name not in definitions]  # unless a variant has that name
    for variant in [name for entry in listed for name in (all_variants() if entry == "all" else [entry])]:
        if variant in controls:
            continue
        if variant == ZERO_SHOT and variant not in definitions:
            settings["systems"] = merged({ZERO_SHOT: {"system": ZERO_SHOT}}, settings.get("systems") or {})
            continue
        if not isinstance(variant, str) or variant not in definitions:
            known = [*map(str, definitions), *controls, ZERO_SHOT]
            raise InputError(f"{path}: unknown variant '{variant}'. {suggest(str(variant), known)}")
        resolved, tried = defined.resolve(variant)
        variants |= resolved
        sweeps |= {variant: tried} if tried else {}
    # Settings under a mistyped name would otherwise change nothing, in silence.
    for unused in definitions.keys() - defined.used - built_in.keys():
        raise InputError(
            f"{path}: 'variant_settings' has '{unused}', which is not in 'variants'. "
            f"{suggest(str(unused), defined.used)} To add it, list it there."
        )

    settings["datasets"] = resolve_datasets(settings.get("datasets"), path)
    if isinstance(settings.get("systems"), dict):
        settings["systems"] = {
            row: _system(row, each, f"{path}: systems.{row}") for row, each in settings["systems"].items()
        }
    settings = {key: value for key, value in settings.items() if key not in ("format", "study") and value is not None}
    rows = {"variants": variants, "sweeps": sweeps, "controls": [each for each in controls if each in listed]}
    study = validated(Study, {"name": name, **settings, **rows}, str(path))
    check_tables(study, params, defaults, str(path))
    for figure in study.figures:
        try:
            plan_figure(study, figure)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
    return study


def _system(row: str, given: Any, where: str) -> SystemSettings:
    """A class is imported here, to learn what it needs."""
    if row in SYSTEMS and isinstance(given, dict) and "options" in given:
        given = {"system": row} | given
    if not (settings := validated(SystemSettings, given, where)).system:
        return settings
    # Planning writes nothing, and Snakemake does not look for modules in the workspace.
    with patch.object(sys, "dont_write_bytecode", True), patch.object(sys, "path", [*sys.path, str(Path.cwd())]):
        try:
            found = system_class(settings.system, settings.options)
            completed = found._completed(settings.options)
        except InputError as error:
            raise InputError(f"{where}: {error}") from error
    declared = {key: getattr(found, key) for key in _DECLARED_BY_SYSTEMS} | completed
    return validated(SystemSettings, merged(declared, settings.model_dump(exclude_unset=True)), where)


def _first_seed(seeds: Any) -> Any:
    return next(iter(seeds), 0) if isinstance(seeds, list) else seeds or 0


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
