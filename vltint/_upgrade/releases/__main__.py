"""Writes this release's hashes, and names those that have changed."""

import ast

from vltint._base.files import write_json
from vltint._upgrade.releases import FOLDER, releases
from vltint._version import VERSION
from vltint._workflow.code.definitions import hash_of, resolve
from vltint._workflow.code.modules import module_at
from vltint._workflow.code.param import BUILT_IN, roots
from vltint._workflow.code.sources import PACKAGE
from vltint._workflow.steps import STEPS


def current_hashes() -> dict[str, str]:
    """Of every step, every built-in class, and every public name, which a module of the user's may import."""
    entries = {entry for step in STEPS for entry in roots(step, *BUILT_IN.values())}
    public = ["vltint", *(f"vltint.{path.name.removesuffix('.py')}" for path in PACKAGE.glob("[!_]*"))]
    for module in filter(None, map(module_at, public)):
        for statement in (each for each in module.statements.get("__all__", ()) if isinstance(each, ast.Assign)):
            for name in ast.literal_eval(statement.value):
                entries |= {(each.name, each) for each in resolve([*module.name.split("."), name])[0]}
    return dict(sorted((name, hash_of(root)) for name, root in entries))


if __name__ == "__main__":
    last, hashes = list(releases().values())[-1].get("hashes", {}), current_hashes()
    write_json(
        FOLDER / f"{VERSION}.json", {"changes": releases().get(VERSION, {}).get("changes", []), "hashes": hashes}
    )
    print("Changed:", ", ".join(name for name in hashes if hashes[name] != last.get(name)) or "nothing")
    print(f"If a step now gives other results, list it under 'changes' in {FOLDER / VERSION}.json.")
