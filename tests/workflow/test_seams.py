"""The manual's system, model and metric as rows and columns, and studies that train nothing."""

import json
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from manual import save_example
from small_study import SENTENCES
from tiny_networks import save_tiny_t5, save_tiny_video_language_model
from videos import write_clock
from workspaces import Workspace, rule_of

import vltint

TABLES = "results/custom/tables"
WORDS = sorted({word for sentence in SENTENCES for word in sentence.split()})
COUNTING = """
import random
from pathlib import Path

from vltint.systems import System


class Counting(System):
    has_seeds = needs_frames = True

    def caption(self, clip):
        assert not any(event.sentence for event in clip.events)
        if clip.id == "c" and Path("stop").exists():
            raise RuntimeError("stopped")
        with open("seen.txt", "a") as seen:
            seen.write(clip.id)
        return [f"a {frames[0].shape[1]} wall {random.random()}" for frames in clip.frames(1)]
"""
RULE = """

rule guess:
    input:
        "val.json",
    output:
        "made/{seed}.json",
    run:
        import json

        truth = json.loads(Path(input[0]).read_text())
        said = {name: video["sentences"] for name, video in truth.items()}
        said["v0"] = [" ".join(said["v0"][0].split()[: 4 - int(wildcards.seed)])]
        Path(output[0]).write_text(json.dumps(said))
"""


def untrained(folder, annotations, **params):
    workspace = Workspace(folder)
    workspace.run("vltint", "init", ".")
    (workspace / "val.json").write_text(json.dumps(annotations))
    dataset = {"splits": {"val": "val.json"}, "protocols": ["mart"]} | params.pop("dataset", {})
    workspace.change_params(study="custom", datasets={"d": dataset}, variants=[], **params)
    return workspace


def table(workspace, name):
    return pd.read_csv(workspace / f"{TABLES}/{name}.csv", index_col="model")


def test_two_seeds_files_from_a_users_rule_make_a_table_with_nothing_trained(tmp_path):
    videos = {
        f"v{n}": {"timestamps": [[0, 5]], "sentences": [f"a {'xyzw'[n % 4] * (n + 1)} dog runs far"]} for n in range(24)
    }
    ours = {"ours": {"d": {"val": ["made/0.json", "made/1.json"]}}}
    workspace = untrained(tmp_path, videos, systems=ours)
    workspace.append("Snakefile", RULE)
    assert not {"train", "extract", "embed_text", "list_videos"} & set(map(rule_of, workspace.run("dvc", "repro").jobs))
    seeds = [vltint.score(workspace / f"made/{seed}.json", workspace / "val.json")["R"] for seed in (0, 1)]
    row = table(workspace, "main.d.val.mart").loc["ours"]
    assert (row["R"], row["R sd"], row["seeds"]) == pytest.approx((np.mean(seeds), np.std(seeds, ddof=1), 2))
    assert workspace.planned() == set()

    # A † takes a row to differ from.
    (workspace / "poor.json").write_text(json.dumps({name: ["a cat"] for name in videos}))
    workspace.change_params(systems={"poor": {"d": {"val": "poor.json"}}}, tables={"main": {"against": "poor"}})
    assert {job for job in workspace.snakemake().work if "ours" in job} == set()
    written = workspace.text(f"{TABLES}/main.d.val.mart.md")
    assert f"**{np.mean(seeds):.2f}** ± {np.std(seeds, ddof=1):.2f}†" in written and "over 2 seeds" in written
    assert workspace.run("vltint", "table", "--table", "main", "--format", "md").output == written

    workspace.append("val.json", " ")
    assert {"guess", "predict"} <= set(workspace.snakemake("--dry-run").output.replace(":", " ").split())


def test_systems_caption_from_frames_with_seeds_and_resume(tmp_path):
    events = {"duration": 6, "timestamps": [[0, 2], [3, 6]], "sentences": ["A dark wall.", "A light wall."]}
    for name in "abcd":
        write_clock(tmp_path / f"videos/{name}.mp4", rate=1, size=(48, 2 * ord(name)))
    (tmp_path / "videos/e.mp4").write_bytes(b"no video")
    settings = save_example(tmp_path, "prompted.py")
    settings["systems"]["Prompted"]["options"]["name"] = save_tiny_video_language_model(tmp_path / "tiny", WORDS)
    (tmp_path / "counting.py").write_text(COUNTING)
    systems = settings["systems"] | {"counting": "counting:Counting"}
    workspace = untrained(
        tmp_path, dict.fromkeys("abcde", events), systems=systems, seeds=[0, 1], dataset={"videos": "videos"}
    )
    first, second = (f"results/custom/evaluations/d/counting/seed{seed}/predictions.val.json" for seed in (0, 1))

    (workspace / "stop").touch()
    assert workspace.snakemake(first, check=False).status and workspace.text("seen.txt") == "ab"
    (workspace / "stop").unlink()
    workspace.snakemake(first)
    resumed = workspace.json(first)["results"]
    assert workspace.text("seen.txt") == "abcde" and list(resumed) == list("abcd")
    assert resumed["b"][1]["sentence"].startswith(f"a {2 * ord('b')} wall") and resumed["b"][1]["timestamp"] == [3, 6]

    assert not {"train", "extract"} & set(map(rule_of, workspace.snakemake().jobs))
    assert workspace.json(second)["results"] != resumed
    rows = table(workspace, "main.d.val.mart")
    assert rows["seeds"].to_dict() == {"Prompted": 1, "counting": 2} and set(rows["predicted"]) == {4}
    assert "Prompted prompts a video language model" in workspace.text(f"{TABLES}/main.d.val.mart.md")
    assert set(workspace.mlflow_runs("custom/d")[1]) == {"Prompted", "counting/seed0", "counting/seed1"}
    workspace.snakemake(first, "--force")
    assert workspace.json(first)["results"] == resumed

    workspace.append("counting.py")
    assert {job for job in workspace.planned() if rule_of(job) == "predict"} == {
        f"predict/d/counting/seed{n}" for n in (0, 1)
    }


