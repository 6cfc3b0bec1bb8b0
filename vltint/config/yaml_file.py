"""Reading a settings file, within limits."""

import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from vltint._base.errors import InputError
from vltint._base.userfiles import read_text

MAX_SETTINGS_BYTES = 1024**2
MAX_NESTING = 32
_MAX_SETTINGS_VALUES = 100_000


def read_yaml(path: Path) -> dict[str, Any]:
    return parse_yaml(path, read_text(path, MAX_SETTINGS_BYTES))


def parse_yaml(path: Path, text: str) -> dict[str, Any]:
    """YAML 1.2, in which 1e-4 is a number, 010 is ten, and `no` is text."""
    try:
        content = YAML(typ="safe", pure=True).load(text)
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
