"""Laying settings over others."""

from typing import Any


def merged(base: Any, overrides: Any) -> Any:
    """Mappings merge key by key, and an empty section changes nothing. Anything else is replaced."""
    if isinstance(base, dict) and overrides is None:
        return base
    if isinstance(base, dict) and isinstance(overrides, dict):
        return base | {key: merged(base.get(key), value) for key, value in overrides.items()}
    return overrides
