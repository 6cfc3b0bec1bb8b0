"""The package's functions, classes and constants, and which of them each one uses.

A definition's hash leaves out the module that holds it, so moving code makes no result stale.
"""

from dataclasses import dataclass
from functools import cache

from vltint._base import fingerprints
from vltint._workflow.code.modules import ON_IMPORT, Module, is_ours, module_at
from vltint._workflow.code.syntax import meaning

# Plumbing that cannot change a result, or whose effect is in the job's other params.
_NOT_FOLLOWED = {
    f"vltint.{name}"
    for names in (
        "_base.allocator _base.cuda _base.errors _base.files _base.fingerprints _base.gpus _base.install",
        "_base.layout _base.plugins _base.progress models.trust",
        "data.download features.networks.hub reporting.tracking",
        "config.data config.names config.shipped config.study config.variant _study.study systems.rows",
        "_workflow.identities _workflow.code.users _workflow.digests _workflow.job _workflow.kept _workflow.locations",
        "_workflow.torchrun _workflow.dependencies",
    )
    for name in names.split()
}


@dataclass(frozen=True)
class Definition:
    module: Module
    name: str


def resolve(dotted: list[str]) -> tuple[list[Definition], list[str]]:
    """What a path into the package leads to, and the path from that definition's name on."""
    module = module_at(dotted[0])
    assert module is not None
    for place, name in enumerate(dotted[1:], start=1):
        if name in module.statements:
            return [Definition(module, name)], dotted[place:]
        if below := module_at(f"{module.name}.{name}"):
            module = below
        elif is_ours(target := dict(module.imports).get(name, "")):
            return resolve([*target.split("."), *dotted[place + 1 :]])
        elif name != "*":
            return [], dotted[place:]
    passed_on = [target for name, target in module.imports if is_ours(target) and not module_at(target)]
    defined = [Definition(module, name) for name in module.statements]
    return defined + [each for target in passed_on for each in resolve(target.split("."))[0]], dotted[-1:]


@cache
def _read(definition: Definition) -> tuple[str, list[Definition]]:
    """The hash of its own text, and the definitions that it names, in order."""
    module, used = definition.module, list[Definition]()
    imports = dict(module.imports)

    def spell(names: list[str]) -> list[str]:
        home = f"{module.name}.{names[0]}" if names[0] in module.statements else imports.get(names[0])
        if home is None:
            return names
        if not is_ours(home):
            return [*home.split("."), *names[1:]]
        found, spelling = resolve([*home.split("."), *names[1:]])
        used.extend(each for each in found if each.module.name not in _NOT_FOLLOWED)
        return spelling

    text = meaning(module.statements.get(definition.name, []), spell)
    return fingerprints.of_value(text) if text else "", used


@cache
def reached_from(root: Definition) -> frozenset[Definition]:
    """All that it may run, with the statements that their modules run when they are imported."""
    found, waiting = set(), [root]
    while waiting:
        if (definition := waiting.pop()) not in found and definition.module.name not in _NOT_FOLLOWED:
            found.add(definition)
            waiting += [*_read(definition)[1], Definition(definition.module, ON_IMPORT)]
    return frozenset(found)


@cache
def hash_of(root: Definition) -> str:
    """Each text counts with the texts that it names, since two definitions may have one name."""
    texts = {(text, *(_read(each)[0] for each in used)) for text, used in map(_read, reached_from(root)) if text}
    return fingerprints.of_value(sorted(texts))
