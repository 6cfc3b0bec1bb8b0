"""Studies that read speech, and the rows that wrap a language model."""

import json

import pandas as pd
import pytest
import yaml
from studies import load_study
from tiny_networks import save_tiny_t5, save_tiny_video_language_model, save_tiny_whisper
from videos import write_clock, write_with_sound
from workspaces import TINY, Workspace, rule_of

import vltint
from vltint._workflow import init_language

FOODS = ["onion", "rice", "egg", "fish"]
WORDS = [*FOODS, "chop", "fry", "the"]
RESULTS = "results/custom"


def annotated(folder, split, numbers):
    """Each video names its food only in its speech."""
    videos = {}
    for number in numbers:
        food = FOODS[number % 4]
        videos[f"v{number}"] = {
            "duration": 6,
            "timestamps": [[0, 3], [3, 6]],
            "sentences": [f"chop the {food}", f"fry the {food}"],
        }
        (folder / "said").mkdir(parents=True, exist_ok=True)
        (folder / f"said/v{number}.txt").write_text(f"Now chop the {food}.\nThen fry the {food}.\n")
    (folder / f"{split}.json").write_text(json.dumps(videos))
    return f"--{split}", folder / f"{split}.json"


def table(workspace, split="val"):
    name = f"{RESULTS}/tables/main.custom.{split}.mart"
    return pd.read_csv(workspace / f"{name}.csv", index_col="model"), workspace.text(f"{name}.md")


def test_a_study_of_transcripts_alone(tmp_path, cli):
    splits = *annotated(tmp_path, "train", range(16)), *annotated(tmp_path, "val", range(16, 21))
    (tmp_path / "said/v20.txt").unlink()
    rows = [part for name in ("pretrained-lm", "mart", "retrieval") for part in ("--variant", name)]
    features = "--features", f"speech={tmp_path}/said/{{id}}.txt", "--extractors", "pixels"
    assert cli("init", tmp_path, *splits, *features, *rows)[0] == 0
    workspace, quick = Workspace(tmp_path), {"epochs": 10, "learning_rate": 0.01}
    start = f"{RESULTS}/models/custom/pretrained-lm/seed{{seed}}"
    settings = {
        "pretrained-lm": {"model": {"options": {"name": save_tiny_t5(tmp_path / "t5", WORDS)}}, "training": quick},
        "rewarded": {
            "extends": "pretrained-lm",
            "start": start,
            "loss": {"self_critical": "C"},
            "training": {"epochs": 1},
        },
    }
    workspace.change_params(
        **TINY, variant_settings=settings, datasets={"custom": {"holdout": 0.25, "protocols": ["mart"]}}
    )
    workspace.change_params(variants=["pretrained-lm", "rewarded", "mart", "retrieval"], seeds=[0, 1])
    assert not {"extract", "list_videos", "transcribe"} & set(map(rule_of, workspace.snakemake().jobs))

    rows, text = table(workspace)
    assert rows["seeds"].to_dict() == {"mart": 2, "pretrained-lm": 1, "rewarded": 1, "swapped-video": 1, "retrieval": 1}
    assert set(rows["predicted"]) == {5} and rows.loc["pretrained-lm", "C"] > 2 * rows.loc["swapped-video", "C"]
    retrieved = workspace.json(f"{RESULTS}/evaluations/custom/retrieval/given/predictions.val.json")["results"]
    assert [retrieved[f"v{16 + n}"][1]["sentence"].split()[-1] for n in range(4)] == FOODS
    assert "Retrieval (speech)" in text and "rewarded (speech; trained on C; beam 4" in text
    assert (
        "no words of speech: 1 of the videos of val" in text and "12 training videos, and 4 more were held out" in text
    )
    assert "optimistic" not in text and "optimistic" in table(workspace, "holdout")[1]
    trained, held = (set(workspace.json(f"data/custom/custom/usable/{s}.json")["videos"]) for s in ("train", "holdout"))
    assert len(trained | held) == 16 and len(held) == 4 and not trained & held

    captioner = vltint.Captioner(workspace / start.format(seed=0))
    scored = workspace.json(f"{RESULTS}/evaluations/custom/pretrained-lm/seed0/predictions.val.json")["results"]["v17"]
    written = captioner.caption(captioner.features(streams={"speech": tmp_path / "said/v17.txt"}, duration=6), [(0, 3)])
    assert written[0].sentence == scored[0]["sentence"]
    # Though it was trained on given transcripts, it hears a video.
    video, whisper = write_with_sound(tmp_path / "new.mp4"), save_tiny_whisper(tmp_path / "w", ["chop", "the", "egg"])
    status, output, _ = cli(
        "caption",
        video,
        "--model",
        workspace / start.format(seed=0),
        "--weights",
        whisper.replace("transformers:", "speech="),
    )
    assert status == 0 and "egg" in output

    workspace.change_params(model={"width": 32})
    assert {job for job in workspace.planned() if rule_of(job) == "train"} == {f"train/custom/mart/{n}" for n in (0, 1)}
    workspace.append("t5/config.json", " ")
    assert "train/custom/pretrained-lm/0" in workspace.planned()


