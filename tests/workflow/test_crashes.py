import os
import shutil
import subprocess

from workspaces import Workspace

MODEL = "results/sample/models/sample/vltint/seed0"


def kill_when(workspace, target, happened):
    """Starts the workflow, and kills all of it at the first line of output after which `happened` holds."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with workspace.running("snakemake", target, "--cores", "1", **options) as process:
        seen = any(happened(line) for line in process.stdout)
    assert seen


def test_a_killed_training_resumes_to_the_same_bytes(checkout, tmp_path):
    checkout.change_params(variants=["vltint"], training={"epochs": 8})
    undisturbed = Workspace(shutil.copytree(checkout.root, tmp_path / "undisturbed", symlinks=True))
    undisturbed.snakemake("models")

    kill_when(checkout, "models", lambda line: "epoch 3," in line)
    killed_run = checkout.mlflow_runs()[1]["vltint/seed0"]
    assert killed_run.data.params["training.epochs"] == "8" and "val_CIDEr" in killed_run.data.metrics
    assert "resuming after epoch" in checkout.snakemake().output
    for name in ("model.safetensors", "model.json", "history.csv"):
        assert (checkout / MODEL / name).read_bytes() == (undisturbed / MODEL / name).read_bytes()
    client, runs = checkout.mlflow_runs()
    assert runs["vltint/seed0"].info.run_id == killed_run.info.run_id
    assert [point.step for point in client.get_metric_history(killed_run.info.run_id, "loss")] == list(range(1, 9))


def test_extraction_resumes_and_takes_no_half_written_file(checkout):
    features = sorted((checkout / "data/sample/sample/features").iterdir())
    originals = [path.read_bytes() for path in features]
    shutil.rmtree(checkout / "data/sample/sample/shards")
    features[0].unlink()
    features[1].write_bytes(originals[1][:-50])
    features[2].write_bytes(originals[2][:-1] + bytes([originals[2][-1] ^ 1]))
    assert "extracted 3 of its 22" in checkout.snakemake("features").output
    assert [path.read_bytes() for path in features] == originals


def test_a_dying_scorer_shows_its_cause_and_the_model_survives(checkout, tmp_path):
    java = tmp_path / "tools/java"
    java.parent.mkdir()
    java.write_text('#!/bin/sh\n[ "$1" = -version ] && exit 0\necho "Could not reserve enough space" >&2\nexit 1\n')
    java.chmod(0o755)
    outcome = checkout.snakemake(check=False, PATH=f"{java.parent}{os.pathsep}{checkout.environment()['PATH']}")
    assert outcome.status and "Could not reserve enough space" in outcome.output
    assert "Could not reserve" in (checkout / "logs/sample/score/sample.log").read_text()
    assert not any(job.startswith(("train", "predict")) for job in checkout.planned())


def test_a_training_spans_two_processes(checkout):
    checkout.change_params(variants=["vltint"], training={"devices": 2, "epochs": 1})
    assert checkout.snakemake("models").ran == {"train/sample/vltint/0"}
    assert checkout.json(f"{MODEL}/model.json")["training"]["training"]["devices"] == 2
