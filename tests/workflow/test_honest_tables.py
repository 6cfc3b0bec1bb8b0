"""A table says all that limits its figures, and `caption` says the sentences that were scored."""

import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest
import yaml
from kitchen import write_kitchen
from manual import example_blocks
from small_study import ENCODER, MAIN, MODEL, SENTENCES, TRAINING
from workspaces import TINY, Workspace, built_once, rule_of

import vltint

KITCHEN = "results/custom/tables/main.custom.test.mart"


@pytest.fixture(scope="session")
def kitchen(tmp_path_factory):
    """`env` can see the tool. `agent` reads noise, and `tried` is a sweep of decoding alone."""

    def build(workspace):
        write_kitchen(workspace.root)
        splits = (part for split in ("train", "val", "test") for part in (f"--{split}", f"{split}.csv"))
        streams = ("--features", "rgb/{id}_rgb.npy", "--features", "agents=agents")
        workspace.run("vltint", "init", ".", *streams, *splits, "--extractors", "pixels", "--variant", "env")
        workspace.change_params(**TINY)
        tried = {"extends": "env", "training": {"epochs": 2}, "decoding": {"beam": 3, "block_ngrams": [1, 2]}}
        workspace.change_params(
            model={"width": 32, "dropout": 0},
            training={"epochs": 15, "batch_size": 4, "patience": 15},
            variants=["env", "agent", "tried"],
            variant_settings={"tried": tried},
        )
        return workspace.snakemake()

    return built_once(tmp_path_factory, "kitchen", build)


def test_a_row_that_is_no_better_than_with_swapped_videos_is_marked(kitchen):
    streams = KITCHEN.replace("main", "streams")
    main, table = (pd.read_csv(kitchen / f"{name}.csv", index_col="model") for name in (KITCHEN, streams))
    assert table["beats swapped"][["env", "agent"]].tolist() == [True, False]
    assert table.loc["env", "swapped C"] == main.loc["swapped-video", "C"] < table.loc["env", "C"]
    text = kitchen.text(f"{streams}.md")
    assert "Agents only‡" in text and "Environment only‡" not in text and "‡ marks a model" in text
    run = kitchen.mlflow_runs("custom/custom")[1]["agent/seed0"]
    assert run.data.metrics["swapped-check/test/mart/C"] == pytest.approx(table.loc["agent", "swapped C"])


def test_init_blocks_no_repetition_and_an_r4_that_blocking_sets_is_marked_and_not_ranked(kitchen):
    assert not (yaml.safe_load(kitchen.text("params.yaml"))["decoding"] or {}).get("block_ngrams")
    rows = {
        line.split("|")[1].split()[0].rstrip("‡"): line.split("|")
        for line in kitchen.text(f"{KITCHEN}.md").splitlines()[4:]
        if line.startswith("|")
    }
    assert rows["tried"][6].strip() == "0.00§" and "§" not in rows["Environment"][6]
    assert "§ marks an R@4" in kitchen.text(f"{KITCHEN}.md")


def test_captioning_takes_the_decoding_of_a_sweeps_best_trial(kitchen):
    scores = kitchen.json("results/custom/summary.json")["custom"]["val"]
    first, best = trials = [f"tried.block_ngrams-{size}" for size in (1, 2)]
    assert max(trials, key=lambda trial: scores[trial]["mart"]["C"]) == best
    captioner = vltint.Captioner(kitchen / f"results/custom/models/custom/{first}/seed0")
    scored = kitchen.json(f"results/custom/evaluations/custom/{best}/seed0/predictions.val.json")["results"]

    def said(video, **options):
        features = captioner.features(streams={"environment": np.load(kitchen / f"rgb/{video}_rgb.npy")}, duration=12)
        return [event.sentence for event in captioner.caption(features, [(0, 4), (6, 10)], **options)]

    expected = [[event["sentence"] for event in events] for events in scored.values()]
    assert [said(video) for video in scored] == expected != [said(video, beam=1, block_ngrams=0) for video in scored]


def test_other_decoding_reaches_the_model_without_a_training(small):
    small.change_params(decoding={"beam": 2})
    assert TRAINING not in small.snakemake("models").jobs
    assert small.json(f"{MODEL}/decoding.json")["settings"] == {
        "beam": 2,
        "block_ngrams": 0,
        "length_penalty": 1,
        "cpu_bf16": False,
    }


