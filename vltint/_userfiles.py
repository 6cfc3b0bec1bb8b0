"""Reading text, JSON and YAML as people and their editors save them."""

import codecs
import json
import logging
import re
from pathlib import Path
from typing import Any

import yaml

from vltint._errors import InputError

logger = logging.getLogger(__name__)

MAX_FILE_BYTES = 512 * 1024**2
MAX_SETTINGS_BYTES = 1024**2
MAX_NESTING = 32
_MAX_SETTINGS_VALUES = 100_000
_BYTE_ORDER_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]


def read_text(path: Path, max_bytes: int = MAX_FILE_BYTES) -> str:
    """The file's text, with newlines as \\n and no byte-order mark."""
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > max_bytes
            content = b"" if too_large else file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    if too_large or len(content) > max_bytes:
        raise InputError(f"{path} is larger than the limit of {max_bytes // 1024**2} MiB. Is it the right file?")
    text = _decode(path, content).lstrip("\ufeff").rstrip("\x1a")
    if "\0" in text:
        raise InputError(f"{path} is not a text file. Save it as UTF-8 text.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _decode(path: Path, content: bytes) -> str:
    if content.startswith((b"PK\x03\x04", b"\x1f\x8b")):
        raise InputError(f"{path} is an archive or a workbook. Unpack it, or save the sheet as CSV.")
    encoding = next((name for mark, name in _BYTE_ORDER_MARKS if content.startswith(mark)), None)
    if encoding is None and content[:4].count(0) == 2:
        encoding = "utf-16-be" if content[0] == 0 else "utf-16-le"
    try:
        return content.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        # Valid multi-byte characters before the fault mean damaged UTF-8, not another encoding.
        if encoding is None and content[: error.start].isascii() and not re.search(rb"[\x81\x8d\x8f\x90\x9d]", content):
            logger.warning("%s is not UTF-8, so it was read as Windows-1252. If that is wrong, save it as UTF-8.", path)
            return content.decode("cp1252")
        raise InputError(f"{path}: byte {error.start} is not valid text. Save the file as UTF-8.") from error


def parse_json(path: Path, text: str) -> Any:
    def without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if found.setdefault(key, value) is not value and found[key] != value:
                raise InputError(f"{path}: the key '{key}' stands twice, with different values. Keep one.")
        return found

    if not text.strip():
        raise InputError(f"{path} is empty.")
    try:
        return json.loads(text, object_pairs_hook=without_duplicates, strict=False)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg}). Correct it there."
        ) from error
    except RecursionError as error:
        raise InputError(f"{path} is nested far too deeply. Is it the right file?") from error
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}") from error


def read_json(path: Path) -> Any:
    return parse_json(path, read_text(path))


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, where PyYAML would keep the last, and reads numbers as YAML 1.2 does."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"'{key.value}' stands twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)

    def construct_decimal(self, node: yaml.ScalarNode) -> int:
        return int(node.value) if node.value.isdigit() else self.construct_yaml_int(node)  # 010 is ten


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_decimal)
_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"^[-+]?[\d.]+[eE][-+]?\d+$"), "-+.0123456789")


def read_yaml(path: Path) -> dict[str, Any]:
    text = read_text(path, MAX_SETTINGS_BYTES)
    try:
        content = yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = "Indent with spaces, not tabs." if "\\t" in str(error.problem) else "Correct it there."
        raise InputError(f"{path}{line}: not valid YAML ({error.problem}). {hint}") from error
    except RecursionError as error:
        raise InputError(f"{path} is nested deeper than the limit of {MAX_NESTING} levels.") from error
    except (yaml.YAMLError, ValueError) as error:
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
