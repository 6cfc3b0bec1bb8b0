"""Workspaces that earlier releases built, with their own code."""

import ast
import json
import shutil
import sys

import pandas as pd
import pytest
import yaml
from manual import REPOSITORY, example_blocks
from releases import COMMITS, run_released, source_of
from workspaces import CUT_DOWN, Workspace, built_once, rule_of, work

import vltint
from vltint.config.merging import merged

MODELS = "results/sample/models/sample"
COMMENT = "# Why we chose these.\n"
BOTH = pytest.mark.parametrize("version", COMMITS)


@pytest.fixture
def release(version, tmp_path_factory):
    return source_of(version, tmp_path_factory)


@pytest.fixture
def old(version, release, tmp_path_factory, tmp_path):
    def build(workspace):
        run_released(release, workspace, "init", ".")
        (workspace / "summary_decoder.py").write_text(example_blocks("parts.md", "python")[1])
        own = yaml.safe_load(example_blocks("parts.md", "yaml")[1])
        (workspace / "theirs.json").write_text(json.dumps({"test-0000": ["the red player kicks the ball"]}))
        own |= {"systems": {"theirs": {"sample": {"test": "theirs.json"}}}, "variants": ["vltint", "env", "summary"]}
        params = merged(CUT_DOWN, own | {"format": 1, "decoding": {"beam": 2, "block_ngrams": 2}})
        (workspace / "params.yaml").write_text(COMMENT + yaml.safe_dump(params))
        return run_released(release, workspace, "run", ".")

    return Workspace(built_once(tmp_path_factory, f"old-{version}", build).copy_to(tmp_path / "old"))


def costly(jobs):
    """Without scoring and the rows that need no model, which take seconds, and the new checks on swapped videos."""
    return {job for job in work(jobs) if not job.startswith("score") and "~" not in job and "/given" not in job}


def stored(workspace):
    files = [*workspace.root.glob("data/*/*/features/*"), *workspace.root.glob(f"{MODELS}/*/*/model.*")]
    return {file: file.read_bytes() for file in files}


def trainings(workspace):
    return {job.split("/")[2] for job in workspace.planned() if rule_of(job) == "train"}


def reword_raised_messages(folder):
    count = 0
    for path in folder.glob("*.py"):
        tree = ast.parse(path.read_text())
        raised = (node for each in ast.walk(tree) if isinstance(each, ast.Raise) for node in ast.walk(each))
        formats = {id(n) for v in ast.walk(tree) if getattr(v, "format_spec", None) for n in ast.walk(v.format_spec)}
        for text in (
            n for n in raised if isinstance(n, ast.Constant) and isinstance(n.value, str) and id(n) not in formats
        ):
            text.value, count = text.value + " Reworded.", count + 1
        path.write_text(ast.unparse(tree))
    return count


@BOTH
def test_it_opens_with_one_run_and_nothing_costly_is_redone(old, version, tmp_path):
    everything, before, runs = old.files(), stored(old), old.mlflow_runs()[1]
    scores = pd.json_normalize(old.json("results/sample/summary.json")).iloc[0].dropna()  # 0.1's METEOR needed Java
    assert "Models kept: 3." in old.run("vltint", "run", ".", "--dry-run").output and old.files() == everything

    outcome = old.run("vltint", "run", ".")
    assert costly(outcome.jobs | outcome.put_back) == set() and stored(old) == before
    now = pd.json_normalize(old.json("results/sample/summary.json")).iloc[0]
    assert now.notna().all() and now[scores.index].to_dict() == pytest.approx(scores.to_dict())
    assert {n: r.info.run_id for n, r in old.mlflow_runs()[1].items()} == {n: r.info.run_id for n, r in runs.items()}
    assert old.text("params.yaml").startswith(COMMENT) and yaml.safe_load(old.text("params.yaml"))["format"] == 2
    table = old.text("results/sample/tables/main.sample.test.mart.md")
    assert ("vouched for by file times: summary." in table) == ("vouched" in table) == (version == "0.1")
    shared = b"".join(path.read_bytes() for path in (old / "data").rglob("*") if path.is_file())
    assert b"/9j/4AAQ" not in shared and sys.prefix.encode() not in shared
    again = old.run("vltint", "run", ".").output
    assert "Nothing to be done" in again and "Upgrade" not in again

    edited = shutil.copytree(REPOSITORY / "vltint", tmp_path / "edited/vltint")
    shutil.copytree(REPOSITORY / "workflow", tmp_path / "edited/workflow")
    assert reword_raised_messages(edited / "data") > 100
    assert "Nothing to be done" in old.run("snakemake", "-n", PYTHONPATH=str(edited.parent)).output
    (edited / "data/video.py").write_text((edited / "data/video.py").read_text().replace("BICUBIC", "AREA"))
    assert "rule extract" in old.run("snakemake", "-n", PYTHONPATH=str(edited.parent)).output

    # Its feature files count as current one by one, too.
    shutil.copy(old / "raw/sample/videos/val-0000.mp4", old / "raw/sample/videos/test-0000.mp4")
    old.snakemake("features")
    assert "extracted 1 of its 22" in old.log("extract/sample/0")


