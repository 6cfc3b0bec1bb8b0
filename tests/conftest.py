import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

# The suite runs in parallel, and results must not depend on the caller's tracking server.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ.pop("MLFLOW_TRACKING_URI", None)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "parity").is_dir():
        pytest.skip("the reference data in ../shared is absent")
    return folder


@pytest.fixture(scope="session")
def java():
    if shutil.which("java") is None:
        pytest.skip("METEOR needs Java")
