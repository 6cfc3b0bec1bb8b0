import shutil
import subprocess

from workspaces import Workspace

JOB = "train/sample/vltint/0"
MODEL = "results/sample/models/sample/vltint/seed0"


def test_a_killed_training_resumes_to_the_same_bytes(checkout, tmp_path):
    checkout.change_params(variants=["vltint"], training={"epochs": 12})
    undisturbed = Workspace(shutil.copytree(checkout.root, tmp_path / "undisturbed", symlinks=True))
    undisturbed.snakemake("models")

    checkout.kill_when(lambda: "epoch 4," in checkout.log(JOB), "snakemake", "models", "--cores", "1")
    killed_run = checkout.mlflow_runs()[1]["vltint/seed0"]
    assert killed_run.data.params["training.epochs"] == "12" and "val_CIDEr" in killed_run.data.metrics
    checkout.snakemake()
    assert "resuming after epoch" in checkout.log(JOB) and not list((checkout / ".vltint").rglob("*.pt"))
    for name in ("model.safetensors", "model.json", "history.csv"):
        assert (checkout / MODEL / name).read_bytes() == (undisturbed / MODEL / name).read_bytes()
    client, runs = checkout.mlflow_runs()
    assert runs["vltint/seed0"].info.run_id == killed_run.info.run_id
    assert [point.step for point in client.get_metric_history(killed_run.info.run_id, "loss")] == list(range(1, 13))


def test_a_run_outlasts_the_pipe_that_it_prints_to(checkout):
    checkout.change_params(variants=["vltint"], training={"epochs": 1})
    with checkout.running("snakemake", "models", "--cores", "1", stderr=subprocess.PIPE) as process:
        next(line for line in process.stderr if line.startswith(b"[1/"))
        process.stderr.close()
        assert process.wait(300) == 0
    assert checkout.planned("models") == set()


def test_extraction_resumes_and_takes_no_half_written_file(checkout):
    features = sorted((checkout / "data/sample/sample/features").iterdir())
    originals = [path.read_bytes() for path in features]
    for folder in ("data/sample/sample/shards", ".vltint/kept"):
        shutil.rmtree(checkout / folder)
    features[0].unlink()
    features[1].write_bytes(originals[1][:-50])
    features[2].write_bytes(originals[2][:-1] + bytes([originals[2][-1] ^ 1]))
    checkout.snakemake("features")
    assert "extracted 3 of its 22" in checkout.log("extract/sample/0")
    assert [path.read_bytes() for path in features] == originals


def test_a_dying_scorer_shows_its_cause_and_the_model_survives(checkout):
    dying = "\ndef meteor_counts(*pairs):\n    raise MemoryError('Could not reserve enough space')\n"
    checkout.append("vltint/metrics/meteor/score.py", dying)
    outcome = checkout.snakemake(check=False)
    assert outcome.status and "Could not reserve enough space" in outcome.output
    assert "Could not reserve" in "".join(
        checkout.log(f"score/sample/{row}/seed0") for row in ("vltint", "env", "swapped-video")
    )
    assert not any(job.startswith(("train", "predict")) for job in checkout.planned())


def test_a_training_spans_two_processes(checkout):
    checkout.change_params(variants=["vltint"], training={"devices": 2, "epochs": 1})
    assert checkout.snakemake("models").work == {JOB}
    assert checkout.json(f"{MODEL}/model.json")["training"]["training"]["devices"] == 2
