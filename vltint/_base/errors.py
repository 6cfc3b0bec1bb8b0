"""The two kinds of failure that get a short message in place of a traceback."""

import difflib
from collections.abc import Iterable, Sequence
from pathlib import Path


class InputError(Exception):
    """A file, setting or argument is wrong. The message names it and the remedy."""


class UnusableVideo(InputError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path} cannot be used: {reason}.")
        self.reason = reason


class JobError(Exception):
    """The input was fine, yet the work failed: a scorer died, or the loss diverged."""


def suggest(wrong: str, valid: Iterable[str]) -> str:
    """A sentence that names the valid choice nearest to a mistyped one."""
    choices = sorted(valid)
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(wrong.lower(), by_lower_case, n=1, cutoff=0.5)
    return f"Did you mean '{by_lower_case[nearest[0]]}'?" if nearest else f"Choose from: {', '.join(choices)}."


def listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def a_few(names: Sequence[str], shown: int = 3) -> str:
    rest = f" and {len(names) - shown} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + rest
