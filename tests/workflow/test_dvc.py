import csv
import json
import re
import shutil
import socket

import pytest
import requests
from requests.adapters import HTTPAdapter, Retry
from workspaces import Workspace, evaluation_of


def stale(workspace):
    return set(json.loads(workspace.run("dvc", "status", "--json").output))


def entered(outcome):
    return re.findall(r"Running stage '(\w+)'", outcome.output)


@pytest.fixture
def clone(checkout, tmp_path):
    """A fresh clone that has pulled the checkout's results."""
    assert checkout.run("dvc", "repro").jobs == set()
    checkout.run("dvc", "remote", "add", "--default", "store", tmp_path / "remote")
    checkout.run("dvc", "push")
    checkout.commit()
    checkout.run("git", "clone", "--quiet", checkout.root, tmp_path / "clone")
    clone = Workspace(tmp_path / "clone")
    clone.run("dvc", "pull")
    return clone


def test_results_travel_through_dvc_and_both_commands_agree(checkout, clone):
    assert not {"data", "results"} & {path.split("/")[0] for path in checkout.run("git", "ls-files").output.split()}
    assert clone.snakemake().jobs == {"track"}
    assert entered(clone.run("dvc", "repro")) == ["link"] and stale(clone) == set()
    original, rebuilt = checkout.mlflow_runs()[1], clone.mlflow_runs()[1]
    assert {name: run.data.metrics for name, run in rebuilt.items()} == {
        name: run.data.metrics for name, run in original.items()
    }

    clone.change_params(variant_settings={"env": {"training": {"learning_rate": 0.0001}}})
    assert stale(clone) == {"link", "models", "reports"}
    outcome = clone.run("dvc", "repro")
    assert outcome.work == {"train/sample/env/0", *evaluation_of("env")}
    assert entered(outcome) == ["link", "models", "reports"] and stale(clone) == set()
    assert clone.snakemake().jobs == set()
    assert len(clone.mlflow_runs()[1]) == 2
    assert "learning_rate" in clone.run("dvc", "params", "diff").output
    summary = "results/sample/summary.json"
    changed = json.loads(clone.run("dvc", "metrics", "diff", "--targets", summary, "--json").output)[summary]
    assert {key.split(".")[2] for key in changed} == {"env"}
    assert "val_CIDEr" in clone.run("dvc", "plots", "show", "--json").output


def test_status_names_the_stages_that_a_change_touches(checkout):
    checkout.run("dvc", "repro")
    assert stale(checkout) == set()
    for path, stages in {
        "vltint/reporting/tables.py": {"reports"},
        "workflow/rules/report.smk": {"reports"},
        "vltint/models/ham.py": {"models", "reports"},
        "vltint/features/pixels.py": {"features", "reports"},
    }.items():
        original = (checkout / path).read_text()
        checkout.append(path)
        assert stale(checkout) == stages, path
        (checkout / path).write_text(original)
    checkout.change_params(decoding={"beam": 2})
    assert stale(checkout) == {"link", "models", "reports"}  # a model's folder holds its decoding
    checkout.change_params(extractors={"snippets": 5})
    assert "features" in stale(checkout)


def test_repro_enters_only_the_reports_after_an_edit_to_table_code(checkout):
    checkout.run("dvc", "repro")
    checkout.append("vltint/reporting/tables.py")
    outcome = checkout.run("dvc", "repro")
    assert entered(outcome) == ["reports"] and "html_report" in outcome.jobs and stale(checkout) == set()


def test_the_users_files_are_watched(checkout):
    shutil.copy(checkout / "raw/sample/test.json", checkout / "mine.json")
    checkout.change_params(systems={"mine": {"sample": {"test": "mine.json"}}})
    checkout.run("dvc", "repro")
    checkout.append("mine.json", "\n")
    assert stale(checkout) == {"reports"}
    (checkout / "mine.json").unlink()
    assert "mine.json is not on this machine" in checkout.snakemake().output
    assert checkout.run("dvc", "repro").jobs == set()


def test_an_experiment_runs_on_a_new_workspace_and_shows_in_a_few_columns(tmp_path, cli):
    assert cli("init", tmp_path / "new", "--variant", "env")[0] == 0
    workspace = Workspace(tmp_path / "new")
    small = ["++datasets.sample.synthetic.videos={train: 8, val: 2, test: 2}", "training.epochs=1"]
    workspace.run(
        "dvc", "exp", "run", *(part for setting in [*small, "training.learning_rate=0.02"] for part in ("-S", setting))
    )
    assert (
        workspace.json("results/sample/models/sample/env/seed0/run.json")["settings"]["training"]["learning_rate"]
        == 0.02
    )
    shown = workspace.run("dvc", "exp", "show", "--csv").output
    row = next(csv.DictReader(shown[shown.index("Experiment,") :].splitlines()))
    cider = workspace.json("results/sample/summary.json")["sample"]["test"]["env"]["mart"]["C"]
    assert float(row["test.C"]) == round(cider, 2) and row["training.learning_rate"] == "0.02"
    name = workspace.mlflow_runs()[1]["env/seed0"].data.tags["dvc_experiment"]
    assert name in workspace.run("dvc", "exp", "list", "--name-only").output.split()
    assert len(row) < 40 and stale(workspace) == set()


def test_the_ui_serves_the_pulled_runs_with_no_workflow_run(checkout, clone):
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    browser, api = requests.Session(), f"http://127.0.0.1:{port}/api/2.0/mlflow"
    browser.trust_env = False
    browser.mount("http://", HTTPAdapter(max_retries=Retry(connect=180, total=None, backoff_factor=1, backoff_max=1)))
    with clone.running("vltint", "ui", "--port", str(port)):
        found = browser.get(f"{api}/experiments/get-by-name?experiment_name=sample/sample", timeout=120).json()
        search = {"experiment_ids": [found["experiment"]["experiment_id"]]}
        runs = browser.post(f"{api}/runs/search", json=search, timeout=120).json()["runs"]
    assert sorted(run["info"]["run_name"] for run in runs) == sorted(checkout.mlflow_runs()[1])
