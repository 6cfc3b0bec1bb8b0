"""The user's modules. Each counts whole, since it may do anything when it is imported."""

import ast
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from vltint._base import fingerprints
from vltint._base.errors import InputError
from vltint._workflow.code.definitions import Definition, resolve
from vltint._workflow.code.modules import Module, is_ours, module_at, users_module
from vltint._workflow.code.syntax import meaning
from vltint.data.folders import list_files

_DECLARATION = "DATA_FILES"


def users_modules(classes: Iterable[str]) -> list[Module]:
    """The user's modules among these `module:Class`, with their packages and the user's others that they import."""
    found: dict[str, Module] = {}
    waiting = [users_module(name.partition(":")[0]) for name in classes if not is_ours(name.partition(":")[0])]
    while waiting:
        if (module := waiting.pop()).name in found:
            continue
        found[module.name] = module
        for target in (module.name, *(target for _, target in module.imports)):
            steps = target.split(".")
            # Beside a user's module, other modules are theirs too. Among installed packages they are libraries.
            if not is_ours(target) and (not is_installed(module) or steps[0] == module.name.partition(".")[0]):
                names = (".".join(steps[: count + 1]) for count in range(len(steps)))
                waiting += filter(None, (module_at(name, module.root) for name in names))
    return [found[name] for name in sorted(found)]


def is_installed(module: Module) -> bool:
    return module.root.name in ("site-packages", "dist-packages")


@cache
def hash_and_uses(module: Module) -> tuple[str, set[Definition]]:
    """The module's hash, and the definitions of the package that it uses."""
    imports, used = {name: target for name, target in module.imports if is_ours(target)}, set()

    def spell(names: list[str]) -> list[str]:
        if names[0] in imports:
            used.update(resolve([*imports[names[0]].split("."), *names[1:]])[0])
        return names

    for _, target in module.imports:  # another module of the user's may take a name from this one
        if is_ours(target) and not module_at(target):
            used.update(resolve(target.split("."))[0])
    return fingerprints.of_value([module.imports, meaning(module.tree, spell)]), used


def data_files(module: Module) -> dict[str, Path]:
    """The files that the module declares, by their paths from its folder. A folder stands for all that it holds."""
    files: dict[str, Path] = {}
    for name in _declared(module):
        path = module.path.parent / Path(name).expanduser()
        if not path.exists():
            raise InputError(f"{module.path} lists '{name}' in {_DECLARATION}, and there is nothing at {path}.")
        files |= {f"{name}/{each}": path / each for each in list_files(path, ("",))} if path.is_dir() else {name: path}
    return files


def data_folders(module: Module) -> list[Path]:
    return [path for name in _declared(module) if (path := module.path.parent / Path(name).expanduser()).is_dir()]


def _declared(module: Module) -> list[str]:
    match module.statements.get(_DECLARATION):
        case None:
            return []
        case [ast.Assign(value=value) | ast.AnnAssign(value=value)] if isinstance(value, ast.List | ast.Tuple):
            names = [
                each.value for each in value.elts if isinstance(each, ast.Constant) and isinstance(each.value, str)
            ]
            if len(names) == len(value.elts):
                return names
    raise InputError(
        f"{module.path}: {_DECLARATION} is read without running the module, so write it once, as a list of plain "
        f'strings: {_DECLARATION} = ["words.txt"]'
    )
