"""What runs again after a change, and what does not."""

import csv
import os
import shutil
import socket

import pytest
import yaml
from manual import example_blocks
from workspaces import REPORTS

from vltint.config.load import merged

TRAININGS = {"train/sample/vltint/0", "train/sample/env/0"}


def test_the_study_ends_in_tables_and_a_second_run_does_nothing(checkout):
    table = checkout / "results/sample/tables/main.sample.test.mart"
    assert all("synthetic" in table.with_name(table.name + suffix).read_text() for suffix in (".tex", ".md", ".csv"))
    assert set(checkout.json("results/sample/summary.json")["sample"]["test"]) == {"vltint", "env", "swapped-video"}
    assert "Nothing to be done" in checkout.snakemake().output


def test_without_java_meteor_is_missing_and_the_user_is_told_first(built):
    assert built.first_output.index("apt install default-jre") < built.first_output.index("epoch 1")
    assert built.json("results/sample/summary.json")["sample"]["val"]["vltint"]["mart"]["M"] is None
    assert "n/a" in (built / "results/sample/tables/main.sample.val.mart.tex").read_text()


def test_installing_java_fills_in_meteor_and_trains_nothing(checkout, java):
    assert checkout.snakemake(java=True).ran == REPORTS
    assert checkout.json("results/sample/summary.json")["sample"]["val"]["vltint"]["mart"]["M"] > 0


def test_tables_summary_mlflow_and_the_score_command_agree(built, cli, without_java):
    summary = built.json("results/sample/summary.json")["sample"]["test"]["vltint"]["vltint"]
    rows = csv.DictReader((built / "results/sample/tables/main.sample.test.vltint.csv").read_text().splitlines())
    row = next(row for row in rows if row["model"] == "vltint")
    client, runs = built.mlflow_runs()
    run = runs["vltint/seed0"]
    assert summary["R"] > 0
    for metric in ("B@4", "C", "R", "R@4", "Div@2"):
        assert float(row[metric]) == summary[metric] == run.data.metrics[f"test/vltint/{metric.replace('@', '')}"]
    predictions = built / "results/sample/evaluations/sample/vltint/seed0/predictions.test.json"
    _, printed, _ = cli("score", predictions, "--references", built / "raw/sample/test.json", "--protocol", "vltint")
    assert f"{summary['C']:.2f}" in printed and row["signature"] in printed

    assert set(runs) == {"vltint/seed0", "env/seed0"}
    assert run.data.params["training.learning_rate"] == "0.01"
    assert run.data.tags["git_commit"] == built.run("git", "rev-parse", "HEAD").output.strip()
    assert run.data.tags["feature_fingerprint"] != runs["env/seed0"].data.tags["feature_fingerprint"]
    assert [point.step for point in client.get_metric_history(run.info.run_id, "val_CIDEr")] == [1, 2, 3]
    assert {file.path for file in client.list_artifacts(run.info.run_id)} == {
        "predictions.val.json",
        "predictions.test.json",
    }


def test_a_learning_rate_reruns_one_variant_even_without_local_state(checkout):
    for folder in (".snakemake", ".vltint", "raw"):
        shutil.rmtree(checkout / folder)
    checkout.change_params(variant_settings={"env": {"training": {"learning_rate": 0.02}}})
    assert checkout.snakemake().scheduled == {"train/sample/env/0", "predict/sample/env/0", *REPORTS}
    assert checkout.mlflow_runs()[1]["env/seed0"].data.params["training.learning_rate"] == "0.02"


def test_a_new_seed_runs_only_the_new_jobs(checkout):
    checkout.change_params(seeds=[0, 1], variants=["vltint"])
    new = {"train/sample/vltint/1", "predict/sample/vltint/1", "predict/sample/swapped-video/1"}
    assert checkout.snakemake().scheduled == new | REPORTS
    assert " ± " in (checkout / "results/sample/tables/main.sample.test.mart.md").read_text().splitlines()[-1]
    assert checkout.mlflow_runs()[1]["env/seed0"].data.tags["in_tables"] == "false"


def test_a_variant_with_a_new_stream_retrains_no_other(checkout):
    checkout.change_params(variants=["vltint", "env", "detector-words"])
    ran = checkout.snakemake().ran
    assert {job for job in ran if job.startswith(("train", "predict"))} == {
        "train/sample/detector-words/0",
        "predict/sample/detector-words/0",
    }


