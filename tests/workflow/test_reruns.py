"""What runs again after a change, and what does not."""

import csv
import os
import shutil
import socket
from urllib.parse import quote

import pytest
import yaml
from manual import example_blocks
from workspaces import evaluation_of, rule_of, work

from vltint.config.merging import merged

TRAININGS = {"train/sample/vltint/0", "train/sample/env/0"}
SPLITS = {"train": "raw/sample/train.json", "val": "raw/sample/val.json"}


def test_the_study_ends_in_tables_and_a_second_run_does_nothing(checkout):
    table = checkout / "results/sample/tables/main.sample.test.mart"
    assert all("synthetic" in table.with_name(table.name + end).read_text().lower() for end in (".tex", ".md", ".csv"))
    assert set(checkout.json("results/sample/summary.json")["sample"]["test"]) == {"vltint", "env", "swapped-video"}
    assert "Nothing to be done" in checkout.snakemake().output


def test_another_protocol_scores_again_and_trains_nothing(checkout):
    checkout.change_params(datasets={"sample": {"protocols": ["mart", "coco"]}})
    assert set(map(rule_of, checkout.snakemake().work)) == {"read_annotations", "score"}
    assert checkout.json("results/sample/summary.json")["sample"]["val"]["vltint"]["coco"]["M"] > 0
    assert "main.sample.val.coco.tex" in checkout.tables() and "main.sample.val.vltint.tex" not in checkout.tables()
    checkout.change_params(datasets={"sample": {"protocols": ["coco"]}})
    assert "train/sample/vltint/0" in checkout.planned()  # the first protocol picks the epoch


def test_tables_summary_mlflow_and_the_score_command_agree(built, cli, without_java):
    summary = built.json("results/sample/summary.json")["sample"]["test"]["vltint"]["vltint"]
    rows = csv.DictReader((built / "results/sample/tables/main.sample.test.vltint.csv").read_text().splitlines())
    row = next(row for row in rows if row["model"] == "vltint")
    client, runs = built.mlflow_runs()
    run = runs["vltint/seed0"]
    assert summary["R"] > 0
    for metric in ("B@4", "M", "C", "R", "R@4", "Div@2"):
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
        "statistics",
    }


def test_a_learning_rate_reruns_one_variant_even_without_local_state(checkout):
    for folder in (".snakemake", ".vltint", "raw"):
        shutil.rmtree(checkout / folder)
    checkout.change_params(variant_settings={"env": {"training": {"learning_rate": 0.02}}})
    assert checkout.snakemake().work == {"train/sample/env/0", *evaluation_of("env")}
    assert checkout.mlflow_runs()[1]["env/seed0"].data.params["training.learning_rate"] == "0.02"


def test_a_new_seed_runs_only_the_new_jobs(checkout):
    checkout.change_params(seeds=[0, 1], variants=["vltint"])
    new = {"train/sample/vltint/1", *evaluation_of("vltint", 1), *evaluation_of("swapped-video", 1)}
    assert checkout.snakemake().work == new
    assert not any(name.startswith("streams") for name in checkout.tables())
    assert " ± " in (checkout / "results/sample/tables/main.sample.test.mart.md").read_text().splitlines()[-1]
    assert checkout.mlflow_runs()[1]["env/seed0"].data.tags["in_tables"] == "false"


def test_a_variant_with_a_new_stream_retrains_no_other(checkout):
    checkout.change_params(variants=["vltint", "env", "detector-words"])
    ran = checkout.snakemake().jobs
    assert {job for job in ran if job.startswith(("train", "predict"))} == {
        "train/sample/detector-words/0",
        "predict/sample/detector-words/seed0",
        "predict/sample/swapped-video~detector-words/seed0",
    }


def test_the_manuals_decoder_and_another_system_become_rows(checkout):
    (checkout / "summary_decoder.py").write_text(example_blocks("parts.md", "python")[1])
    name = "=A & <b>50%_</b>"
    checkout.change_params(
        **merged(
            yaml.safe_load(example_blocks("parts.md", "yaml")[1]),
            {"systems": {name: {"sample": {"test": "raw/sample/test.json"}}}},
        )
    )
    given = {f"{step}_for_sample_test/sample/{quote(name, safe='')}/given" for step in ("predict", "score")}
    assert checkout.snakemake().work == {"train/sample/summary/0", *evaluation_of("summary"), *given}
    scores = checkout.json("results/sample/summary.json")["sample"]["test"]
    assert scores[name]["mart"]["B@4"] == pytest.approx(100) and scores["summary"]["mart"]["R"] > 0
    assert "<b>50%" not in (checkout / "results/sample/report.html").read_text()
    checkout.append("summary_decoder.py")
    assert checkout.planned() & {"train/sample/summary/0", "train/sample/vltint/0"} == {"train/sample/summary/0"}


