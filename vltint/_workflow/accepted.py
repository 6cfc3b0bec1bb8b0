"""Code that the user declared equal to earlier code, with `vltint accept`."""

import re
from pathlib import Path

from vltint._errors import InputError
from vltint._files import read_record, write_record
from vltint._workflow.code import code_param
from vltint._workflow.records import FOLDER


class AcceptedCode:
    def __init__(self, study: str) -> None:
        self.study, self._path = study, Path("data", study, "accepted-code.json")
        self.earlier: dict[str, list[str]] = read_record(self._path, "receipt")["code"] if self._path.exists() else {}

    def equal_to(self, code: str) -> set[str]:
        found = [code]
        for name in found:
            found += [earlier for earlier in self.earlier.get(name, ()) if earlier not in found]
        return set(found)

    def add(self, code: str, *earlier: str) -> None:
        self.earlier[code] = sorted({*self.earlier.get(code, ()), *earlier})

    def save(self) -> None:
        if self.earlier:
            write_record(self._path, "receipt", {"code": self.earlier})

    def accept_all(self) -> int:
        """Returns how many jobs had run with other code than today's."""
        outdated = {}
        for top in (Path("raw"), Path("data", self.study), Path("results", self.study)):
            for record in (read_record(p, "provenance") for p in top.glob(f"**/{FOLDER}/**/*") if p.is_file()):
                for param in record["params"]:
                    if (today := _today(param)) and param not in self.equal_to(today):
                        outdated[record["log"][0], param] = today
        for (_, param), today in outdated.items():
            self.add(today, param)
        return len({job for job, _ in outdated})


def _today(param: str) -> str | None:
    named = re.fullmatch(r"code\((.+)\)=\w+", param)
    try:
        return named and code_param(*named[1].split(","))
    except InputError:  # the decoder of a variant that has left the study, whose results stay as they are
        return None
