"""The param `code(step,classes)=hash`, in which `+hash` follows for the data files that the user's modules declare."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from vltint._base import fingerprints
from vltint._workflow import digests
from vltint._workflow.code.definitions import Definition, hash_of, reached_from, resolve
from vltint._workflow.code.modules import is_ours
from vltint._workflow.code.remembered import remembered
from vltint._workflow.code.sources import PACKAGE
from vltint._workflow.code.users import data_files, hash_and_uses, users_modules
from vltint._workflow.steps import STEPS
from vltint.config.names import ARCHITECTURES, DECODERS, EXTRA_METRICS
from vltint.features.class_names import IMPORTER_CLASS, PIXELS_CLASS, PRETRAINED_CLASS
from vltint.metrics.registry import METRIC_CLASSES
from vltint.systems.rows import SYSTEM_CLASSES

# The package's classes that a step loads by name. A param leaves out their modules, so that they can move.
_LOADED = (
    *DECODERS.values(),
    *ARCHITECTURES.values(),
    IMPORTER_CLASS,
    PIXELS_CLASS,
    PRETRAINED_CLASS,
    *METRIC_CLASSES.values(),
    *EXTRA_METRICS.values(),
    *SYSTEM_CLASSES,
)
BUILT_IN = {name.partition(":")[2]: name for name in _LOADED}


def code_param(step: str, *classes: str, released: Mapping[str, str] | None = None) -> str:
    """`classes` are those that the step loads by name, as `module:Class`.

    With `released`, a release's hashes by the names that `roots` gives, it is the param that this release computes.
    """
    modules = users_modules(classes)
    ours = [name for name in classes if is_ours(name)]
    entered = remembered(" ".join([step, *ours]), lambda: [_entry(*each) for each in roots(step, *ours)])
    entered = [*entered, *(_entry(each.name, each) for module in modules for each in hash_and_uses(module)[1])]
    code = sorted((name, (released or {}).get(name) or now) for name, _, now in set(map(tuple, entered)))
    code += [(module.name, hash_and_uses(module)[0]) for module in modules]
    data = [(name, digests.of_file(path)) for module in modules for name, path in data_files(module).items()]
    hashes = "+".join(fingerprints.of_value(part) for part in (code, data) if part)
    return f"{label(step, *classes)}={hashes}"


def _entry(name: str, root: Definition) -> tuple[str, str, str]:
    place = f"{root.module.name}:{root.name}"
    return name, place, remembered(place, lambda: hash_of(root))


def label(step: str, *classes: str) -> str:
    short = {name: key for key, name in BUILT_IN.items()}
    return f"code({','.join([step, *(short.get(name, name) for name in classes)])})"


def named_in(param: str) -> list[str] | None:
    """The step and the classes of a code param. None for any other param."""
    named = re.fullmatch(r"code\((.+)\)=[\w+]+", param)
    if not named or named[1].split(",")[0] not in STEPS:  # such as a step that an earlier release had
        return None
    return [BUILT_IN.get(name, name) for name in named[1].split(",")]


def roots(step: str, *classes: str) -> set[tuple[str, Definition]]:
    """Where the job enters the package: its step, and those of the classes that are built in."""
    (run,), _ = resolve(["vltint", "_workflow", "steps", STEPS[step].module, step])
    entered = [each for name in classes if is_ours(name) for each in resolve(re.split("[.:]", name))[0]]
    return {(f"step {step}", run), *((each.name, each) for each in entered)}


def source_files(step: str, *classes: str) -> set[Path]:
    """All the files that the param is computed from."""
    modules = users_modules(classes)
    ours = [name for name in classes if is_ours(name)]
    reached = remembered(" ".join(["files", step, *ours]), lambda: _files(root for _, root in roots(step, *ours)))
    used = _files(each for module in modules for each in hash_and_uses(module)[1])
    own = {path for each in modules for path in (each.path, *data_files(each).values())}
    return {PACKAGE / name for name in (*reached, *used)} | own


def _files(entered: Iterable[Definition]) -> list[str]:
    return sorted({str(each.module.path.relative_to(PACKAGE)) for root in entered for each in reached_from(root)})