def test_decoding_settings_do_not_retrain(checkout):
    checkout.change_params(variant_settings={"env": {"decoding": {"beam": 2, "block_ngrams": 3}}})
    assert checkout.snakemake().work == evaluation_of("env")
    assert "Environment only (beam 2, no repeated 3-grams)" in (
        checkout / "results/sample/tables/streams.sample.val.mart.md"
    ).read_text().replace("‡", "")


def test_touching_and_deleting_local_state_rerun_nothing(checkout):
    shutil.rmtree(checkout / ".snakemake")
    # Results first, so that every input is newer than what was made from it.
    for folder in ("results", "data", "raw", "vltint", "workflow"):
        for path in (checkout / folder).rglob("*"):
            os.utime(path, follow_symlinks=False)
    small = ["--workflow-profile", "none", "--max-checksum-file-size", "10"]
    assert checkout.planned() == checkout.planned(*small) == set()


def test_comments_and_other_stages_schemas_rerun_nothing(checkout):
    for path in (*(checkout / "vltint").rglob("*.py"), *(checkout / "workflow").rglob("*.smk")):
        path.write_text("# A comment.\n" + path.read_text().replace('"""Keeps the members', '"""Retains the members'))
    checkout.append("vltint/models/decoders/xl.py")  # which no variant here uses
    checkout.append("vltint/config/names.py", '\nDECODERS["another"] = "vltint.models.decoders.xl:XLDecoder"\n')
    assert checkout.planned() == set()
    checkout.append("vltint/config/tables.py")
    assert work(checkout.planned()) == set()
    checkout.append("vltint/systems/trained.py")  # not config/decoding.py, by which a training validates too
    assert set(map(rule_of, work(checkout.planned()))) == {"predict", "score"}
    checkout.append("vltint/config/training.py")
    assert set(map(rule_of, work(checkout.planned()))) == {"train", "predict", "score", "inspect_attention"}


def test_code_reruns_its_own_stage_and_can_be_accepted(checkout):
    checkout.append("vltint/reporting/tables.py")
    planned = checkout.planned()
    assert work(planned) == set() and {"score_table/main.sample.val.mart", "html_report"} <= planned
    checkout.append("vltint/models/ham.py")
    assert checkout.planned() >= TRAININGS and "extract/sample/0" not in checkout.planned()
    checkout.append("vltint/features/pixels.py")
    checkout.run("vltint", "accept")
    assert work(checkout.planned()) == set()
    shutil.rmtree(checkout / ".vltint/kept")
    (checkout / "data/sample/sample/features/val-0000.safetensors").unlink()
    assert checkout.snakemake("models").jobs == {"extract/sample/0", "index_features/sample"}
    assert "extracted 1 of its 22" in checkout.log("extract/sample/0")
    checkout.append("vltint/models/ham.py")
    assert checkout.planned() >= TRAININGS


def test_a_replaced_test_video_is_the_only_one_extracted_and_retrains_nothing(checkout):
    shutil.copy2(checkout / "raw/sample/videos/val-0000.mp4", checkout / "raw/sample/videos/test-0000.mp4")
    ran = checkout.snakemake().jobs
    assert "extracted 1 of its 22" in checkout.log("extract/sample/0")
    assert "predict/sample/vltint/seed0" in ran and not ran & TRAININGS
    assert checkout.planned() == set()


def test_an_input_swapped_for_an_older_file_is_noticed(checkout):
    captions = checkout / "raw/sample/val.json"
    captions.write_text(captions.read_text().replace("player", "keeper", 1))
    os.utime(captions, (1, 1))
    assert "Updated input files: raw/sample/val.json" in checkout.snakemake("--dry-run").output


def test_a_changed_source_is_noticed_where_the_raw_files_are_absent(checkout):
    shutil.rmtree(checkout / "raw")
    assert checkout.planned() == set()
    checkout.change_params(datasets={"sample": {"synthetic": {"seed": 1}}})
    assert checkout.planned() >= {"draw_sample/sample", "extract/sample/0", *TRAININGS}


