"""The workflow as a Snakemake user meets it: files as targets, dry runs, rules of their own, and reports."""

import re
import shutil
import subprocess
import zipfile

import pytest
from manual import example_blocks
from workspaces import CUT_DOWN, Workspace, evaluation_of, wait_for, work

RESULTS = "results/sample"


@pytest.fixture
def workspace(built, tmp_path, cli):
    """From `vltint init`, with the built study's results."""
    assert cli("init", tmp_path / "mine")[0] == 0
    workspace = Workspace(tmp_path / "mine")
    workspace.change_params(**CUT_DOWN)
    for folder in ("data", "results"):
        shutil.copytree(built / folder, workspace / folder)
    return workspace


@pytest.mark.parametrize("place", ["checkout", "workspace"])
def test_a_file_is_built_by_its_path_with_no_other(place, request):
    here = request.getfixturevalue(place)
    here.change_params(variants=["vltint", "env", "mart", "mle-loss"])
    assert here.snakemake(f"{RESULTS}/models/sample/mart/seed0/model.safetensors").jobs == {"train/sample/mart/0"}
    predictions = f"{RESULTS}/evaluations/sample/mart/seed0/predictions.test.json"
    assert here.snakemake(predictions).jobs == {"predict/sample/mart/seed0"}
    table = f"{RESULTS}/tables/main.sample.test.mart.tex"
    assert here.snakemake(table).jobs == evaluation_of("mart") - {"predict/sample/mart/seed0"} | {
        "score_table/main.sample.test.mart"
    }
    assert "\nMART" in (here / table).read_text()
    assert "Nothing to be done" in here.snakemake(table).output


def test_a_dry_run_names_the_setting_writes_nothing_and_a_users_rule_follows(workspace):
    workspace.append(
        "Snakefile",
        "\nDATA = DATASETS = STUDY = 'names that our rules use too'\n\n" + example_blocks("workflow.md", "python")[0],
    )
    workspace.snakemake("lengths.txt")
    workspace.change_params(variant_settings={"vltint": {"training": {"learning_rate": 0.05}}})
    before = workspace.files()
    output = workspace.run("snakemake", "all", "lengths.txt", "-n").output
    assert "before: training.learning_rate=0.01 now: training.learning_rate=0.05" in output
    assert "rule sentence_lengths:" in output and workspace.files() == before
    changed = {
        "train/sample/vltint/0",
        "inspect_attention/sample",
        *evaluation_of("vltint"),
        *evaluation_of("swapped-video"),
    }
    assert work(workspace.planned()) == changed
    assert "sentence_lengths" in workspace.run("vltint", "run", ".", "lengths.txt").jobs


def test_a_dry_run_works_during_a_run_and_a_second_run_is_refused(checkout):
    checkout.change_params(variant_settings={"env": {"training": {"epochs": 10_000, "patience": 10_000}}})
    with checkout.running("snakemake", "models", "--cores", "1", stderr=subprocess.DEVNULL) as process:
        wait_for(lambda: "epoch 4," in checkout.log("train/sample/env/0"), process)
        assert work(checkout.planned("models")) == {"train/sample/env/0"}
        second = checkout.snakemake("models", check=False)
        assert second.status == 2 and "Another run is active" in second.output


def test_a_run_prints_a_line_per_job_and_ends_with_the_scores_and_the_report(built):
    lines = built.first_output.strip().splitlines()
    counts = [re.match(r"\[(\d+)/(\d+)\]", line) for line in lines if line.startswith("[")]
    assert [int(count[1]) for count in counts] == list(range(1, int(counts[-1][2]) + 1))
    assert len(lines) - len(counts) < 15 and lines[-1] == f"Report: {built / RESULTS}/report.html"
    cider = built.json(f"{RESULTS}/summary.json")["sample"]["test"]["vltint"]["mart"]["C"]
    assert re.search(rf"^vltint .* {cider:.2f} ", built.first_output, re.MULTILINE)
    assert "epoch 3," in built.log("train/sample/vltint/0")


def test_snakemakes_report_holds_the_tables_and_the_curves(workspace):
    workspace.run("snakemake", "track", "--cores", "1")
    workspace.run("snakemake", "--report", "report.zip")
    names = {name.rpartition("/")[2] for name in zipfile.ZipFile(workspace / "report.zip").namelist()}
    assert workspace.tables() - {"notes"} | {"sample.png"} <= names  # the notes have their tables' names


def test_an_onstart_of_the_users_own_leaves_no_stale_table(workspace):
    workspace.append("Snakefile", "\nonstart:\n    raise SystemExit('stopped by the user')\n")
    workspace.change_params(training={"learning_rate": 0.5})
    assert "stopped by the user" in workspace.snakemake(check=False).output
    assert workspace.tables() == set()


@pytest.mark.parametrize(("arguments", "limit"), [((), "None"), (("--max-jobs-per-timespan", "7/1s"), "7")])
def test_only_the_users_own_rate_limit_holds(workspace, arguments, limit):
    shown = "workflow.scheduler.job_rate_limiter and workflow.scheduler.job_rate_limiter.max_jobs"
    workspace.append("Snakefile", f"\nrule shown:\n    run:\n        print('The limit is', {shown})\n")
    assert f"The limit is {limit}\n" in workspace.snakemake("shown", "--force-use-threads", *arguments).output


ASKING = """
checkpoint names:
    output: "names.txt"
    shell: "echo %s > {output}"

rule named:
    input: lambda w: open(checkpoints.names.get().output[0]).read().split()
    %s
"""


@pytest.mark.parametrize("action", ["", 'run: print("done")'])
def test_a_users_finished_checkpoint_is_read_in_planning(workspace, action):
    workspace.append("Snakefile", ASKING % (f"{RESULTS}/models/sample/env/seed0/model.json", action))
    workspace.snakemake("names.txt")
    workspace.change_params(variant_settings={"env": {"training": {"learning_rate": 0.05}}})
    assert workspace.planned("named") == {"train/sample/env/0"}


def test_a_study_with_no_rule_of_the_users_is_planned_once(built):
    assert "Updating checkpoint dependencies" not in built.snakemake("--dry-run").output


def test_a_training_on_the_cpu_sets_the_allocator_and_keeps_the_users_setting(workspace):
    workspace.change_params(variant_settings={"env": {"training": {"learning_rate": 0.05}}})
    own = {"GLIBC_TUNABLES": "glibc.malloc.mxfast=64", "CUDA_VISIBLE_DEVICES": ""}
    output = workspace.snakemake("models", "--dry-run", "--printshellcmds", **own).output
    (command,) = re.findall(r"GLIBC_TUNABLES=(\S+) .* train logs/sample/train/sample/env/0.log", output)
    assert "tcache_count=0" in command and command.endswith(":glibc.malloc.mxfast=64")
    assert output.count("GLIBC_TUNABLES") == 1 and "train/sample/vltint" not in output