def test_speech_is_transcribed_once_and_a_zero_shot_model_asked_once(tmp_path, cli):
    splits = *annotated(tmp_path, "train", range(3)), *annotated(tmp_path, "val", range(3, 5))
    for number in range(4):
        write_with_sound(tmp_path / f"videos/v{number}.mp4", loud=(0, 3 + number))
    write_clock(tmp_path / "videos/v4.mp4", rate=1, size=(48, 96))
    rows = "--variant", "vltint", "--variant", "zero-shot"
    assert cli("init", tmp_path, *splits, "--videos", tmp_path / "videos", "--extractors", "pixels", *rows)[0] == 0
    workspace, options = Workspace(tmp_path), {"prompt": "chop the {50%}", "frames": 1, "max_tokens": 3}
    options["name"] = save_tiny_video_language_model(tmp_path / "vlm", WORDS)
    workspace.change_params(**TINY, systems={"zero-shot": {"options": options}})
    whisper = save_tiny_whisper(tmp_path / "w", ["chop", "onion"])
    workspace.change_params(model={"streams": ["speech"]}, extractors={"speech": whisper})
    jobs = set(map(rule_of, workspace.snakemake().jobs))
    assert "transcribe" in jobs and "extract" not in jobs

    rows, text = table(workspace)
    assert {"vltint", "zero-shot"} <= set(rows.index) and set(rows["predicted"]) == {2}
    assert (
        "Speech from w." in text
        and "no words of speech: 1 of the videos of val" in text
        and "Zero-shot (video)" in text
    )
    assert (
        workspace.json(f"{RESULTS}/evaluations/custom/zero-shot/given/decoding.json")["settings"].items()
        >= options.items()
    )
    assert "given the prompt “chop the" in text
    model = workspace / f"{RESULTS}/models/custom/vltint/seed0"
    assert vltint.Captioner(model).features(tmp_path / "videos/v0.mp4").texts["speech"].words == ["chop", "onion"]

    def answers():
        return {path: path.stat().st_mtime_ns for path in (workspace / ".vltint/answers").iterdir()}

    before = answers()
    write_with_sound(tmp_path / "videos/v0.mp4", loud=(1, 2))
    videos = workspace.json("val.json")
    videos["v4"]["timestamps"][0] = [0, 1]
    (workspace / "val.json").write_text(json.dumps(videos))
    workspace.snakemake(f"{RESULTS}/evaluations/custom/zero-shot/given/predictions.val.json")
    assert "transcribed 1 of its 5 videos" in workspace.text("logs/custom/transcribe/custom/0.log")
    assert len(answers()) == len(before) + 1 and answers().items() >= before.items()


@pytest.mark.parametrize(
    ("gigaflops", "memory", "size", "epochs"),
    [(9000, 32, "base", 4), (9000, 8, "small", 4), (950, 32, "base", 1), (10, 32, "small", 1)],
)
def test_init_picks_a_language_model_that_the_machine_can_finish(monkeypatch, caplog, gigaflops, memory, size, epochs):
    monkeypatch.setattr(init_language, "_gigaflops", lambda dtype: gigaflops)
    monkeypatch.setattr(init_language, "_gigabytes", lambda: memory)
    with caplog.at_level("INFO"):
        chosen = init_language.language_settings(10_000, 4000)
    assert (chosen["model"]["options"]["name"], chosen["training"]["epochs"]) == (f"google/flan-t5-{size}", epochs)
    assert "minutes here" in caplog.text


