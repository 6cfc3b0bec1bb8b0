import json
import logging
import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import settings
from small_study import start_small
from workspaces import Workspace, built_once

# The suite runs in parallel, and results must not depend on the caller's tracking server.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ.pop("MLFLOW_TRACKING_URI", None)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each job would compile the package anew

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests elsewhere that run the workflow carry the mark themselves."""
    for item in items:
        if item.path.parent.name in ("workflow", "upgrade") or {"built", "small"} & set(item.fixturenames):
            item.add_marker("workflow")


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "parity").is_dir():
        pytest.skip("the reference data in ../shared is absent")
    return folder


@pytest.fixture(scope="session")
def java():
    if shutil.which("java") is None:
        pytest.skip("the scorers that ours are checked against need Java")


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs the command line in this process. Returns its exit status, standard output and standard error."""
    from vltint.cli.main import main

    def run(*arguments):
        logger = logging.getLogger("vltint")
        with monkeypatch.context() as patch:
            patch.setattr(logger, "handlers", [])
            patch.setattr(logger, "propagate", True)
            patch.setattr(sys, "path", list(sys.path))
            try:
                main([str(argument) for argument in arguments])
                status = 0
            except SystemExit as stop:
                status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def write(tmp_path):
    """Writes text, bytes or JSON to a new file."""

    def write_file(name, content):
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture
def without_java(monkeypatch):
    monkeypatch.setenv("PATH", "")


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """A checkout in which the cut-down study has been built, once for all workers. Tests must not change it."""

    def build(checkout):
        checkout.copy_source()
        return checkout.snakemake()

    return built_once(tmp_path_factory, "built", build)


@pytest.fixture
def checkout(built, tmp_path):
    """A copy of the built checkout, to change."""
    return Workspace(shutil.copytree(built.root, tmp_path / "checkout", symlinks=True))


@pytest.fixture
def small(tmp_path_factory, tmp_path):
    """A copy of the smallest study, built by plain `snakemake`, with its files committed to git."""

    def build(workspace):
        start_small(workspace)
        workspace.commit()
        return workspace.snakemake()

    return Workspace(built_once(tmp_path_factory, "small", build).copy_to(tmp_path / "small"))
