"""The release that a study's results are of. Each folder that DVC versions has a stamp, since each travels alone."""

from pathlib import Path

from vltint._base.errors import InputError
from vltint._base.files import read_record, write_record
from vltint._base.layout import ResultPaths
from vltint._version import VERSION
from vltint._workflow import kept

STAMP = ".version.json"


def numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def folders_of(study: str) -> list[Path]:
    return [Path("data", study), ResultPaths(study).models, ResultPaths(study).evaluations]


def has_no_stamp(folder: Path) -> bool:
    """Whether it holds results of version 0.1 or 0.2, which wrote none."""
    return not (folder / STAMP).exists() and any(folder.glob("[!.]*"))


def is_outdated(folder: Path) -> bool:
    """Raises InputError if its results are of a later release."""
    if not (folder / STAMP).exists():
        return has_no_stamp(folder)
    if numbers(version := read_record(folder / STAMP, "stamp")["version"]) > numbers(VERSION):
        raise InputError(f"{folder} is of vltint {version}, and this is {VERSION}. Upgrade vltint.")
    return version != VERSION


def stamp(study: str) -> None:
    for folder in (folder for folder in folders_of(study) if is_outdated(folder) or not (folder / STAMP).exists()):
        write_record(folder / STAMP, "stamp", {"version": VERSION})
        kept.keep(folder / STAMP)
