"""Progress bars: on a terminal only, for work that lasts, and gone when it ends."""

from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

# Parallel jobs share the terminal, so each draws on a line of its own. None draws nothing.
line: int | None = 0


def bar(items: Iterable[Any] | None, label: str, unit: str, **options: Any) -> tqdm:
    disable = True if line is None else None
    return tqdm(items, desc=label, unit=unit, position=line, leave=False, delay=1, disable=disable, **options)
