"""The source text that a run was planned with. Its jobs run that text, whatever is edited in the meantime."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from vltint._base.files import read_record, write_record
from vltint._base.layout import STATE

PACKAGE = Path(__file__).parents[2]
_FROZEN = STATE / "sources.json"
_sources: dict[str, bytes] = {}  # by module


def source_of(module: str, path: Path) -> bytes:
    """The file's text as this run first read it."""
    key = f"{module}{path.suffix}"  # a stub stands beside its package's real file
    if key not in _sources:
        _sources[key] = path.read_bytes()
    return _sources[key]


def freeze() -> None:
    """Stores all that planning has read, for the jobs. Latin-1 carries any bytes through JSON."""
    write_record(_FROZEN, "sources", {"sources": {key: text.decode("latin-1") for key, text in _sources.items()}})


def use_frozen() -> None:
    """Makes this process read and import what `freeze` stored."""
    _sources.update({key: text.encode("latin-1") for key, text in read_record(_FROZEN, "sources")["sources"].items()})
    sys.meta_path.insert(0, _Finder)


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        return compile(_sources[f"{fullname}.py"], self.path, "exec", dont_inherit=True)


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if f"{name}.py" not in _sources or not (spec := PathFinder.find_spec(name, path)) or not spec.origin:
            return None
        # The package's unedited modules keep their cached bytecode, which spares each job compiling them.
        if not name.startswith("vltint.") or Path(spec.origin).read_bytes() != _sources[f"{name}.py"]:
            spec.loader = _Loader(name, spec.origin)
        return spec
