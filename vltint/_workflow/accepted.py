"""Which earlier code counts as today's, for the features and checkpoints that name the code that made them."""

from pathlib import Path

from vltint._base.files import read_record, write_record
from vltint._workflow import kept


class AcceptedCode:
    def __init__(self, study: str) -> None:
        self._path = Path("data", study, "accepted-code.json")
        self.earlier: dict[str, list[str]] = read_record(self._path, "receipt")["code"] if self._path.exists() else {}

    def equal_to(self, code: str) -> set[str]:
        found = [code]
        for name in found:
            found += [earlier for earlier in self.earlier.get(name, ()) if earlier not in found]
        return set(found)

    def add(self, code: str, *earlier: str) -> None:
        if new := set(earlier) - {code}:
            self.earlier[code] = sorted({*self.earlier.get(code, ()), *new})

    def save(self) -> None:
        if self.earlier:
            write_record(self._path, "receipt", {"code": self.earlier})
            kept.keep(self._path)
