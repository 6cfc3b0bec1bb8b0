"""The settings that come with the package, in workflow/: its studies, data sets, variants and tables."""

from functools import cache
from pathlib import Path
from typing import Any

from vltint._base.errors import InputError, suggest
from vltint.config.merging import merged
from vltint.config.yaml_file import read_yaml

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the workflow inside the package. In a checkout it lies beside it.
SHIPPED = _PACKAGE / "_shipped" if (_PACKAGE / "_shipped").is_dir() else _PACKAGE.parent
CITATIONS = SHIPPED / "workflow/citations.bib"


def workflow_rules() -> str:
    """Returns the file for a Snakefile to load as a `module`. It defines every rule, and the targets."""
    return str(SHIPPED / "workflow/study.smk")


@cache
def shipped(name: str) -> dict[str, Any]:
    """What workflow/<name>.yaml holds."""
    return read_yaml(SHIPPED / f"workflow/{name}.yaml")


def shipped_files(folder: str) -> dict[str, Path]:
    return {file.stem: file for file in sorted((SHIPPED / "workflow" / folder).glob("*.yaml"))}


def published_scores() -> list[dict[str, Any]]:
    """What the shipped data sets list under `published`."""
    return [each for name in shipped_files("datasets") for each in shipped(f"datasets/{name}").get("published", ())]


def built_in_tables() -> dict[str, Any]:
    """The sections `names` and `tables`."""
    declared = shipped("tables")
    return declared | {"names": {row: {"name": name} for row, name in declared["names"].items()}}  # so `cite` merges


def study_settings(study: str, params: Path) -> dict[str, Any]:
    """The settings of a shipped study. `params` is the file that names it."""
    if study not in (studies := shipped_files("studies")):
        problem = f"unknown study '{study}'" if study else "no 'study' is named"
        raise InputError(f"{params}: {problem}. {suggest(study, studies)}")
    settings = read_yaml(studies[study])
    base = settings.pop("extends", None)
    return merged(study_settings(base, params), settings) if base else settings
