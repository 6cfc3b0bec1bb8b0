"""`vltint init`'s settings on real pictures and sentences."""

import json

import pandas as pd
from workspaces import Workspace


def test_a_baseline_without_the_contrastive_term_learns_to_look(shared, tmp_path, write):
    stills = shared / "data/youcook2-stills"
    videos = list(json.loads((stills / "train.json").read_text()).items())
    write("train.json", dict(videos[:-100]))
    write("held-out.json", dict(videos[-100:]))
    workspace = Workspace(tmp_path)
    data = ["--features", stills / "siglip.safetensors", "--train", "train.json", "--val", "held-out.json"]
    workspace.run("vltint", "init", ".", *data, "--extractors", "pixels", "--variant", "vanilla")
    workspace.snakemake(table := "results/custom/tables/main.custom.val.mart.csv", "--set-threads", "train=1")
    cider = pd.read_csv(workspace / table, index_col="model")["C"]
    assert cider["vanilla"] > 2 * cider["swapped-video"]