def test_the_manuals_decoder_and_another_system_become_rows(checkout):
    (checkout / "summary_decoder.py").write_text(example_blocks("extending.md", "python")[0])
    name = "=A & <b>50%_</b>"
    checkout.change_params(
        **merged(
            yaml.safe_load(example_blocks("extending.md", "yaml")[1]),
            {"systems": {name: {"sample": {"test": "raw/sample/test.json"}}}},
        )
    )
    assert checkout.snakemake().scheduled == {"train/sample/summary/0", "predict/sample/summary/0", *REPORTS}
    scores = checkout.json("results/sample/summary.json")["sample"]["test"]
    assert scores[name]["mart"]["B@4"] == pytest.approx(100) and scores["summary"]["mart"]["R"] > 0
    assert "<b>50%" not in (checkout / "results/sample/report.html").read_text()
    checkout.append("summary_decoder.py")
    assert checkout.planned() & {"train/sample/summary/0", "train/sample/vltint/0"} == {"train/sample/summary/0"}


def test_decoding_settings_do_not_retrain(checkout):
    checkout.change_params(variant_settings={"env": {"decoding": {"beam": 2, "block_ngrams": 3}}})
    assert checkout.snakemake().scheduled == {"predict/sample/env/0", *REPORTS}
    assert (
        "env (beam 2, no repeated 3-grams)"
        in (checkout / "results/sample/tables/streams.sample.val.mart.md").read_text()
    )


def test_code_reruns_its_own_stage_and_can_be_accepted(checkout):
    for path in checkout.root.rglob("*"):
        os.utime(path, follow_symlinks=False)
    checkout.append("vltint/_models/decoders/xl.py")  # which no variant here uses
    assert checkout.planned() == set()
    checkout.append("vltint/_reporting/tables.py")
    assert checkout.planned() == {"tables", "html_report"}
    checkout.append("vltint/_models/ham.py")
    assert checkout.planned() >= TRAININGS and "extract/sample/0" not in checkout.planned()
    checkout.append("vltint/_extraction/pixels.py")
    checkout.run("vltint", "accept")
    assert checkout.planned() == set()
    (checkout / "data/sample/sample/features/val-0000.safetensors").unlink()
    outcome = checkout.snakemake("features")
    assert "extracted 1 of its 22" in outcome.output and outcome.ran == {"extract/sample/0"}
    checkout.append("vltint/_models/ham.py")
    assert checkout.planned() >= TRAININGS


def test_a_replaced_video_is_the_only_one_extracted(checkout):
    shutil.copy(checkout / "raw/sample/videos/val-0000.mp4", checkout / "raw/sample/videos/test-0000.mp4")
    outcome = checkout.snakemake()
    assert "extracted 1 of its 22" in outcome.output
    assert "predict/sample/vltint/0" in outcome.ran and not outcome.ran & TRAININGS


def test_a_corrected_caption_retrains_and_extracts_nothing(checkout):
    checkout.change_params(variants=["vltint"])
    captions = checkout / "raw/sample/train.json"
    captions.write_text(captions.read_text().replace("player", "keeper", 1))
    (checkout / "results/sample/tables/notes.txt").write_text("mine")
    ran = checkout.snakemake("models").ran
    assert {"embed_text/sample", "train/sample/vltint/0"} <= ran and "extract/sample/0" not in ran
    # A partial run leaves no stale table behind.
    assert [path.name for path in checkout.root.glob("results/sample/tables/[!.]*")] == ["notes.txt"]


def test_an_edited_or_deleted_result_is_made_again(checkout):
    table = checkout / "results/sample/tables/main.sample.val.mart.tex"
    original = table.read_text()
    table.write_text(original.replace("vltint", "vltinT"))
    (checkout / "results/sample/report.html").unlink()
    assert checkout.snakemake().ran == {"tables", "html_report"}
    assert table.read_text() == original


def test_forcing_a_rule_runs_it(checkout):
    outcome = checkout.snakemake("features", "--forcerun", "extract")
    assert "extracted 22 of its 22" in outcome.output and outcome.ran == {"extract/sample/0"}


def test_an_unreachable_server_warns_and_loses_nothing(checkout):
    checkout.change_params(variant_settings={"env": {"training": {"epochs": 1}}})
    with socket.socket() as closed:  # bound, so that the port is ours, but not listening
        closed.bind(("127.0.0.1", 0))
        outcome = checkout.snakemake(MLFLOW_TRACKING_URI=f"http://127.0.0.1:{closed.getsockname()[1]}")
    assert "MLflow could not be updated" in outcome.output and "tables" in outcome.ran
    assert checkout.snakemake().ran == {"track"}
    assert checkout.mlflow_runs()[1]["env/seed0"].data.params["training.epochs"] == "1"


def test_a_mistyped_setting_stops_before_any_job(checkout):
    checkout.change_params(training={"learning_rte": 1})
    outcome = checkout.snakemake(check=False)
    assert outcome.status == 2 and "Did you mean 'learning_rate'?" in outcome.output
    assert "Traceback" not in outcome.output