def test_all_that_the_manual_of_0_2_shows_keeps_its_features_models_and_scores(tmp_path_factory, tmp_path):
    """Its encoder, loss term, decoder, sweep, subtitle stream, system and rule, as that release's pages give them."""
    release, old = source_of("0.2", tmp_path_factory), Workspace(tmp_path)

    def block(page, language, number):
        return example_blocks(release / "docs" / page, language)[number]

    run_released(release, old, "init", ".")
    for name, place in (
        ("gated", ("extending.md", 0)),
        ("spread", ("parts.md", 0)),
        ("summary_decoder", ("parts.md", 1)),
    ):
        (old / f"{name}.py").write_text(block(place[0], "python", place[1]))
    (old / "Snakefile").write_text(
        old.text("Snakefile") + '        "lengths.txt",\n\n' + block("workflow.md", "python", 0)
    )
    (old / "theirs.json").write_text(json.dumps({"test-0000": ["The red player kicks the ball."]}))
    (old / "subtitles").mkdir()
    for split, count in CUT_DOWN["datasets"]["sample"]["synthetic"]["videos"].items():
        for number in range(count):
            (old / f"subtitles/{split}-{number:04}.srt").write_text(
                f"1\n00:00:01,000 --> 00:00:03,000\nGo {number % 2}!\n"
            )
    params = CUT_DOWN
    for page, number in (("parts.md", 0), ("parts.md", 1), ("extending.md", 0)):
        params = merged(params, yaml.safe_load(block(page, "yaml", number)))
    changes = {
        "variants": ["vltint", "gated", "spread", "summary", "retrieval"],
        "seeds": [0],
        "datasets": {"sample": {"streams": {"speech": "subtitles/{id}.srt"}}},
        "variant_settings": {"spread": {"model": {"streams": ["environment", "speech"]}}},
        "systems": {"My system (2026)": {"sample": {"test": "theirs.json"}}},
    }
    (old / "params.yaml").write_text(yaml.safe_dump(merged(params, changes)))
    run_released(release, old, "run", ".")
    before, scores, runs = stored(old), old.json("results/sample/summary.json"), old.mlflow_runs()[1]
    streams = old.root.glob("data/*/*/streams/**/*.safetensors")
    before |= {file: file.read_bytes() for file in streams if ".provenance" not in file.parts}  # records are rewritten

    outcome = old.run("vltint", "run", ".")
    assert costly(outcome.jobs | outcome.put_back) == set()
    assert {file: file.read_bytes() for file in before} == before and old.json("results/sample/summary.json") == scores
    assert {n: r.info.run_id for n, r in old.mlflow_runs()[1].items()} == {n: r.info.run_id for n, r in runs.items()}
    assert (
        "words a sentence" in old.text("lengths.txt") and "Nothing to be done" in old.run("vltint", "run", ".").output
    )


@BOTH
def test_the_upgrade_alone_makes_its_models_caption_as_they_were_scored(old):
    old.run("vltint", "upgrade")
    captioner = vltint.Captioner(old / f"{MODELS}/vltint/seed0")
    for name, events in old.json("results/sample/evaluations/sample/vltint/seed0/predictions.val.json")[
        "results"
    ].items():
        written = captioner.caption(old / f"raw/sample/videos/{name}.mp4", [event["timestamp"] for event in events])
        assert [event.sentence for event in written] == [event["sentence"] for event in events]
    assert "up to date" in old.run("vltint", "upgrade").output


@BOTH
def test_what_has_changed_since_is_stale_and_only_code_can_be_accepted(old, version):
    old.change_params(variant_settings={"env": {"training": {"learning_rate": 0.5}}})
    old.append("summary_decoder.py")
    assert "will be trained again: 1." in old.run("vltint", "upgrade").output and trainings(old) == {"env", "summary"}
    old.run("vltint", "accept")
    assert trainings(old) == {"env"}
    old.change_params(variant_settings={"env": {"training": {"learning_rate": 0.01}}})
    old.run("vltint", "upgrade")
    assert trainings(old) == set()
    weights = old / f"{MODELS}/vltint/seed0/model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-1] + bytes([weights.read_bytes()[-1] ^ 1]))
    assert trainings(old) == {"vltint"}


