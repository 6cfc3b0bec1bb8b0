"""Choosing networks, or extractors of one's own, in a real workspace."""

import json

import pytest
import yaml
from manual import example_blocks
from videos import write_clock
from workspaces import TINY, Workspace


@pytest.fixture
def workspace(tmp_path, write):
    for split, names in (("train", "abc"), ("val", "d")):
        events = {"timestamps": [[0, 2], [3, 6]], "sentences": ["a dark wall", "a light wall"]}
        write(f"{split}.json", dict.fromkeys(names, events))
        for name in names:
            write_clock(tmp_path / f"videos/{name}.mp4", rate=2, size=(48, 2 * ord(name)))
    dataset = {"videos": "./videos", "splits": {"train": "./train.json", "val": "./val.json"}}
    workspace = Workspace(tmp_path)
    workspace.write_params({"study": "custom", "datasets": {"d": dataset}, "extractors": {"snippets": 2}, **TINY})
    return workspace


@pytest.mark.parametrize(
    ("extractors", "message"),
    [
        ({"backbone": "torchvision:resnet81"}, "extractors.backbone: torchvision:resnet81 is unknown"),
        ({"backbone": "torchvision:ssd300_vgg16"}, "extractors.backbone: torchvision:ssd300_vgg16 is a detector"),
        ({"backbone": "timm:./absent"}, "change extractors.backbone"),
        ({"weights": {"backbone": "absent.pth"}}, "change extractors.weights.backbone"),
        ({"name": "absent:Class"}, "extractors.name"),
    ],
)
def test_a_wrong_network_stops_the_run_before_any_job(extractors, message, workspace):
    workspace.change_params(extractors=extractors, variants=["env"])
    outcome = workspace.snakemake(check=False)
    assert outcome.status and message in outcome.output and "Traceback" not in outcome.output
    assert not outcome.jobs and all(file.endswith("/.version.json") for file in workspace.files("data", "results"))


def test_the_manuals_extractors_train_caption_and_go_stale_when_edited(workspace):
    (workspace / "colours.py").write_text(example_blocks("parts.md", "python")[2])
    workspace.change_params(**yaml.safe_load(example_blocks("parts.md", "yaml")[2]))
    model = "results/custom/models/d/env/seed0"
    workspace.snakemake("models")
    assert workspace.json("data/custom/d/index.json")["widths"] == {"environment": 4 * 4 * 3}
    output = workspace.run("vltint", "caption", "videos/d.mp4", "--model", model, "--events", "0-2", "--format", "json")
    assert len(json.loads(output.output)["results"]["d"]) == 1 and (workspace / model / "modules/colours.py").exists()

    workspace.append("colours.py")
    assert "extract/d/0" in workspace.planned("features")
    workspace.change_params(variants=["env-agent"])
    assert "'colours:Colours' gave no agents" in workspace.snakemake("features", check=False).output