def test_two_workspaces_share_a_store_and_each_gets_its_own_table(small, tmp_path):
    store = {"MLFLOW_TRACKING_URI": f"sqlite:///{tmp_path / 'shared.db'}"}
    other = Workspace(small.copy_to(tmp_path / "other"))
    other.change_params(training={"learning_rate": 0.1})
    for workspace in (small, other):
        workspace.snakemake(**store)
    for workspace in (small, other):
        printed = workspace.run("vltint", "table", "--table", "main", "--format", "csv", **store).output
        assert printed == workspace.text(f"{MAIN}.csv")
    assert small.text(f"{MAIN}.csv") != other.text(f"{MAIN}.csv")
    both = small.run("vltint", "table", "--all-workspaces", "--format", "csv", **store).output
    assert pd.read_csv(io.StringIO(both))["kind"].tolist().count("ours") == 2


def test_videos_that_are_also_scored_are_not_trained_on(small):
    shutil.copy(small / "f/a.npy", small / "f/e.npy")
    small.append("val.csv", f"b,0,9,{SENTENCES[1]},9\n")
    small.append("train.csv", f"g,0,9,{SENTENCES[0]},9\n")
    assert "a (it is in val too, as e)" in small.snakemake().output
    assert list(small.json("data/custom/d/usable/train.json")["videos"]) == ["c", "d", "g"]
    assert list(small.json("data/custom/d/usable/val.json")["videos"]) == ["b", "e", "f"]
    assert (
        "trained on 3 of 5 training videos. Left out of training, since a scored split has them too: 2."
        in small.text(f"{MAIN}.md")
    )

    shutil.copy(small / "val.csv", small / "train.csv")
    assert "none is left to train on" in small.snakemake(check=False).output


def test_touch_leaves_a_note_until_the_result_is_made_again(small):
    small.change_params(training={"learning_rate": 0.02})
    small.snakemake("--touch")
    assert small.snakemake().work == set()
    note = "vouched for by snakemake --touch: Environment only"
    assert note in small.text(f"{MAIN}.md") and note in small.run("vltint", "table", "--format", "md").output
    small.snakemake("--forcerun", "train")
    assert "vouched" not in small.text(f"{MAIN}.md")


def test_accept_leaves_a_note_on_the_rows_that_it_keeps(small):
    (small / "mine.py").write_text(ENCODER.format(gain=1))
    own = {"mine": {"extends": "env", "model": {"encoder": "mine:Scaled"}}}
    small.change_params(variants=["env", "mine"], variant_settings=own)
    small.snakemake()
    (small / "mine.py").write_text(ENCODER.format(gain=1.0))
    small.run("vltint", "accept")
    assert small.snakemake().work == set() and "vouched for by vltint accept: mine." in small.text(f"{MAIN}.md")


def test_a_table_says_where_its_rows_differ_in_versions(small):
    import torch

    path = small / MODEL / ".provenance/model.json"
    record = json.loads(path.read_text())
    assert torch.__version__.startswith(record["versions"]["torch"]) and "versions" not in small.text(f"{MAIN}.md")
    path.write_text(json.dumps(record | {"versions": record["versions"] | {"torch": "2.0.0"}}))
    small.change_params(variants=["env", "mart"])
    assert "extract" not in set(map(rule_of, small.snakemake().jobs))
    versions = f"torch 2.0.0 (Environment only, Swapped video) and {record['versions']['torch']} (MART)"
    assert f"different versions: {versions}." in small.text(f"{MAIN}.md")


def test_scene_words_are_not_picked_from_a_scored_videos_captions(small):
    (small / "colours.py").write_text(example_blocks("parts.md", "python")[2] + "\n    embeds_frames = True\n")
    (small / "all.csv").write_text(f"video,start,end,sentence\ne,0,9,{'zebra ' * 9}\nz,0,9,{'okapi ' * 9}\n")
    small.change_params(extractors={"name": "colours:Colours"}, datasets={"d": {"scene_word_captions": "all.csv"}})
    small.snakemake(text := "data/custom/d/text.safetensors")
    stored = (small / text).read_bytes()
    assert b"okapi" in stored and b"zebra" not in stored