@pytest.mark.parametrize("version", ["0.2"])
def test_what_its_accept_vouched_for_is_kept_and_what_an_edited_package_made_is_not(old, release, tmp_path):
    edited = shutil.copytree(release, tmp_path / "edited", symlinks=True)
    Workspace(edited).append("vltint/models/ham.py")
    run_released(edited, old, "run", ".", f"{MODELS}/env/seed0/model.json")
    old.append("summary_decoder.py")
    record = old.text(path := f"{MODELS}/env/seed0/.provenance/model.json")
    shutil.move(old / f"{MODELS}/env", tmp_path / "env")  # so that accept does not see it
    run_released(release, old, "accept")
    shutil.move(tmp_path / "env", old / f"{MODELS}/env")
    old.run("vltint", "upgrade")
    assert trainings(old) == {"env"} and "vouched" not in record + old.text(path)
    assert old.json(f"{MODELS}/summary/seed0/.provenance/model.json")["vouched"] == "vltint accept"


@pytest.mark.parametrize("version", ["0.2"])
def test_todays_package_with_an_edit_takes_no_old_result_of_that_code(old, tmp_path):
    edited = Workspace(tmp_path / "edited")
    edited.copy_source()
    edited.append("vltint/models/ham.py")
    old.run("vltint", "upgrade", PYTHONPATH=str(edited.root))
    planned = old.run("snakemake", "-n", PYTHONPATH=str(edited.root)).output
    assert "rule train" in planned and "rule extract" not in planned and trainings(old) == set()


@BOTH
def test_an_upgrade_that_is_killed_after_any_write_goes_on(old, tmp_path):
    """Each attempt dies after twice as many writes as the last, until one gets through."""
    script = (
        "import os, sys, pathlib; from vltint.cli.main import main\n"
        "replace, left = pathlib.Path.replace, [int(sys.argv[1])]\n"
        "def dying(*paths):\n"
        "    replace(*paths); left[0] -= 1\n"
        "    left[0] or os._exit(9)\n"
        "pathlib.Path.replace = dying; main(['upgrade'])"
    )
    statuses = []
    while 0 not in statuses:
        statuses.append(old.run("python", "-c", script, 2 ** len(statuses), check=False).status)
    assert set(statuses[:-1]) == {9} and len(statuses) > 4 and costly(old.planned()) == set()


@BOTH
def test_without_its_raw_files_it_upgrades_under_dvc(old):
    shutil.rmtree(old / "raw")
    (old / "theirs.json").unlink()
    scores = old.json(path := "results/sample/evaluations/sample/theirs/given/scores.test.json")
    assert costly(old.run("dvc", "repro").jobs) == set() and old.json(path) == scores
    assert old.run("dvc", "repro").jobs == set() and "up to date" in old.run("dvc", "status").output


@BOTH
def test_its_unfinished_training_resumes(old, release, monkeypatch):
    params = merged(
        yaml.safe_load(old.text("params.yaml")),
        {"variant_settings": {"env": {"training": {"epochs": 30, "patience": 30}}}},
    )
    (old / "params.yaml").write_text(yaml.safe_dump(params))
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(release))
        old.kill_when(
            lambda: "epoch 4," in old.log("train/sample/env/0"), sys.executable, "-m", "vltint", "run", ".", "models"
        )
    assert old.run("vltint", "run", ".", "models").work == {"train/sample/env/0"}
    assert "resuming after epoch" in old.log("train/sample/env/0")


def test_the_next_release_carries_results_over_by_its_file_of_hashes(checkout):
    (checkout / "vltint/_version.py").write_text('VERSION = "0.99.0"\n')
    for path in ("vltint/models/vltint.py", "vltint/features/pixels.py", "vltint/metrics/rouge.py"):
        checkout.append(path)
    checkout.run("python", "-m", "vltint._upgrade.releases")
    release = checkout / "vltint/_upgrade/releases/0.99.0.json"
    release.write_text(json.dumps(json.loads(release.read_text()) | {"changes": ["score"]}))
    assert set(map(rule_of, checkout.snakemake().work)) == {"score"}

    (checkout / "vltint/_version.py").write_text('VERSION = "0.98.0"\n')
    refused = checkout.snakemake(check=False)
    assert refused.status == 2 and "is of vltint 0.99.0" in refused.output
