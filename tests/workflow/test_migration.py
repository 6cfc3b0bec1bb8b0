"""A workspace that version 0.1 built, with that version's own code from the repository's history."""

import io
import json
import shutil
import subprocess
import sys
import tarfile

import pandas as pd
import pytest
import yaml
from manual import REPOSITORY, example_blocks
from workspaces import CUT_DOWN, Workspace, built_once, rule_of, work

import vltint
from vltint.config.merging import merged

RELEASE = "223bff4"
MODELS = "results/sample/models"
OLD_COMMAND = (sys.executable, "-m", "vltint")


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    archive = subprocess.run(["git", "archive", RELEASE], cwd=REPOSITORY, capture_output=True)
    if archive.returncode:
        pytest.skip(f"the repository's history lacks commit {RELEASE}")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="tar")
    return folder


@pytest.fixture
def old(release, tmp_path_factory, tmp_path):
    def build(workspace):
        workspace.run(*OLD_COMMAND, "init", ".", PYTHONPATH=str(release))
        (workspace / "summary_decoder.py").write_text(example_blocks("parts.md", "python")[1])
        own = yaml.safe_load(example_blocks("parts.md", "yaml")[1])
        (workspace / "theirs.json").write_text(json.dumps({"test-0000": ["the red player kicks the ball"]}))
        systems = {"systems": {"theirs": {"sample": {"test": "theirs.json"}}}}
        workspace.write_params(merged(CUT_DOWN, own | systems | {"variants": ["vltint", "env", "summary"]}))
        return workspace.run(*OLD_COMMAND, "run", ".", PYTHONPATH=str(release))

    return Workspace(shutil.copytree(built_once(tmp_path_factory, "old", build).root, tmp_path / "old", symlinks=True))


def unscored(jobs):
    return {job for job in work(jobs) if not job.startswith("score")}


def test_it_opens_whole_and_its_models_caption_as_before(old):
    everything, stored, runs = old.files(), old.files(MODELS, "data"), old.mlflow_runs()[1]
    tables, summary = old.tables(), (old / "results/sample/summary.json").read_text()
    figures = {name: pd.read_csv(old / f"results/sample/tables/{name}") for name in tables if name.endswith(".csv")}
    assert set(map(rule_of, work(old.planned()))) == {"score", "score_system"} and old.files() == everything

    assert set(map(rule_of, old.snakemake().work)) == {"score", "score_system"}
    assert stored.items() <= old.files(MODELS, "data").items() and tables <= old.tables()
    # Without Java, version 0.1 had no METEOR. The other scores are the same.
    now = pd.json_normalize(old.json("results/sample/summary.json")).iloc[0]
    before = pd.json_normalize(json.loads(summary)).iloc[0]
    assert now.notna().all() and now[before.notna()].to_dict() == pytest.approx(before.dropna().to_dict())
    for name, table in figures.items():
        kept = [column for column in table if column not in ("M", "signature") and not column.endswith(" p")]
        kept = [column for column in kept if not column.startswith(("Training (s", "Decoding (ms"))]  # timed anew
        pd.testing.assert_frame_equal(pd.read_csv(old / f"results/sample/tables/{name}")[kept], table[kept])
    assert {n: run.info.run_id for n, run in old.mlflow_runs()[1].items()} == {
        n: r.info.run_id for n, r in runs.items()
    }
    captioner = vltint.Captioner(old / f"{MODELS}/sample/vltint/seed0")
    for name, events in old.json("results/sample/evaluations/sample/vltint/seed0/predictions.val.json")[
        "results"
    ].items():
        written = captioner.caption(old / f"raw/sample/videos/{name}.mp4", [event["timestamp"] for event in events])
        assert [event.sentence for event in written] == [event["sentence"] for event in events]

    for receipt in [*old.root.rglob("*.receipt.json"), *old.root.rglob(".receipts/*")]:
        receipt.unlink()
    assert old.planned() == set()
    # Its feature files count as current one by one, too.
    shutil.copy(old / "raw/sample/videos/val-0000.mp4", old / "raw/sample/videos/test-0000.mp4")
    old.snakemake("features")
    assert "extracted 1 of its 22" in old.log("extract/sample/0")


def test_its_receipts_are_checked(old):
    def trainings():
        return {job.split("/")[2] for job in old.planned() if rule_of(job) == "train"}

    old.change_params(variant_settings={"env": {"training": {"learning_rate": 0.5}}})
    assert unscored(old.planned()) == {"train/sample/env/0", "predict/sample/env/0"}
    old.append("summary_decoder.py")
    assert trainings() == {"env", "summary"}
    receipt = old / f"{MODELS}/sample/vltint/seed0/.receipt.json"
    receipt.write_text(json.dumps(json.loads(receipt.read_text()) | {"code": "of an edited checkout"}))
    assert trainings() == {"env", "summary", "vltint"}
    old.run("vltint", "accept")
    assert trainings() == {"env"}
    weights = receipt.with_name("model.safetensors")
    weights.write_bytes(weights.read_bytes()[:-1] + bytes([weights.read_bytes()[-1] ^ 1]))
    assert trainings() == {"env", "vltint"}
    shutil.copy(old / "raw/sample/videos/val-0000.mp4", old / "raw/sample/videos/train-0000.mp4")
    assert "list_videos/sample" in old.planned()


def test_without_its_raw_files_it_upgrades_and_dvc_is_clean(old):
    shutil.rmtree(old / "raw")
    (old / "theirs.json").rename(old / "moved.json")
    scores = old.json("results/sample/evaluations/sample/theirs/given/scores.test.json")
    assert set(map(rule_of, old.run("vltint", "run", ".").work)) == {"score"}
    assert old.json("results/sample/evaluations/sample/theirs/given/scores.test.json") == scores
    (old / "moved.json").rename(old / "theirs.json")
    assert unscored(old.run("dvc", "repro").jobs) == set()  # with its own dvc.yaml
    old.run("vltint", "upgrade")
    assert "Nothing to be done" in old.run("snakemake", "-n").output
    assert old.run("dvc", "repro").jobs == set()
    assert "up to date" in old.run("dvc", "status").output


def test_its_unfinished_training_resumes(old, release, monkeypatch):
    old.change_params(variant_settings={"env": {"training": {"epochs": 30, "patience": 30}}})
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(release))
        old.kill_when(lambda: "epoch 4," in old.log("train/sample/env/0"), *OLD_COMMAND, "run", ".", "models")
    assert old.snakemake("models").jobs == {"train/sample/env/0"}
    assert "resuming after epoch" in old.log("train/sample/env/0")
