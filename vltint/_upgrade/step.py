"""One part of an upgrade."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from vltint._base.files import write_record
from vltint._base.records import record_of, record_path
from vltint._workflow import kept


class Step(NamedTuple):
    """Finding a step changes nothing. Its action may be killed at any point, and is then found and run again."""

    description: str
    action: Callable[[], object]


def change_record(output: Path, **fields: Any) -> None:
    if record := record_of(output):
        write_record(record_path(output), "provenance", record | fields)
        kept.keep(record_path(output))


def make_stale(output: Path, reason: str) -> None:
    """The reason becomes a param that no job has, which a dry run then names."""
    change_record(output, params=sorted({*record_of(output).get("params", ()), reason}))
