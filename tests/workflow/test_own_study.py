"""A researcher's study: their features, parts, sweep, saved models and tables."""

import io
import json
import shutil
import subprocess

import h5py
import numpy as np
import pandas as pd
import pytest
import yaml
from kitchen import FOODS, write_kitchen
from manual import example_blocks
from workspaces import TINY, Workspace, built_once, rule_of

import vltint
from vltint.config.merging import merged
from vltint.models import load_model

RESULTS = "results/custom"
MODELS = f"{RESULTS}/models/custom"
FEATURES = ["rgb/{id}_rgb.npy", "agents=agents", "words=words/", "speech=subtitles"]
SPLITS = [part for split in ("train", "val", "test") for part in (f"--{split}", f"{split}.csv")]
STUDY = {
    "model": {"width": 32, "feed_forward": 32, "dropout": 0, "streams": ["environment", "agents", "words"]},
    "training": {"epochs": 3, "batch_size": 4},
    "decoding": {"beam": 1, "block_ngrams": 0},
    "variants": ["vltint", "speech", "gated"],
    "variant_settings": {
        "speech": {"model": {"streams": ["environment", "speech"]}, "training": {"epochs": 40, "patience": 40}},
        "gated": {
            "model": {"encoder": "gated:GatedEncoder", "streams": ["environment", "agents", "words", "speech"]},
            "loss": yaml.safe_load(example_blocks("parts.md", "yaml")[0])["variant_settings"]["spread"]["loss"],
            "training": {"learning_rate": [1e-6, 0.01]},
        },
    },
    "names": {"speech": "With speech & 100%", "vltint": {"cite": "yamazaki2023"}},
    "tables": {
        "ours": {
            "label": "tab:ours",
            "against": "speech",
            "rows": [{"group": "Theirs", "rows": ["vltint"]}, {"group": "Ours", "rows": ["speech", "gated"]}],
        }
    },
}


def initialised(workspace):
    arrays = write_kitchen(workspace.root)
    streams = (part for stream in FEATURES for part in ("--features", stream))
    workspace.run("vltint", "init", ".", *streams, *SPLITS, "--extractors", "pixels")
    workspace.change_params(**TINY)
    return arrays


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    def build(workspace):
        initialised(workspace)
        (workspace / "gated.py").write_text(example_blocks("extending.md", "python")[0])
        (workspace / "spread.py").write_text(example_blocks("parts.md", "python")[0])
        workspace.change_params(**STUDY)
        return workspace.snakemake()

    return built_once(tmp_path_factory, "own-study", build)


@pytest.fixture
def copy(study, tmp_path):
    return Workspace(shutil.copytree(study.root, tmp_path / "copy", symlinks=True))


def sentences(workspace, row, split="test", dataset="custom"):
    written = workspace.json(f"{RESULTS}/evaluations/{dataset}/{row}/seed0/predictions.{split}.json")["results"]
    return {video: [event["sentence"] for event in events] for video, events in written.items()}


def test_only_the_variant_with_speech_learns_what_is_only_said(study):
    truth = pd.read_csv(study / "test.csv", sep=";")["sentence"]

    def right(row):
        said = [sentence for paragraph in sentences(study, row).values() for sentence in paragraph]
        foods = [(set(a.split()) & set(FOODS), set(b.split()) & set(FOODS)) for a, b in zip(said, truth, strict=True)]
        return np.mean([a == b for a, b in foods])

    assert right("speech") > 0.8 and right("vltint") < 0.6


def test_hdf5_npz_and_npy_give_the_same_model_of_four_streams(tmp_path):
    workspace = Workspace(tmp_path)
    arrays = initialised(workspace)
    for stream, by_video in arrays.items():
        np.savez(tmp_path / f"{stream}.npz", **by_video)
        with h5py.File(tmp_path / f"{stream}.h5", "w") as file:
            file.update({f"{video}/rows": array for video, array in by_video.items()})
    npy = yaml.safe_load((workspace / "params.yaml").read_text())["datasets"]["custom"]
    others = {end: merged(npy, {"streams": {stream: f"{stream}.{end}" for stream in arrays}}) for end in ("npz", "h5")}
    workspace.change_params(datasets=others, training={"epochs": 1})
    workspace.snakemake("models")
    folders = [workspace / f"{RESULTS}/models/{name}/vltint/seed0" for name in ("custom", "npz", "h5")]
    for file in ("model.safetensors", "model.json"):
        assert len({(folder / file).read_bytes() for folder in folders}) == 1
    assert load_model(folders[0]).model.settings.streams == ("environment", "agents", "words", "speech")


