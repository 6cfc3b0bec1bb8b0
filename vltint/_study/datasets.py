"""The section `datasets`, in which an entry can name a data set's file: one of ours, or one of the user's."""

from pathlib import Path
from typing import Any

from vltint._base.errors import InputError, suggest
from vltint.config.base import is_off
from vltint.config.merging import merged
from vltint.config.shipped import shipped_files
from vltint.config.yaml_file import read_yaml


def resolve_datasets(given: Any, params: Path) -> Any:
    """A list names files alone. `name: false` takes a data set out, and `name: FILE` is `name: {extends: FILE}`."""
    if isinstance(given, str | list):
        given = {Path(str(file)).stem: file for file in ([given] if isinstance(given, str) else given)}
    if not isinstance(given, dict):
        return given  # for the schema to refuse
    return {name: _resolved(entry, f"{params}: datasets.{name}") for name, entry in given.items() if not is_off(entry)}


def _resolved(entry: Any, where: str) -> Any:
    settings = {"extends": entry} if isinstance(entry, str) else entry
    if not isinstance(settings, dict) or not settings.get("extends"):
        return settings
    base = read_yaml(file := dataset_file(str(settings["extends"]), where))
    if "extends" in base:
        raise InputError(f"{where}: {file} has 'extends', and a data set is one file. Copy in what it needs.")
    return merged(base, settings)


def dataset_file(name: str, where: str = "datasets") -> Path:
    if name in (ours := shipped_files("datasets")):
        return ours[name]
    if not (path := Path(name).expanduser()).is_file():
        raise InputError(f"{where}: '{name}' is neither a built-in data set nor a file. {suggest(name, ours)}")
    return path
