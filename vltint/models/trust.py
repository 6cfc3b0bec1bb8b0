"""Which modules a saved model may make this process import. Importing a module runs its code."""

import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vltint._base.errors import InputError
from vltint._base.layout import PARAMS, ModelPaths
from vltint.config.names import DECODERS
from vltint.config.yaml_file import read_yaml


def modules_of(settings: Mapping[str, Any], extractors: Mapping[str, Any] | None = None) -> list[str]:
    """Those that a model.json's `settings` and `extractors` name. Its list of `modules` could say anything."""
    names = (*map(settings.get, ("architecture", "encoder", "decoder")), (extractors or {}).get("name"))
    users = (str(name) for name in names if ":" in str(name) and name not in DECODERS.values())
    return sorted({name.partition(":")[0] for name in users})


def require_trust(model: Path, modules: list[str], option: str) -> None:
    """Passes only the modules that the params.yaml in the current folder names. `option` is the way to trust others."""
    named = set(_modules_in(read_yaml(PARAMS))) if modules and PARAMS.is_file() else set()
    for module in (module for module in modules if module not in named):
        copy = (
            f" The model brings a copy to read, in {folder}." if (folder := ModelPaths(model).modules).is_dir() else ""
        )
        raise InputError(
            f"{model} needs the module '{module}', and importing that runs its code.{copy} If you trust it, {option}."
        )


def _modules_in(settings: Any) -> Iterator[str]:
    if isinstance(settings, dict | list):
        for each in settings.values() if isinstance(settings, dict) else settings:
            yield from _modules_in(each)
    elif named := re.fullmatch(r"([\w.]+):\w+", str(settings)):
        yield named[1]


@contextmanager
def importing_from_copy(model: Path) -> Iterator[None]:
    """Within the block, the model's own copy of a module takes the place of any other of that name."""
    folder = ModelPaths(model).modules.absolute()
    tops = {path.name.removesuffix(".py") for path in folder.glob("*") if path.is_dir() or path.suffix == ".py"}

    def take_out() -> dict[str, Any]:
        return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in tops}

    others, wrote_bytecode = take_out(), sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True  # the folder may be one that DVC versions
    try:
        yield
    finally:
        sys.dont_write_bytecode = wrote_bytecode
        sys.path.remove(str(folder))
        take_out()
        sys.modules.update(others)
