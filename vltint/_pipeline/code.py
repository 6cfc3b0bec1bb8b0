"""Which source files a job's result depends on: its step, and all that the step imports."""

import ast
import sys
from collections.abc import Iterator
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path

from vltint import _fingerprints
from vltint._errors import InputError
from vltint._pipeline.job import Job

_PACKAGE_PARENT = Path(__file__).parents[2]
# Plumbing that cannot change a result, or whose effect is in the job's settings.
_NOT_FOLLOWED = {
    "vltint",
    "vltint._config.load",
    "vltint._config.study",
    "vltint._download",
    "vltint._errors",
    "vltint._files",
    "vltint._fingerprints",
    "vltint._layout",
    "vltint._pipeline.job",
    "vltint._pipeline.messages",
    "vltint._pipeline.stat_cache",
    "vltint._tracking",
}


def fingerprint(job: Job) -> str:
    return _fingerprint((f"vltint._pipeline.steps.{job.rule}", *job.modules))


@cache
def _fingerprint(modules: tuple[str, ...]) -> str:
    # Line endings are left out, so that a checkout with CRLF agrees with one without.
    files = sorted(source_files(modules).items())
    return _fingerprints.of_value([(name, path.read_text("utf-8", "replace")) for name, path in files])


def source_files(modules: tuple[str, ...]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    waiting = [(module, _root_of(module)) for module in modules]
    while waiting:
        module, root = waiting.pop()
        root = _PACKAGE_PARENT if module.partition(".")[0] == "vltint" else root
        if module not in found and module not in _NOT_FOLLOWED and (path := _file_of(module, root)):
            found[module] = path
            # Beside a user's module, other modules are theirs too. Among installed packages they are libraries.
            any_package = root != _PACKAGE_PARENT or not module.startswith("vltint.")
            any_package &= root.name not in ("site-packages", "dist-packages")
            packages = ("vltint", module.partition(".")[0])
            waiting += [
                (name, root) for name in _imports(module, path) if any_package or name.split(".")[0] in packages
            ]
    return found


def _root_of(module: str) -> Path:
    package = module.partition(".")[0]
    if package == "vltint":
        return _PACKAGE_PARENT
    for folder in [*sys.path, "."]:
        if PathFinder.find_spec(package, [folder]) and _file_of(module, Path(folder)):
            return Path(folder).absolute()
    raise InputError(f"The decoder's module '{module}' was not found. Put it beside params.yaml, or on PYTHONPATH.")


def _file_of(module: str, root: Path) -> Path | None:
    base = root.joinpath(*module.split("."))
    # Compared by name, since `from package import Class` must not find class.py where case is ignored.
    candidates = (base.with_name(base.name + ".py"), base / "__init__.py")
    return next((path for path in candidates if path.is_file() and path in path.parent.iterdir()), None)


@cache
def _imports(module: str, path: Path) -> tuple[str, ...]:
    try:
        return tuple(
            _imported_names(
                ast.parse(path.read_bytes()), module if path.stem == "__init__" else module.rpartition(".")[0]
            )
        )
    except SyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: {error.msg}.") from error


def _imported_names(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parent = package.rsplit(".", node.level - 1)[0] if node.level else ""
            if base := ".".join(filter(None, [parent, node.module])):
                yield base
                yield from (f"{base}.{alias.name}" for alias in node.names)
