"""Classes that settings name as `module:Class`."""

import importlib
from typing import Any

from vltint._errors import InputError


def load_subclass(name: str, base: type, what: str, public_base: str) -> Any:
    module_name, _, class_name = name.partition(":")
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        raise InputError(f"{what} cannot be imported: {error}. Put its folder on PYTHONPATH.") from error
    found = getattr(module, class_name, None)
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputError(f"{what} is not a subclass of {public_base}.")
    return found
