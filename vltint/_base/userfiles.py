"""Reading text and JSON as people and their editors save them."""

import json
import logging
import math
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from vltint._base.errors import InputError

logger = logging.getLogger(__name__)

MAX_FILE_BYTES = 512 * 1024**2
TIMED_SUFFIXES = (".srt", ".vtt")
# Given every encoding to choose from, charset_normalizer misreads short files.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_UNMARKED_UTF_16 = ["utf_16_le", "utf_16_be"]  # nearly any bytes pass for these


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
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _decode(path: Path, content: bytes) -> str:
    if content.startswith((b"PK\x03\x04", b"\x1f\x8b")):
        raise InputError(f"{path} is an archive or a workbook. Unpack it, or save the sheet as .xlsx or CSV.")
    allowed = _ENCODINGS + (_UNMARKED_UTF_16 if 0 in content[:2] else [])
    readings = from_bytes(content, cp_isolation=allowed, threshold=math.inf, preemptive_behaviour=False)
    # Bytes that are valid UTF-8 are that, however odd the text looks.
    texts = [each for each in readings if "\0" not in str(each)]
    reading = min(texts, key=lambda each: "utf_8" not in each.could_be_from_charset, default=None)
    if reading is None:
        raise InputError(f"{path} is not a text file. Save it as UTF-8 text.")
    if not any(name.startswith("utf") for name in reading.could_be_from_charset):
        logger.warning("%s is not UTF-8, so it was read as Windows-1252. If that is wrong, save it as UTF-8.", path)
    return str(reading)


def parse_json(path: Path, text: str, first_line: int = 1) -> Any:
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
            f"{path}, line {first_line - 1 + error.lineno}, column {error.colno}: not valid JSON ({error.msg}). "
            "Correct it there."
        ) from error
    except RecursionError as error:
        raise InputError(f"{path} is nested far too deeply. Is it the right file?") from error
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}") from error


def read_json(path: Path) -> Any:
    return parse_json(path, read_text(path))