def test_the_best_trial_stands_in_the_tables_and_the_rest_in_their_own(study):
    summary = study.json(f"{RESULTS}/summary.json")["custom"]
    slow, fast = (summary["val"][f"gated.learning_rate-{rate}"]["mart"]["C"] for rate in ("1e-06", "0.01"))
    assert fast > slow and summary["test"]["gated"] == summary["test"]["gated.learning_rate-0.01"]
    main = pd.read_csv(study / f"{RESULTS}/tables/main.custom.test.mart.csv", index_col="model")
    assert list(main.index) == ["vltint", "speech", "gated", "swapped-video"]
    assert main.loc["gated", "C"] == pytest.approx(summary["test"]["gated"]["mart"]["C"])
    assert pd.read_csv(study / f"{RESULTS}/tables/sweep.gated.custom.csv")["C"].tolist() == pytest.approx([slow, fast])
    assert (study / f"{RESULTS}/tables/sweep.gated.custom.pdf").read_bytes().startswith(b"%PDF")
    assert pd.read_csv(study / f"{MODELS}/gated.learning_rate-0.01/seed0/history.csv")["spread_loss"][0] > 0


def test_a_declared_table_has_its_names_groups_and_splits_and_compiles(study, tmp_path):
    table = (study / f"{RESULTS}/tables/ours.tex").read_text()
    parts = [r"VLTinT \cite{yamazaki2023}", r"\emph{Ours}", r"\label{tab:ours}", r"\multicolumn{6}{c}{val}", "{test}"]
    assert [part for part in [*parts, r"differs from With speech \& 100\%"] if part not in table] == []
    notes = (study / f"{RESULTS}/tables/notes/ours.tex").read_text()
    assert "and uses learning rate 0.01, the best of 2" in notes and "reads environment and speech." in notes
    assert "<b>With speech &amp; 100%</b>" in (study / f"{RESULTS}/report.html").read_text()
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    command = ["pdflatex", "-halt-on-error", study / f"{RESULTS}/tables/all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0 and "Overfull" not in done.stdout, done.stdout


@pytest.mark.parametrize("name", ["ours", "main.custom.test.mart"])
def test_mlflow_gives_the_workflows_table(study, name):
    options = ["--table", "main", "--split", "test"] if name != "ours" else ["--table", name]
    printed = study.run("vltint", "table", *options, "--format", "csv").output
    assert printed == (study / f"{RESULTS}/tables/{name}.csv").read_text()


def test_the_notebook_captions_from_arrays_as_the_study_does(study, monkeypatch, without_java):
    monkeypatch.chdir(study.root)
    names = {}
    exec(example_blocks("python.md", "python")[1], names)
    kept = names["seen"].kept["speech"]  # of the second event, whose cue lasts from 7 s to 9 s
    assert [bool(words) for words in kept] == [False, True, True, False, False, False]
    assert set(kept[1]) <= set(FOODS) and names["scores"]["videos"] == 1
    captioner = names["captioner"]
    for video, expected in sentences(study, "speech").items():
        streams = {"environment": np.load(f"rgb/{video}_rgb.npy"), "speech": f"subtitles/{video}.srt"}
        features = captioner.features(streams=streams, rates={"environment": 1})
        assert [event.sentence for event in captioner.caption(features, [(0, 4), (6, 10)])] == expected
    for wrong, message in [
        ({"environment": np.ones((12, 6))}, "also reads speech"),
        (streams | {"environment": np.ones((6, 12))}, r"'environment' has shape \(6, 12\).*transposed"),
    ]:
        with pytest.raises(vltint.InputError, match=message):
            captioner.features(streams=wrong, duration=12)


def test_a_model_lists_its_modules_and_takes_only_a_subclass(copy):
    folder = copy / f"{MODELS}/gated.learning_rate-0.01/seed0"
    load = ("python", "-c", f"import vltint; vltint.Captioner({str(folder)!r}, trust_code=True)")
    copy.run(*load)
    card = json.loads((folder / "model.json").read_text())
    assert card["modules"] == ["gated"]
    (folder / "model.json").write_text(json.dumps(merged(card, {"settings": {"encoder": "builtins:dict"}})))
    assert "not a subclass of vltint.encoders.Encoder" in copy.run(*load, check=False).output


def test_an_edit_reruns_only_the_variants_that_use_it(copy):
    def trainings():
        return {job.split("/")[2] for job in copy.planned() if rule_of(job) == "train"}

    trials = {"gated.learning_rate-1e-06", "gated.learning_rate-0.01"}
    for module in ("gated.py", "spread.py"):
        original = (copy / module).read_text()
        copy.append(module)
        assert trainings() == trials
        (copy / module).write_text(original)
    copy.change_params(variants=["vltint"], variant_settings=False, names=False, tables=False)
    copy.write_params({k: v for k, v in yaml.safe_load((copy / "params.yaml").read_text()).items() if v is not False})
    assert set(map(rule_of, copy.snakemake("models").jobs)) == {"index_features"}


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda w: w.append("gated.py", "\nimport absent\n"), ["variant gated, model.encoder", "gated.py, line"]),
        (lambda w: w.append("spread.py", "\nSpread = 3\n"), ["loss.terms.spread", "not a subclass"]),
        (
            lambda w: [np.save(file, np.ones((2048, 24))) for file in w.root.glob("rgb/*")],
            ["streams.environment", "_rgb.npy has 2048 rows", "171 rows a second", "transposed"],
        ),
    ],
)
def test_a_fault_stops_the_run_before_any_training(copy, damage, message):
    damage(copy)
    copy.change_params(training={"epochs": 4})
    outcome = copy.snakemake(check=False)
    assert outcome.status and all(part in outcome.output for part in message), outcome.output
    assert "Traceback" not in outcome.output and "train" not in set(map(rule_of, outcome.jobs))


