"""Reading a settings file, within limits."""

import re
from functools import reduce
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, ScalarNode
from ruamel.yaml.constructor import DuplicateKeyError, SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from vltint._errors import InputError
from vltint._userfiles import read_text

MAX_SETTINGS_BYTES = 1024**2
MAX_NESTING = 32
_MAX_SETTINGS_VALUES = 100_000
_BASE_SIXTY = "!base-sixty"


class _Constructor(SafeConstructor):
    def base_sixty(self, node: ScalarNode) -> int:
        return reduce(lambda total, digits: 60 * total + int(digits), node.value.split(":"), 0)


_Constructor.add_constructor(_BASE_SIXTY, _Constructor.base_sixty)


def _yaml() -> YAML:
    """YAML 1.2, in which 1e-4 is a number and 010 is ten. Settings may also use 1.1's yes, no, on, off and 1:30."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Constructor
    for tag, pattern, starts in (
        ("tag:yaml.org,2002:bool", "yes|Yes|YES|no|No|NO|on|On|ON|off|Off|OFF", "yYnNoO"),
        (_BASE_SIXTY, r"[1-9]\d*(:[0-5]?\d)+", "123456789"),
    ):
        for start in starts:
            yaml.resolver.versioned_resolver.setdefault(start, []).append((tag, re.compile(f"^({pattern})$")))
    return yaml


def read_yaml(path: Path) -> dict[str, Any]:
    text = read_text(path, MAX_SETTINGS_BYTES)
    try:
        content = _yaml().load(text)
    except DuplicateKeyError as error:
        key = re.sub(r'found duplicate key "(.*?)" with.*', r"\1", str(error.problem), flags=re.DOTALL)
        raise InputError(f"{path}, line {error.problem_mark.line + 1}: '{key}' stands twice. Keep one.") from error
    except MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = "Indent with spaces, not tabs." if "\\t" in str(error.problem) else "Correct it there."
        raise InputError(f"{path}{line}: not valid YAML ({error.problem}). {hint}") from error
    except RecursionError as error:
        raise InputError(f"{path} is nested deeper than the limit of {MAX_NESTING} levels.") from error
    except (YAMLError, ValueError, TypeError) as error:
        raise InputError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold lines of the form 'name: value', such as 'study: sample'.")
    _check_extent(path, content)
    return content


def _check_extent(path: Path, content: Any) -> None:
    """Aliases let a small file stand for a vast or endless structure."""
    level, count = [content], 0
    for _ in range(MAX_NESTING):
        below: list[Any] = []
        for value in level:
            below.extend(value.values() if isinstance(value, dict) else value if isinstance(value, list) else ())
            if count + len(below) > _MAX_SETTINGS_VALUES:
                raise InputError(f"{path} expands to more than the limit of {_MAX_SETTINGS_VALUES:,} values.")
        level, count = below, count + len(below)
    if level:
        raise InputError(f"{path} is nested deeper than the limit of {MAX_NESTING} levels.")
