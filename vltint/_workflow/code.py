"""A job's code as a param. Snakemake sees a rule's command, and none of the modules that it imports."""

import ast
import sys
from collections.abc import Iterator
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from vltint import _fingerprints
from vltint._errors import InputError

PACKAGE = Path(__file__).parents[1]
# Plumbing that cannot change a result, or whose effect is in the job's other params.
_NOT_FOLLOWED = {"vltint"} | {
    f"vltint.{name}"
    for names in (
        "_cuda _errors _files _fingerprints _layout _progress data.disk data.download reporting.tracking",
        "config.data config.decoders config.load config.study config.definitions config.variant",
        "_workflow.digests _workflow.job _workflow.locations _workflow.torchrun _workflow.training_key",
    )
    for name in names.split()
}


@cache
def code_param(step: str, *loaded: str) -> str:
    """`code(step,loaded)=hash`. `loaded` names what the step imports at run time, as `module` or `module:Class`."""
    trees = sorted((module, _parsed(path)[0]) for module, path in source_files(step, *loaded).items())
    return f"code({','.join([step, *loaded])})={_fingerprints.of_value(trees)}"


def source_files(step: str, *loaded: str) -> dict[str, Path]:
    modules = [f"vltint._workflow.steps.{step}", *(name.partition(":")[0] for name in loaded)]
    found: dict[str, Path] = {}
    waiting = [(module, _root_of(module)) for module in modules]
    while waiting:
        module, root = waiting.pop()
        package = module.partition(".")[0]
        root = PACKAGE.parent if package == "vltint" else root
        if module not in found and module not in _NOT_FOLLOWED and (path := _file_of(module, root)):
            found[module] = path
            # Beside a user's module, other modules are theirs too. Among installed packages they are libraries.
            theirs = package != "vltint" and root.name not in ("site-packages", "dist-packages")
            imported = _imports(_parsed(path)[1], module if path.stem == "__init__" else module.rpartition(".")[0])
            waiting += [(name, root) for name in imported if theirs or name.partition(".")[0] in ("vltint", package)]
    return found


def _root_of(module: str) -> Path:
    for folder in map(Path, [PACKAGE.parent] if module.startswith("vltint.") else [*sys.path, "."]):
        if PathFinder.find_spec(module.partition(".")[0], [str(folder)]) and _file_of(module, folder):
            return folder.absolute()
    raise InputError(f"The module '{module}' was not found. Put it beside params.yaml, or on PYTHONPATH.")


@cache
def _file_of(module: str, root: Path) -> Path | None:
    base = root.joinpath(*module.split("."))
    candidates = (base.with_name(base.name + ".py"), base / "__init__.pyi", base / "__init__.py")
    # Compared by name, since `from package import Class` must not find class.py where case is ignored.
    return next((path for path in candidates if path.is_file() and path in path.parent.iterdir()), None)


@cache
def _parsed(path: Path) -> tuple[str, tuple[ast.Import | ast.ImportFrom, ...]]:
    try:
        tree = ast.parse(path.read_bytes())
    except SyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: {error.msg}.") from error
    imports = tuple(node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom))
    return _fingerprints.of_value(_meaning(tree)), imports


def _meaning(node: Any) -> Any:
    """A syntax tree without docstrings. Unlike ast.dump's, it is the same under every Python."""
    if isinstance(node, list):
        return [_meaning(n) for n in node if not (isinstance(n, ast.Expr) and isinstance(n.value, ast.Constant))]
    if not isinstance(node, ast.AST):
        return ascii(node)
    return [type(node).__name__, {name: _meaning(v) for name, v in ast.iter_fields(node) if v not in (None, [])}]


def _imports(statements: tuple[ast.Import | ast.ImportFrom, ...], package: str) -> Iterator[str]:
    for node in statements:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
            continue
        parent = package.rsplit(".", node.level - 1)[0] if node.level else None
        if base := ".".join(filter(None, [parent, node.module])):
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))
