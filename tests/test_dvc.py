import json

from workspaces import REPORTS, Workspace


def test_results_travel_through_dvc_and_both_commands_agree(checkout, tmp_path):
    assert checkout.run("dvc", "repro").scheduled == set()
    checkout.run("dvc", "remote", "add", "--default", "store", tmp_path / "remote")
    checkout.run("dvc", "push")
    checkout.commit()
    assert not {"data", "results"} & {path.split("/")[0] for path in checkout.run("git", "ls-files").output.split()}

    checkout.run("git", "clone", "--quiet", checkout.root, tmp_path / "clone")
    clone = Workspace(tmp_path / "clone")
    clone.run("dvc", "pull")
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