def test_a_corrected_caption_retrains_and_extracts_nothing(checkout):
    checkout.change_params(variants=["vltint"])
    captions = checkout / "raw/sample/train.json"
    captions.write_text(captions.read_text().replace("player", "keeper", 1))
    (checkout / "results/sample/tables/notes.txt").write_text("mine")
    ran = checkout.snakemake("models").jobs
    assert {"embed_text/sample", "train/sample/vltint/0"} <= ran and "extract/sample/0" not in ran
    # A partial run leaves no stale table behind.
    assert checkout.tables() == {"notes.txt"}
    assert not any(
        (checkout / f"results/sample/{name}").exists() for name in ("summary.json", "metrics.json", "report.html")
    )


def test_an_edited_or_deleted_result_is_made_again(checkout):
    table = checkout / "results/sample/tables/main.sample.val.mart.tex"
    original = table.read_text()
    table.write_text(original.replace("VLTinT", "VLTint"))
    (checkout / "results/sample/report.html").unlink()
    assert checkout.snakemake().jobs == {"score_table/main.sample.val.mart", "gather_tables", "html_report"}
    assert table.read_text() == original

    weights = checkout / "results/sample/models/sample/env/seed0/model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-1] + bytes([weights.read_bytes()[-1] ^ 1]))
    assert checkout.planned() & TRAININGS == {"train/sample/env/0"}
    shutil.rmtree(checkout / "results/sample/models/sample/vltint")
    assert checkout.planned() >= TRAININGS


def test_forcing_a_rule_runs_it(checkout):
    outcome = checkout.snakemake("features", "--forcerun", "extract")
    assert "extracted 22 of its 22" in checkout.log("extract/sample/0")
    assert outcome.jobs == {"extract/sample/0", "index_features/sample"}


def test_an_unreachable_server_warns_and_loses_nothing(checkout):
    checkout.change_params(variant_settings={"env": {"training": {"epochs": 1}}})
    with socket.socket() as closed:  # bound, so that the port is ours, but not listening
        closed.bind(("127.0.0.1", 0))
        outcome = checkout.snakemake(MLFLOW_TRACKING_URI=f"http://127.0.0.1:{closed.getsockname()[1]}")
    assert "MLflow could not be updated" in outcome.output and "summary" in outcome.jobs
    assert checkout.snakemake().jobs == {"track"}
    assert checkout.mlflow_runs()[1]["env/seed0"].data.params["training.epochs"] == "1"


def test_a_mistyped_setting_stops_before_any_job(checkout):
    checkout.change_params(training={"learning_rte": 1})
    outcome = checkout.snakemake(check=False)
    assert outcome.status == 2 and "Did you mean 'learning_rate'?" in outcome.output
    assert "Traceback" not in outcome.output


@pytest.mark.parametrize(
    ("changes", "setting"),
    [
        ({"systems": {"mine": {"sample": {"test": "absent.json"}}}}, "systems.mine.sample.test"),
        ({"datasets": {"d": {"splits": SPLITS, "videos": "absent"}}}, "datasets.d.videos"),
        ({"datasets": {"d": {"splits": SPLITS, "videos": "absent.tar"}}}, "datasets.d.videos"),
        ({"datasets": {"d": {"splits": SPLITS | {"val": "absent.json"}, "videos": "raw"}}}, "datasets.d.splits.val"),
        (
            {
                "variants": ["env"],
                "datasets": {"d": {"splits": SPLITS, "features": {"kind": "generic", "environment": "absent"}}},
            },
            "datasets.d.features.environment",
        ),
    ],
)
def test_a_path_that_does_not_exist_stops_the_planning_and_costs_no_table(checkout, changes, setting):
    checkout.change_params(training={"learning_rate": 0.5}, **changes)
    before = checkout.files()
    for options in (["--dry-run"], []):
        outcome = checkout.snakemake(*options, check=False)
        assert outcome.status == 2 and f"{checkout.root}/absent" in outcome.output and setting in outcome.output
    assert checkout.files() == before


def test_a_faulty_systems_file_stops_the_run_before_training_and_leaves_no_stale_table(checkout):
    (checkout / "mine.json").write_text("{")
    checkout.change_params(training={"learning_rate": 0.5}, systems={"mine": {"sample": {"test": "mine.json"}}})
    outcome = checkout.snakemake(check=False)
    assert outcome.status == 2 and "mine.json, line 1" in outcome.output
    assert outcome.jobs == checkout.tables() == set()
