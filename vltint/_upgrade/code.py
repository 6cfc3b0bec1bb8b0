"""Whether an earlier release, with the user's modules as they are now, explains the code that made a result."""

import ast
from collections.abc import Iterator
from typing import Any

from vltint._base import fingerprints
from vltint._base.errors import InputError
from vltint._upgrade.releases import releases
from vltint._version import VERSION
from vltint._workflow.accepted import AcceptedCode
from vltint._workflow.code.modules import Module, is_ours, module_at, users_module
from vltint._workflow.code.param import BUILT_IN, code_param, label, named_in
from vltint.features.class_names import IMPORTER_CLASS
from vltint.systems.rows import TRAINED

# Where version 0.2 kept the classes that its params name.
_HOMES_IN_0_2 = {
    "TinTDecoder": "vltint.models.decoders.tint",
    "RNNDecoder": "vltint.models.decoders.rnn",
    "NoMemoryDecoder": "vltint.models.decoders.no_memory",
    "VanillaDecoder": "vltint.models.decoders.vanilla",
    "XLDecoder": "vltint.models.decoders.xl",
    "XLRGDecoder": "vltint.models.decoders.xl",
    "PixelsExtractors": "vltint.features.pixels",
    "PretrainedExtractors": "vltint.features.pretrained",
}


def as_released(step: str, *classes: str) -> str:
    """This release's param. It is not today's if the user has edited the package, whose old results are then stale."""
    return code_param(step, *classes, released=releases()[VERSION]["hashes"])


def is_unchanged_since(version: str, step: str) -> bool:
    versions = list(releases())
    return not any(step in releases()[later].get("changes", ()) for later in versions[versions.index(version) + 1 :])


def earlier_params(step: str, *classes: str) -> Iterator[str]:
    """What each earlier release from 0.2 on computes for the job, if it gives the results that this one gives."""
    for version, release in releases().items():
        if version != VERSION and is_unchanged_since(version, step):
            if "hashes" in release:
                yield code_param(step, *classes, released=release["hashes"])
            elif "modules" in release:
                yield _param_of_0_2(release["modules"], step, classes)


def carried_over(param: str, accepted: AcceptedCode, is_of_0_2: bool) -> tuple[str, bool]:
    """What a recorded param becomes, and whether it is the user's word, not a hash, that explains it."""
    if not (named := named_in(param)):
        return param, False
    step, *classes = (BUILT_IN[name.partition(":")[2]] if is_ours(name) else name for name in named)
    if is_of_0_2:  # whose steps imported these themselves
        classes = [TRAINED, *classes] if step == "predict" else classes or [IMPORTER_CLASS] * (step == "extract")
    try:
        earlier = set(earlier_params(step, *classes))
    except InputError:  # a module of the user's is gone or broken
        earlier = set()
    if any(param in accepted.equal_to(each) for each in earlier):
        return as_released(step, *classes), param not in earlier
    return f"{label(step, *classes)}={param.rpartition('=')[2]}", False  # stale, until `vltint accept` vouches for it


def _param_of_0_2(modules: dict[str, list[str]], step: str, classes: tuple[str, ...]) -> str:
    """A hash of whole modules. `modules` has each one's hash, followed by those that it imported."""
    named = [name for name in classes if name not in (IMPORTER_CLASS, TRAINED)]
    named = [
        f"{_HOMES_IN_0_2[short]}:{short}" if is_ours(name) else name
        for name in named
        for short in [name.partition(":")[2]]
    ]
    hashes: dict[str, str] = {}
    waiting: list[str | Module] = [f"vltint._workflow.steps.{step}"]
    waiting += [
        module if is_ours(module) else users_module(module) for module, _, _ in (n.partition(":") for n in named)
    ]
    while waiting:
        each = waiting.pop()
        if isinstance(each, Module) and each.name not in hashes:
            hashes[each.name] = fingerprints.of_value(_meaning_in_0_2(each.tree))
            waiting += _followed_in_0_2(each)
        elif isinstance(each, str) and each in modules and each not in hashes:
            hashes[each], *imported = modules[each]
            waiting += imported
    return f"code({','.join([step, *named])})={fingerprints.of_value(sorted(hashes.items()))}"


def _followed_in_0_2(module: Module) -> Iterator[str | Module]:
    plain = {alias.name for node in ast.walk(module.tree) if isinstance(node, ast.Import) for alias in node.names}
    taken = {target for name, target in module.imports if target not in plain and name != target}
    for name in {*plain, *taken, *(target.rpartition(".")[0] for target in taken)} - {""}:
        is_library = (
            module.root.name in ("site-packages", "dist-packages") and name.split(".")[0] != module.name.split(".")[0]
        )
        if is_ours(name):
            yield name
        elif not is_library and (found := module_at(name, module.root)):
            yield found


def _meaning_in_0_2(node: Any) -> Any:
    if isinstance(node, list):
        return [_meaning_in_0_2(n) for n in node if not (isinstance(n, ast.Expr) and isinstance(n.value, ast.Constant))]
    if not isinstance(node, ast.AST):
        return ascii(node)
    return [type(node).__name__, {name: _meaning_in_0_2(v) for name, v in ast.iter_fields(node) if v not in (None, [])}]
