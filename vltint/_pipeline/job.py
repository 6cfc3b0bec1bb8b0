"""What a job is, and what it reads."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vltint._config.study import Study


@dataclass(frozen=True)
class Input:
    """A file, a folder's files with these `suffixes`, or one `entry` of a JSON file."""

    path: Path
    suffixes: tuple[str, ...] = ()
    entry: tuple[str, ...] = ()
    # Outside DVC, so it may be absent from a clone. The receipt's fingerprint then stands in.
    external: bool = False


@dataclass(frozen=True)
class Job:
    rule: str  # also names its module in `steps`
    arguments: Mapping[str, Any]  # the rule's wildcards, in order
    receipt: Path
    outputs: tuple[Path, ...]
    settings: Any = None
    inputs: Mapping[str, Input] = field(default_factory=dict)
    needs: tuple["Job", ...] = field(default=(), repr=False)
    modules: tuple[str, ...] = ()  # code that the step loads by name
    # Makes raw files, which users may edit or delete. It runs only when a job that must run reads them.
    is_source: bool = False
    is_mirror: bool = False  # others write to its output too, so only its presence is checked

    @property
    def name(self) -> str:
        return "/".join([self.rule, *map(str, self.arguments.values())])


@dataclass(frozen=True)
class Task:
    """What a step is told when its job runs."""

    study: Study
    settings_file: Path
    key: str  # of the job's settings and inputs
    code: str
    accepted_code: frozenset[str]  # this code, and earlier code whose results still count
    forced: bool
    scratch: Path  # survives a crash, and is deleted once the result has its receipt


class Postponed(Exception):
    """The step warned and did not finish. The workflow goes on, and the next run tries again."""
