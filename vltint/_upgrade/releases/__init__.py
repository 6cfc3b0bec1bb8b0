"""Each release's code hashes, in a file named after it. `python -m vltint._upgrade.releases` writes this one's.

From 0.3.0 on, a file has the `hashes` of all the places where a job can enter the package. Under `changes` it lists
the steps whose results differ from the previous release's. Every other step's results are carried over.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any

from vltint._upgrade.stamps import numbers

FOLDER = Path(__file__).parent


@cache
def releases() -> dict[str, dict[str, Any]]:
    """By version, oldest first."""
    files = sorted(FOLDER.glob("*.json"), key=lambda file: numbers(file.stem))
    return {file.stem: json.loads(file.read_bytes()) for file in files}
