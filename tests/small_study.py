"""A study of eight videos' arrays, which is the quickest to build."""

import shutil

import numpy as np
from workspaces import TINY

SENTENCES = ["a dog runs on the lawn", "the cat sits on a mat"]
TRAINING = "train/d/env/0"
MODEL = "results/custom/models/d/env/seed0"
MAIN = "results/custom/tables/main.d.val.mart"
ENCODER = """
from torch import nn

from vltint.encoders import Encoder

GAIN = {gain}


class Scaled(Encoder):
    def __init__(self, settings, widths):
        super().__init__(settings, widths)
        self.project = nn.Linear(widths["environment"], settings.width)

    def forward(self, streams):
        return GAIN * self.project(streams["environment"].values)
"""


def params(variants=("env", "mart"), splits=("val", "test"), name="d", protocols=("mart",), system=True):
    dataset = {
        "splits": {split: f"{split}.csv" for split in ("train", *splits)},
        "features": {"kind": "generic", "environment": "f"},
        "protocols": list(protocols),
    }
    systems = {"systems": {"theirs": {name: {"val": "theirs.csv"}}}} if system else {}
    settings = {"datasets": {name: dataset}, "variants": list(variants), "extractors": {"name": "pixels"}}
    return {"study": "custom", **settings, **TINY, **systems}


def write_data(workspace, rows=512):
    """With 512 rows, a file has 2 MiB."""
    (workspace / "f").mkdir()
    for split, names in (("train", "abcd"), ("val", "ef"), ("test", "gh")):
        lines = [f"{name},0,9,{SENTENCES[number % 2]},9\n" for number, name in enumerate(names)]
        (workspace / f"{split}.csv").write_text("video,start,end,sentence,duration\n" + "".join(lines))
        for name in names:
            np.save(workspace / f"f/{name}.npy", np.random.default_rng(ord(name)).random((rows + ord(name), rows)))
    shutil.copy(workspace / "val.csv", workspace / "theirs.csv")


def start_small(workspace, **changes):
    """One variant and one scored split, in a workspace from `vltint init`."""
    workspace.run("vltint", "init", ".")
    write_data(workspace, rows=8)
    workspace.change_params(**params(["env"], ["val"], system=False))
    workspace.change_params(datasets={"d": {"features": {"width": 8}}}, **changes)
