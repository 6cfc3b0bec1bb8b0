"""Whatever happens to a workspace, MLflow and the score files say what the tables say."""

import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing

import numpy as np
import pytest
from small_study import TRAINING, params, write_data
from workspaces import Workspace, built_once, rule_of, wait_for


@pytest.fixture
def original(tmp_path_factory):
    def build(workspace):
        write_data(workspace)
        workspace.write_params(params())
        return workspace.snakemake()

    return built_once(tmp_path_factory, "records", build)


@pytest.fixture
def study(original, tmp_path):
    return Workspace(shutil.copytree(original.root, tmp_path / "study", symlinks=True))


def query(workspace, statement):
    with closing(sqlite3.connect(workspace / "mlflow.db")) as database, database:
        return database.execute(statement).fetchall()


def live_scores(workspace):
    from mlflow import MlflowClient

    client, scores = MlflowClient(f"sqlite:///{workspace / 'mlflow.db'}"), []
    for experiment in client.search_experiments():
        for run in client.search_runs([experiment.experiment_id], "tags.in_tables = 'true'"):
            for name, value in run.data.metrics.items():
                if "/" in name and not name.startswith("swapped-check/"):  # which is no row
                    row = run.info.run_name.partition("/")[0]
                    *_, row, split, protocol, metric = row, *name.split("/")
                    scores.append((experiment.name.partition("/")[2], split, row, protocol, metric, value))
    return sorted(scores)


def summary_scores(workspace):
    return sorted(
        (dataset, split, row, protocol, metric.replace("@", ""), value)
        for dataset, splits in workspace.json("results/custom/summary.json").items()
        for split, rows in splits.items()
        for row, protocols in rows.items()
        for protocol, metrics in protocols.items()
        for metric, value in metrics.items()
        if value is not None
    )


@pytest.mark.parametrize("seed", [0])
def test_after_any_changes_the_live_runs_equal_the_summary_and_a_new_build(seed, study, tmp_path):
    changes = {
        "variants": ["mart", "env"],
        "splits": ["val"],
        "name": "e",
        "protocols": ["mart", "coco"],
        "system": False,
    }
    steps, state = random.Random(seed).sample(list(changes), len(changes)), {}
    for key in [*steps, "protocols"]:  # a change that is drawn again is undone
        state = {k: v for k, v in state.items() if k != key} if key in state else state | {key: changes[key]}
        study.write_params(params(**state))
        study.snakemake()
        assert live_scores(study) == summary_scores(study), state
        files = list(study.root.glob("results/custom/evaluations/*/*/*/scores.*.json"))
        files = [file for file in files if "~" not in file.parts[-3]]
        assert len(files) == len({score[:3] for score in summary_scores(study)}), state
    fresh = Workspace(tmp_path / "fresh")
    write_data(fresh)
    fresh.write_params(params(**state))
    fresh.snakemake("results/custom/summary.json")
    assert summary_scores(fresh) == summary_scores(study)


def test_a_copy_writes_nothing_into_its_original_and_a_test_reference_reruns_no_prediction(original, study):
    before = original.files()
    (study / "test.csv").write_text((study / "test.csv").read_text().replace("lawn", "grass"))
    assert set(map(rule_of, study.snakemake().work)) == {"read_annotations", "index_features", "score"}
    assert original.files() == before and live_scores(study) == summary_scores(study)
    assert all(uri.startswith(study.root.as_uri()) for (uri,) in query(study, "SELECT artifact_uri FROM runs"))
    (study / "test.csv").write_text((study / "test.csv").read_text().replace(",0,9,", ",0,8,"))
    assert "predict/d/env/seed0" in study.snakemake("results/custom/evaluations/d/env/seed0/decoding.json").jobs


def test_deleted_runs_and_artifacts_come_back(study):
    artifact = next(study.root.glob("mlruns/*/artifacts/predictions.val.json"))
    artifact.unlink()
    assert study.snakemake().jobs == {"track"} and artifact.exists()
    query(study, "UPDATE runs SET lifecycle_stage = 'deleted'")
    assert study.snakemake().jobs == {"track"} and live_scores(study) == summary_scores(study)


@pytest.mark.parametrize("state", ["half made", "damaged"])
def test_a_broken_database_is_rebuilt(state, study):
    (study / "mlflow.db").write_bytes(b"no database" * 500 if state == "damaged" else b"")
    if state == "half made":
        query(study, "CREATE TABLE experiments (experiment_id INTEGER)")
    assert study.snakemake().jobs == {"track"} and live_scores(study) == summary_scores(study)
    assert len(list(study.root.glob("mlflow.db.damaged.*"))) == (state == "damaged")


def test_copies_stand_in_for_deleted_files(study):
    scores = summary_scores(study)
    for name in ("theirs.csv", "val.csv"):
        (study / name).unlink()
    assert study.planned() == set()
    outcome = study.snakemake("results/custom/summary.json", "--forcerun", "read_annotations", "predict_for_d_val")
    assert outcome.output.count("stands in") >= 2 and "predict_for_d_val/d/theirs/given" in outcome.jobs
    assert summary_scores(study) == scores


def test_any_changed_byte_of_a_large_file_counts(study):
    rows = np.load(study / "f/a.npy")
    rows[12:80] = 0
    np.save(study / "f/a.npy", rows)
    assert {"extract/d/0", TRAINING} <= study.planned()
    study.snakemake("features")
    assert "extracted 1 of its 8" in study.log("extract/d/0", "custom")


def test_a_part_that_fails_to_load_leaves_no_old_table(study):
    (study / "mine.py").write_text("import absent\n")
    study.change_params(model={"encoder": "mine:Encoder"})
    assert study.snakemake(check=False).status and study.tables("custom") == set()


def test_ctrl_c_prints_no_traceback(study):
    study.change_params(training={"epochs": 5000, "patience": 5000}, variants=["env"])
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    with study.running("vltint", "run", ".", "models", **options) as process:
        wait_for(lambda: "epoch 5," in study.log(TRAINING, "custom"), process)
        os.killpg(process.pid, signal.SIGINT)
        output = process.communicate(timeout=120)[0]
    assert process.returncode and "Traceback" not in output, output


def test_a_full_disk_at_a_checkpoint_prints_no_traceback(study):
    study.change_params(model={"width": 256}, variants=["env"])
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    options["preexec_fn"] = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**22, 2**22))
    with study.running("vltint", "run", ".", "models", **options) as process:
        output = process.communicate(timeout=600)[0]
    assert process.returncode and "Make room" in output and "Traceback" not in output, output


def test_another_unit_stops_the_run(study):
    (study / "val.csv").write_text("video,start,end,sentence,duration\ne,0,0.1,a dog,9\nf,0,0.1,a cat,9\n")
    assert "may be minutes" in study.snakemake("features", check=False).output