def test_the_manuals_model_and_metric_get_all_that_vltint_gets(small, monkeypatch):
    small.change_params(**save_example(small.root, "seq2seq.py"))
    small.change_params(**save_example(small.root, "recall.py"))
    tiny = {"options": {"name": save_tiny_t5(small / "tiny", WORDS)}}
    trial = "t5.learning_rate-0.02"
    settings = {
        "t5": {"model": tiny, "training": {"learning_rate": [1e-9, 0.02], "epochs": 12, "patience": 12}},
        "further": {"start": f"results/custom/models/d/{trial}/seed{{seed}}", "training": {"devices": 2, "epochs": 1}},
    }
    small.change_params(variants=["t5", "further"], variant_settings=settings)
    small.snakemake()

    rows, folder = table(small, "main.d.val.mart"), small / f"results/custom/models/d/{trial}/seed0"
    assert list(rows.index) == ["t5", "further", "swapped-video"] and rows.loc["further", "Recall p"] == 1
    history = pd.read_csv(folder / "history.csv")
    assert rows.loc["t5", "Recall"] == pytest.approx(history["val_Recall"].max()) and history["val_Recall"].max() > 20
    assert (
        pd.read_csv(small / "results/custom/models/d/further/seed0/history.csv")["loss"][0] < history["loss"][0] - 0.5
    )
    assert "uses learning rate 0.02, the best of 2 settings by percent of" in small.text(f"{TABLES}/main.d.val.mart.md")
    logged = small.mlflow_runs("custom/d")[1][f"{trial}/seed0"].data.metrics
    assert logged["val/mart/Recall"] == pytest.approx(rows.loc["t5", "Recall"])

    monkeypatch.setattr(sys, "path", list(sys.path))
    with pytest.raises(vltint.InputError, match="needs the module 'seq2seq'"):
        vltint.Captioner(folder)
    captioner = vltint.Captioner(folder, trust_code=True)
    scored = small.json(f"results/custom/evaluations/d/{trial}/seed0/predictions.val.json")["results"]["e"]
    features = captioner.features(streams={"environment": small / "f/e.npy"}, duration=9)
    assert [event.sentence for event in captioner.caption(features, [(0, 9)])] == [scored[0]["sentence"]]

    small.change_params(variant_settings={"further": {"decoding": {"block_ngrams": 2}, "training": {"epochs": 2}}})
    refused = small.snakemake(check=False)
    assert refused.status == 2 and "does not list 'block_ngrams'" in refused.output and not refused.jobs


def test_a_data_set_of_the_users_is_one_file_with_its_published_scores(tmp_path):
    published = {
        "split": "val",
        "protocol": "mart",
        "rows": {"Theirs": {"source": "Their Table 1", "scores": {"C": 12.5}}},
    }
    (tmp_path / "mine.yaml").write_text(
        yaml.safe_dump({"title": "Mine", "splits": {"val": "val.json"}, "published": [published]})
    )
    videos = {name: {"timestamps": [[0, 5]], "sentences": [f"a {name} runs"]} for name in ("dog", "cat")}
    workspace = untrained(tmp_path, videos, systems={"copy": {"mine": {"val": "val.json"}}})
    workspace.change_params(datasets=["mine.yaml"])
    workspace.snakemake("tables")
    assert table(workspace, "main.mine.val.mart")["kind"].to_dict() == {"copy": "given", "Theirs": "published"}
    assert "Their Table 1" in workspace.text(f"{TABLES}/main.mine.val.mart.md")
    assert "Theirs" not in workspace.text(f"{TABLES}/main.mine.val.vltint.md")


def test_a_system_says_which_fields_and_records_of_its_file_count(tmp_path):
    videos = {name: {"timestamps": [[0, 5]], "sentences": [f"a {name} runs off"]} for name in ("dog", "cat")}
    log = [
        {"video": name, "sentence": f"a {name} runs off", "pred": said, "task": task}
        for name in videos
        for task, said in (("captioning", f"<s>a {name} sits down</s>"), ("grounding", f"a {name} runs off"))
    ]
    (tmp_path / "log.json").write_text(json.dumps(log))
    workspace = untrained(tmp_path, videos, systems={"theirs": {"d": {"val": "log.json"}}})
    assert "differ in 'task'" in workspace.snakemake("tables", check=False).output
    workspace.change_params(systems={"theirs": {"fields": {"text": "pred"}, "where": {"task": "captioning"}}})
    workspace.snakemake("tables")
    (tmp_path / "log.json").unlink()
    workspace.snakemake("tables", "--forcerun", "predict")  # from its copy
    assert table(workspace, "main.d.val.mart").loc["theirs", "R"] == pytest.approx(50)
