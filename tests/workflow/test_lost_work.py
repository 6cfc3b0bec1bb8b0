"""Neither DVC, a failed training nor MLflow may cost a result."""

import shutil
import sqlite3
import time
from contextlib import closing

from small_study import MAIN, MODEL, TRAINING
from workspaces import rule_of

COSTLY = {"extract", "train"}


def weights(workspace):
    return (workspace / MODEL / "model.safetensors").read_bytes()


def test_an_experiment_after_plain_snakemake_costs_no_feature_and_no_model(small):
    first = weights(small)
    tried = small.run("dvc", "exp", "run", "--name", "faster", "-S", "training.learning_rate=0.02")
    assert set(map(rule_of, tried.jobs)) & COSTLY == {"train"} and (faster := weights(small)) != first

    small.change_params(training={"learning_rate": 0.01})
    back = small.snakemake()
    assert not set(map(rule_of, back.jobs)) & COSTLY and TRAINING in back.put_back and weights(small) == first
    small.run("dvc", "exp", "apply", "faster")
    assert weights(small) == faster and small.snakemake().work == set()


def test_another_study_keeps_its_results_through_an_experiment(small):
    small.run("dvc", "repro")
    small.change_params(training={"learning_rate": 0.02})
    small.snakemake()  # which dvc.lock does not record
    first, before = weights(small), small.text("params.yaml")
    sample = {"synthetic": {"videos": {"train": 4, "val": 2, "test": 2}}, "shards": 1}
    small.change_params(study="sample", datasets={"d": False, "sample": sample})
    small.commit()
    small.run("dvc", "checkout", "--force", check=False)
    small.run("dvc", "exp", "run", "features")
    assert weights(small) == first
    (small / "params.yaml").write_text(before)
    assert small.snakemake().work == set()


def test_kept_files_take_no_disk_and_go_two_weeks_after_the_workspace_lost_them(small, monkeypatch):
    from vltint._workflow import kept

    small.snakemake("models", "--forcerun", "train")
    second_name = small / ".vltint/kept/workspace" / MODEL / "model.safetensors"
    assert second_name.samefile(small / MODEL / "model.safetensors")
    monkeypatch.chdir(small.root)
    (small / MODEL / "model.safetensors").unlink()
    kept.prune()
    assert second_name.exists()
    later = time.time() + 15 * 24 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    kept.prune()
    assert not second_name.exists() and second_name.with_name("model.json").exists()


def test_a_training_that_diverges_leaves_the_last_good_model(small):
    good, table = weights(small), small.text(f"{MAIN}.md")
    small.change_params(training={"learning_rate": 1e30})
    assert "NaN" in small.snakemake(check=False).output
    assert weights(small) == good and small.tables("custom") == set()
    assert small.run("vltint", "table", check=False).status == 2

    shutil.rmtree(small / ".vltint/kept")
    small.change_params(training={"learning_rate": 0.01})
    assert small.snakemake().work == set() and small.text(f"{MAIN}.md") == table
    assert "Environment only" in small.run("vltint", "table").output


def test_a_killed_training_leaves_the_last_good_model_current(small):
    good = weights(small)
    small.change_params(training={"epochs": 5000, "patience": 5000})
    small.kill_when(lambda: "epoch 5," in small.log(TRAINING, "custom"), "snakemake", "models", "--cores", "1")
    small.change_params(training={"epochs": 3, "patience": None})
    assert weights(small) == good and TRAINING not in small.planned()


def test_a_temporary_experiment_leaves_its_run_in_the_workspace_and_the_tables_as_they_are(small):
    before = small.run("vltint", "table", "--format", "csv").output
    small.run("dvc", "exp", "run", "--temp", "--name", "aside", "-S", "training.learning_rate=0.02")
    client, _ = small.mlflow_runs("custom/d", "tags.in_tables = 'true'")
    (run,) = small.mlflow_runs("custom/d", "params.training.learning_rate = '0.02'")[1].values()
    assert run.data.tags["dvc_experiment"] == "aside" and "val/mart/C" in run.data.metrics
    assert "predictions.val.json" in {file.path for file in client.list_artifacts(run.info.run_id)}
    assert small.run("vltint", "table", "--format", "csv").output == before


def test_scores_reach_a_store_whose_artifacts_cannot_be_written(small, tmp_path):
    from mlflow import MlflowClient

    address = f"sqlite:///{tmp_path / 'shared.db'}"
    (tmp_path / "no folder").touch()
    client = MlflowClient(address)
    experiment = client.create_experiment("custom/d", (tmp_path / "no folder/artifacts").as_uri())
    assert "MLflow could not be updated" in small.snakemake(MLFLOW_TRACKING_URI=address).output
    (run,) = client.search_runs([experiment])
    assert run.data.metrics["val/mart/C"] == small.json("results/custom/summary.json")["d"]["val"]["env"]["mart"]["C"]
    assert "Environment only" in small.run("vltint", "table", MLFLOW_TRACKING_URI=address).output


def schema_of(database):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute("SELECT version_num FROM alembic_version").fetchone()[0]


def step_back(database):
    """As an older MLflow would have left it."""
    from alembic import command
    from mlflow.store.db.utils import _get_alembic_config

    command.downgrade(_get_alembic_config(f"sqlite:///{database}"), "-1")


def test_an_older_mlflows_database_is_backed_up_and_migrated_and_a_servers_is_left_alone(small, tmp_path):
    table, newest = small.run("vltint", "table").output, schema_of(small / "mlflow.db")
    step_back(small / "mlflow.db")
    older, shared = schema_of(small / "mlflow.db"), shutil.copy(small / "mlflow.db", tmp_path / "shared.db")
    refused = small.run("vltint", "table", check=False, MLFLOW_TRACKING_URI=f"sqlite:///{shared}")
    assert refused.status == 2 and "Traceback" not in refused.output and schema_of(shared) == older != newest

    assert small.run("vltint", "table").output.endswith(table) and schema_of(small / "mlflow.db") == newest
    assert [schema_of(backup) for backup in small.root.glob("mlflow.db.backup.*")] == [older]


def test_a_later_mlflows_database_is_left_as_it_is(small):
    small.run("vltint", "table")  # which points the copy's artifacts at its own folder
    with closing(sqlite3.connect(small / "mlflow.db")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = 'ffffffffffff'")
    before = (small / "mlflow.db").read_bytes()
    refused = small.run("vltint", "table", check=False)
    assert refused.status == 2 and "another version of MLflow" in refused.output
    assert (small / "mlflow.db").read_bytes() == before
