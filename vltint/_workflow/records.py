"""Where Snakemake's record of an output is stored, so that DVC carries it."""

from pathlib import Path
from typing import Any

from vltint._files import read_record

FOLDER = ".provenance"


def record_path(output: str | Path) -> Path:
    top, study, *below = Path(output).parts
    # DVC does not version the top of a study's results, and takes every file in curves/ for a plot.
    if top == "results" and below[0] not in ("models", "evaluations", "tables"):
        return Path(top, study, "evaluations", FOLDER, *below)
    return Path(output).parent / FOLDER / Path(output).name


def record_of(output: str | Path) -> dict[str, Any]:
    """Empty if there is none."""
    path = record_path(output)
    return read_record(path, "provenance") if path.exists() else {}
