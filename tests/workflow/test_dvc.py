import json
import socket

import pytest
import requests
from requests.adapters import HTTPAdapter, Retry
from workspaces import REPORTS, Workspace


@pytest.fixture
def clone(checkout, tmp_path):
    """A fresh clone that has pulled the checkout's results."""
    assert checkout.run("dvc", "repro").scheduled == set()
    checkout.run("dvc", "remote", "add", "--default", "store", tmp_path / "remote")
    checkout.run("dvc", "push")
    checkout.commit()
    checkout.run("git", "clone", "--quiet", checkout.root, tmp_path / "clone")
    clone = Workspace(tmp_path / "clone")
    clone.run("dvc", "pull")
    return clone


def test_results_travel_through_dvc_and_both_commands_agree(checkout, clone):
    assert not {"data", "results"} & {path.split("/")[0] for path in checkout.run("git", "ls-files").output.split()}
    assert clone.snakemake().scheduled == {"track"}
    original, rebuilt = checkout.mlflow_runs()[1], clone.mlflow_runs()[1]
    assert {name: run.data.metrics for name, run in rebuilt.items()} == {
        name: run.data.metrics for name, run in original.items()
    }

    clone.change_params(variant_settings={"env": {"training": {"learning_rate": 0.0001}}})
    assert clone.run("dvc", "repro").scheduled == {"train/sample/env/0", "predict/sample/env/0", *REPORTS}
    assert clone.snakemake().scheduled == set()
    assert len(clone.mlflow_runs()[1]) == 2
    assert "learning_rate" in clone.run("dvc", "params", "diff").output
    changed = json.loads(clone.run("dvc", "metrics", "diff", "--json").output)["results/sample/summary.json"]
    assert {key.split(".")[2] for key in changed} == {"env"}
    assert "val_CIDEr" in clone.run("dvc", "plots", "show", "--json").output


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
