"""Earlier releases' own code, from the repository's history."""

import io
import subprocess
import sys
import tarfile

import pytest
from manual import REPOSITORY

COMMITS = {"0.1": "223bff4", "0.2": "d9b79a7"}


def source_of(version, tmp_path_factory):
    folder = tmp_path_factory.getbasetemp() / f"release-{version}"
    if not folder.exists():
        archive = subprocess.run(["git", "archive", COMMITS[version]], cwd=REPOSITORY, capture_output=True)
        if archive.returncode:
            pytest.skip(f"the repository's history lacks commit {COMMITS[version]}")
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(folder, filter="tar")
    return folder


def run_released(source, workspace, *arguments):
    return workspace.run(sys.executable, "-m", "vltint", *arguments, PYTHONPATH=str(source))
