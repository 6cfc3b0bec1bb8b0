"""docs/extending.md, run as it is written."""

import shutil
import subprocess

import pandas as pd
import pytest
import yaml
from manual import example_blocks
from videos import write_clock
from workspaces import Workspace


def test_the_starter_ends_in_a_table_that_compiles(tmp_path, write):
    for split, names in (("train", "abcdef"), ("val", "gh")):
        events = {"duration": 6, "timestamps": [[0, 2], [3, 6]], "sentences": ["a dark wall", "a light wall"]}
        write(f"{split}.json", dict.fromkeys(names, events))
        for name in names:
            write_clock(tmp_path / f"videos/{name}.mp4", rate=0.34, size=(48, 2 * ord(name)))
    make, run = example_blocks("extending.md", "sh")
    Workspace(tmp_path).run("bash", "-ec", make)
    study = Workspace(tmp_path / "study")
    (study / "gated.py").write_text(example_blocks("extending.md", "python")[0])
    declared = yaml.safe_load(example_blocks("extending.md", "yaml")[0])
    study.write_params(yaml.safe_load((study / "params.yaml").read_text()) | declared)
    # Only so that the test is short.
    study.change_params(training={"epochs": 1}, resources={"train": {"threads": 1}, "predict": {"threads": 1}})
    assert "Gated fusion, learning rate 0.003" in study.run("bash", "-ec", run).output

    table = pd.read_csv(study / "results/custom/tables/ours.csv", index_col="name")
    assert table["seeds"].to_dict() == {"VLTinT": 3, "Gated fusion": 3, "Retrieval": 1, "Swapped video": 3}
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    command = ["pdflatex", "-halt-on-error", "results/custom/tables/all.tex"]
    assert subprocess.run(command, cwd=study.root, capture_output=True).returncode == 0
