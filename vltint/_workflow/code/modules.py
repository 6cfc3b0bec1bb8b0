"""Finding and parsing modules without importing them, since planning must not load torch."""

import ast
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.machinery import PathFinder
from pathlib import Path

from vltint._base.errors import InputError
from vltint._workflow.code.sources import PACKAGE, source_of

ON_IMPORT = ""  # stands for the name of the statements that define none


@dataclass(frozen=True)
class Module:
    name: str
    path: Path
    root: Path  # the folder that it is imported from

    @property
    def source(self) -> bytes:
        return source_of(self.name, self.path)

    @cached_property
    def tree(self) -> ast.Module:
        try:
            return ast.parse(self.source)
        except SyntaxError as error:
            raise InputError(f"{self.path}, line {error.lineno}: {error.msg}.") from error

    @cached_property
    def statements(self) -> dict[str, list[ast.stmt]]:
        """Those at the top level, by the name that they define."""
        found = defaultdict(list)
        for statement in self.tree.body:
            for name in _defined_by(statement) or [ON_IMPORT]:
                found[name].append(statement)
        return dict(found)

    @cached_property
    def imports(self) -> list[tuple[str, str]]:
        """Each name that an import binds anywhere in the file, with the dotted path that it stands for."""
        return [pair for node in ast.walk(self.tree) for pair in self._bound_by(node)]

    def _bound_by(self, node: ast.AST) -> Iterator[tuple[str, str]]:
        if isinstance(node, ast.Import):
            yield from ((alias.asname or alias.name, alias.name) for alias in node.names)
            yield from ((alias.name.partition(".")[0],) * 2 for alias in node.names if not alias.asname)
        elif isinstance(node, ast.ImportFrom):
            package = self.name if self.path.stem == "__init__" else self.name.rpartition(".")[0]
            base = [package.rsplit(".", node.level - 1)[0] if node.level else "", node.module]
            yield from (
                (alias.asname or alias.name, ".".join(filter(None, [*base, alias.name]))) for alias in node.names
            )


def _defined_by(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.AnnAssign(target=ast.Name(id=name)):
            return [name]
        case ast.Assign(targets=[ast.Name(id=name)]):
            return [name]
        case ast.Assign(targets=[ast.Tuple(elts=targets)]):
            return [target.id if isinstance(target, ast.Name) else ON_IMPORT for target in targets]
    return []


def is_ours(dotted: str) -> bool:
    return dotted.partition(".")[0] == "vltint"


@cache
def module_at(name: str, root: Path = PACKAGE.parent) -> Module | None:
    base = root.joinpath(*name.split("."))
    stub = [base / "__init__.pyi"] if is_ours(name) else []  # which lists what the package imports on first use
    for path in (base.with_name(base.name + ".py"), *stub, base / "__init__.py"):
        # Compared by name, since `from package import Class` must not find class.py where case is ignored.
        if path.is_file() and path in path.parent.iterdir():
            return Module(name, path, root)
    return None


def users_module(name: str) -> Module:
    """Raises InputError if it is neither in the workspace nor on the path."""
    for folder in (Path(each).absolute() for each in [*sys.path, "."]):
        if PathFinder.find_spec(name.partition(".")[0], [str(folder)]) and (module := module_at(name, folder)):
            return module
    raise InputError(f"The module '{name}' was not found. Put it beside params.yaml, or on PYTHONPATH.")
