"""Where Snakemake's record of an output is stored, so that DVC carries it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vltint._base.files import read_record

FOLDER = ".provenance"
# What a record's `vouched` may hold: who or what kept a result that no hash explains.
BY_ACCEPT, BY_TOUCH, BY_FILE_TIMES = "vltint accept", "snakemake --touch", "file times"


def record_path(output: str | Path) -> Path:
    parts = Path(output).parts
    # DVC does not version the top of a study's results, and takes every file in curves/ for a plot.
    if parts[0] == "results" and len(parts) > 2 and parts[2] not in ("models", "evaluations", "tables"):
        return Path(*parts[:2], "evaluations", FOLDER, *parts[2:])
    return Path(output).parent / FOLDER / Path(output).name


def record_of(output: str | Path) -> dict[str, Any]:
    """Empty if there is none."""
    path = record_path(output)
    return read_record(path, "provenance") if path.exists() else {}


def records_in(*folders: Path) -> Iterator[Path]:
    for folder in folders:
        yield from (path for path in sorted(folder.glob(f"**/{FOLDER}/**/[!.]*")) if path.is_file())
        yield from (path for path in sorted(folder.glob(f"**/{FOLDER}/.*.json")))
