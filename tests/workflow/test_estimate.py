"""`vltint estimate`. Its times depend on the machine's load, so only what follows from them is asserted."""

import re

import numpy as np
import pytest
from workspaces import CUT_DOWN, Workspace

from vltint._workflow.estimate import machine, stages
from vltint.config.merging import merged
from vltint.config.resources import JobResources


def rows_of(output):
    found = re.findall(r"^(\S.*?) +(untimed|\d+\.\d\d) +(\d+\.\d\d)$", output, re.MULTILINE)
    return {name: (hours, float(size)) for name, hours, size in found}


def test_a_new_study_is_estimated_without_extracting_or_training(tmp_path):
    workspace = Workspace(tmp_path)
    long = {"training": {"epochs": 100_000}, "decoding": {"beam": 2}, "seeds": [0, 1], "variants": ["vltint", "blind"]}
    workspace.write_params(merged(CUT_DOWN, long))
    rows = rows_of(workspace.run("vltint", "estimate").output)
    names = ["sample: features", "sample: 4 trainings", "sample: captions and scores", "tables and report", "total"]
    assert list(rows) == names
    hours = [float(each) for each, _ in rows.values()]
    assert hours[1] > 10 * hours[0] and hours[-1] == pytest.approx(sum(hours[:-1]), abs=0.03)
    assert not [
        *tmp_path.glob("data/*/*/features"),
        *tmp_path.glob("results/*/models/*/*"),
        *tmp_path.glob(".vltint/tmp*"),
    ]


def test_built_features_are_read_and_left_as_they_are(checkout):
    before = checkout.files("data", "results")
    output = checkout.run("vltint", "estimate").output
    assert "The features are built already" in output and next(iter(rows_of(output))) == "sample: 2 trainings"
    assert checkout.files("data", "results") == before


def test_the_users_features_must_be_imported_first(tmp_path, write):
    video = {"duration": 4, "timestamps": [[0, 2]], "sentences": ["a man runs"]}
    (tmp_path / "rgb").mkdir()
    for split in ("train", "val"):
        write(f"{split}.json", {split: video})
        np.save(tmp_path / "rgb" / f"{split}.npy", np.ones((4, 8), np.float32))
    workspace = Workspace(tmp_path)
    workspace.run("vltint", "init", "mine", "--features", "rgb", "--train", "train.json", "--val", "val.json")
    outcome = workspace.run("vltint", "estimate", "mine", check=False)
    assert outcome.status == 2 and "vltint run mine features" in outcome.output


@pytest.mark.parametrize(
    ("cores", "gpus", "threads", "seconds"), [(2, 0, 1, 6), (2, 0, 4, 12), (16, 0, 4, 5), (16, 1, 4, 12), (16, 2, 4, 6)]
)
def test_jobs_share_the_cores_and_the_gpus(monkeypatch, cores, gpus, threads, seconds):
    monkeypatch.setattr(machine, "cores", lambda: cores)
    monkeypatch.setattr(machine, "visible_gpus", lambda: list(range(gpus)))
    assert stages._wall_seconds(JobResources(threads=threads, gpu=True), [1, 5, 3, 3]) == seconds