@pytest.mark.parametrize(
    ("videos", "has_test", "holdout"), [(1000, False, 0.05), (999, False, None), (1000, True, None)]
)
def test_init_holds_videos_out_of_a_large_training_split(tmp_path, cli, videos, has_test, holdout):
    splits = [*annotated(tmp_path, "train", range(videos)), *annotated(tmp_path, "val", [2000, 2001])]
    splits += annotated(tmp_path, "test", [3000]) if has_test else ()
    assert cli("init", tmp_path, *splits, "--features", f"speech={tmp_path}/said")[0] == 0
    assert yaml.safe_load((tmp_path / "params.yaml").read_text())["datasets"]["custom"].get("holdout") == holdout


def test_the_speech_study_takes_transcripts_or_else_the_videos(tmp_path, cli):
    annotated(tmp_path, "val", [0])
    assert (
        cli("init", tmp_path / "given", "--study", "speech", "--features", f"speech={tmp_path}/said/{{id}}.txt")[0] == 0
    )
    assert cli("init", tmp_path / "heard", "--study", "speech")[0] == 0
    given, heard = (load_study(tmp_path / name / "params.yaml") for name in ("given", "heard"))
    assert (given.lists_videos("youcook2"), given.transcribes("youcook2"), given.parts) == (False, False, [])
    assert (heard.lists_videos("youcook2"), heard.transcribes("youcook2"), heard.parts) == (True, True, [])
    assert {row.reads for row in heard.rows.values()} == {"speech", ""} and heard.lead == "pretrained-lm"


def test_the_speech_study_has_the_settings_that_init_gives_its_rows(tmp_path, cli, shared, monkeypatch):
    monkeypatch.setattr(init_language, "_gigaflops", lambda dtype: 950)
    monkeypatch.setattr(init_language, "_gigabytes", lambda: 32)
    monkeypatch.setattr(init_language, "has_bf16", lambda device: True)
    data, shipped = shared / "data/youcook2", shipped_study(tmp_path)
    file = data / "annotations/yc2_annotations_trainval.json"
    rows = [part for name in (*shipped.variants, *shipped.controls) for part in ("--variant", name)]
    sources = "--train", file, "--val", file, "--features", f"speech={data}/speech"
    assert cli("init", tmp_path / "own", *sources, *rows, "--seeds", 3)[0] == 0
    own = load_study(tmp_path / "own/params.yaml")
    assert (own.variants, own.seeds, own.extractors) == (shipped.variants, shipped.seeds, shipped.extractors)
    assert len({(each.max_events, each.holdout) for each in (*own.datasets.values(), *shipped.datasets.values())}) == 1


def shipped_study(folder, text=""):
    (folder / "params.yaml").write_text(f"study: speech\n{text}")
    return load_study(folder / "params.yaml")


def test_built_in_systems_go_by_their_names(tmp_path):
    systems = "systems: {Nearest: {system: retrieval, needs_streams: speech}, zero-shot: {options: {frames: 2}}}"
    rows = shipped_study(tmp_path, systems).rows
    assert rows["Nearest"].streams == ("speech",) and rows["Nearest"].needs_training
    assert rows["zero-shot"].needs_frames and rows["zero-shot"].options["prompt"] in rows["zero-shot"].explanation


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("loss: {self_critical: C}", "second stage"),
        ("variant_settings: {pretrained-lm: {model: {options: {loar: 2}}}}", "Did you mean 'lora'"),
        ("model: {architecture: pretrained_lm}", "Did you mean 'pretrained-lm'"),
        ("systems: {Z: {system: zero-shot, options: {frames: 0}}}", "options: frames"),
        ("extractors: {speech: 'timm:resnet18'}", "takes a Whisper"),
        ("datasets: {youcook2: {validation: val}}", "no 'validation'"),
    ],
)
def test_wrong_settings_name_their_cause(tmp_path, text, message):
    with pytest.raises(vltint.InputError, match=message):
        shipped_study(tmp_path, text)
