"""What was worked out from the package's code, kept between runs while no byte of that code changes."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

from vltint._base import fingerprints
from vltint._base.files import read_cache, write_json
from vltint._base.layout import PLANNING
from vltint._workflow.code.sources import PACKAGE, source_of

_Answer = TypeVar("_Answer")
_PATH = PLANNING / "code.json"


def remembered(question: str, work_out: Callable[[], _Answer]) -> _Answer:
    """The answer must survive JSON. It is stored only in a workspace that has been planned."""
    answers = _answers()
    if question not in answers:
        answers[question] = work_out()
        if PLANNING.is_dir():
            with suppress(OSError):  # a full disk is reported by the work itself
                write_json(_PATH, {_package_hash(): answers})
    return answers[question]


@cache
def _answers() -> dict[str, Any]:
    return read_cache(_PATH).get(_package_hash(), {})


@cache
def _package_hash() -> str:
    """It reads every module, which also fixes the text that this run's jobs will import."""
    sources = [sys.version]
    for path in sorted(path for path in PACKAGE.rglob("*.py*") if path.suffix in (".py", ".pyi") and path.is_file()):
        module = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
        sources += [module, source_of(module, path).decode("latin-1")]
    return fingerprints.of_value(sources)
