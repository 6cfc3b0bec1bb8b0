"""Classes that settings name as `module:Class`."""

import importlib
import inspect
import traceback
from collections.abc import Mapping
from typing import Any

from vltint._base.errors import InputError, suggest


def load_subclass(
    name: str, base: type, what: str, public_base: str, given: int | None, options: Mapping[str, Any]
) -> Any:
    """Raises InputError unless the class can be made from `given` arguments of ours and the user's `options`.

    With None, the class decides itself how it is made.
    """
    module_name, _, class_name = name.partition(":")
    try:
        module = importlib.import_module(module_name)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and f"{module_name}.".startswith(f"{error.name}."):
            raise InputError(f"{what} cannot be imported: {error}. Put its folder on PYTHONPATH.") from error
        raise InputError(f"{what} cannot be imported: {_place(error)}{type(error).__name__}: {error}") from error
    found: Any = getattr(module, class_name, None)
    if not _is_subclass(found, base):
        others = [key for key, value in vars(module).items() if _is_subclass(value, base) and value is not base]
        hint = f" {suggest(class_name, others)}" if others else ""
        raise InputError(f"{what} is not a subclass of {public_base}.{hint}")
    if missing := sorted(getattr(found, "__abstractmethods__", ())):
        raise InputError(f"{what} lacks the method {', '.join(missing)}.")
    try:
        signature = inspect.signature(found)
        signature.bind_partial(**options) if given is None else signature.bind(*[None] * given, **options)
    except TypeError as error:
        raise InputError(f"{what} does not take the options {dict(options)}: {error}.") from error
    return found


def _is_subclass(value: Any, base: type) -> bool:
    return isinstance(value, type) and issubclass(value, base)


def _place(error: Exception) -> str:
    """The line of the imported module that failed."""
    lines = (frame for frame in traceback.extract_tb(error.__traceback__) if frame.name == "<module>")
    return next((f"{frame.filename}, line {frame.lineno}: " for frame in lines), "")