def test_a_saved_model_is_scored_on_other_data_and_learns_its_words(study, tmp_path):
    workspace = Workspace(tmp_path)
    initialised(workspace)
    for split in ("train", "val", "test"):
        (tmp_path / f"{split}.csv").write_text((tmp_path / f"{split}.csv").read_text().replace("put", "add"))
    start = str(study / f"{MODELS}/speech/seed{{seed}}")
    own = {
        "kept": {"start": {"model": start, "train": False}},
        "nudged": {"start": start, "training": {"learning_rate": 1e-9, "epochs": 1}},
        "tuned": {"start": f"{MODELS}/nudged/seed{{seed}}", "training": {"epochs": 10}},
    }
    workspace.change_params(variants=list(own), variant_settings=own, decoding=STUDY["decoding"])
    workspace.snakemake()
    assert sentences(workspace, "kept") == sentences(workspace, "nudged") == sentences(study, "speech")
    assert all(said.startswith("add the") for each in sentences(workspace, "tuned").values() for said in each)
    assert (
        "is a saved model, not trained here" in (workspace / f"{RESULTS}/tables/main.custom.test.mart.md").read_text()
    )


def test_retraining_keeps_the_earlier_run_and_other_references_are_not_mixed(copy):
    params = yaml.safe_load((copy / "params.yaml").read_text())
    copy.write_params(params | {"variants": ["vltint"], "variant_settings": None, "names": None, "tables": None})
    copy.change_params(training={"learning_rate": 0.02})
    copy.snakemake(DVC_EXP_NAME="faster")
    assert copy.mlflow_runs("custom/custom")[1]["vltint/seed0"].data.tags["dvc_experiment"] == "faster"
    search = ["vltint", "table", "--filter", "params.variant = 'vltint'", "--split", "test", "--format", "csv"]
    rows = pd.read_csv(io.StringIO(copy.run(*search, "--superseded").output))["name"].tolist()
    assert rows[:2] == ["VLTinT, learning rate 0.01", "VLTinT, learning rate 0.02"]

    client, runs = copy.mlflow_runs("custom/custom")
    client.set_tag(runs["vltint/seed0"].info.run_id, "signature/test/mart", "other references")
    refused = copy.run(*search, "--superseded", check=False)
    assert refused.status == 2 and "signatures differ" in refused.output
    assert "could not search" in copy.run("vltint", "table", "--filter", "nonsense", check=False).output
