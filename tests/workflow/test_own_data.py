import json

import pytest
import yaml
from videos import write_clock, write_silence
from workspaces import TINY, Workspace

NAMES = ["-dash", "sp ace", 'it\'s "q"', "{brace}", "視頻é", "$(touch x);", "plain", "longer"]
SUFFIXES = [".mp4", ".MKV", ".webm", ".avi", ".Mov"]


def captions(names):
    return {
        name: {"duration": 6, "timestamps": [[0, 2], [3, 6]], "sentences": ["a dark wall", "a light wall"]}
        for name in names
    }


def test_init_and_dvc_repro_on_a_messy_folder(tmp_path, write, cli):
    videos = tmp_path / "my {videos} é"
    for number, name in enumerate(NAMES):
        path = videos / f"part {number % 2}" / (name + SUFFIXES[number % 5])
        write_clock(path, rate=5, seconds=20 if name == "longer" else 6, size=(48, 64 + 2 * number))
    (videos / "empty.mp4").touch()
    write_silence(videos / "radio.mp4")
    train = write("train.json", captions([*NAMES[:5], "empty", "radio", "absent", "longer"]))
    val = write(
        "val set.csv", "video;start;end;sentence\n" + "".join(f'"{name}";0,5;2;a dark wall\n' for name in NAMES[5:7])
    )
    root = tmp_path / "work {space}'s é"
    assert (
        cli(
            "init", root, "--videos", videos, "--train", train, "--val", val, "--extractors", "pixels", "--snippets", 6
        )[0]
        == 0
    )

    workspace = Workspace(root)
    workspace.change_params(**TINY)
    output = workspace.snakemake().output
    assert "empty (the file is empty)" in output and "longer (20.0 s, annotated 6.0 s)" in output
    coverage = workspace.json("data/custom/custom/coverage.json")["splits"]["train"]
    assert (coverage["usable"], set(coverage["lacking"])) == (6, {"empty", "radio", "absent"})
    assert (
        list(workspace.json("results/custom/evaluations/custom/vltint/seed0/predictions.val.json")["results"])
        == NAMES[5:7]
    )
    assert "trained on 6 of 9" in (workspace / "results/custom/tables/main.custom.val.mart.tex").read_text()
    assert not (workspace / "x").exists()

    assert "MLflow could not" not in output

    videos.rename(tmp_path / "elsewhere")
    workspace = Workspace(root.rename(tmp_path / "no braces, for DVC"))
    outcome = workspace.run("dvc", "repro")
    assert outcome.jobs == set() and "is not on this machine" in outcome.output

    # A change that needs the absent videos fails each time, and taking it back loses nothing.
    original = val.read_text()
    val.write_text(original + "new;0;1;a wall\n")
    for _ in range(2):
        outcome = workspace.snakemake("models", check=False)
        assert (
            outcome.status
            and "There is no folder at" in outcome.output
            and "list_videos custom failed" in outcome.output
        )
    val.write_text(original)
    assert workspace.snakemake("models").jobs == {"read_annotations/custom"}


@pytest.mark.parametrize(("videos", "epochs"), [(4, 60), (160, 30), (900, 24), (2000, 30), (5000, None)])
def test_init_gives_few_videos_more_epochs_and_many_the_papers_settings(videos, epochs, tmp_path, write, cli):
    file = write("a.json", captions(map(str, range(videos))))
    assert cli("init", tmp_path / "w", "--train", file, "--val", file, "--variant", "blind")[0] == 0
    assert yaml.safe_load((tmp_path / "w/params.yaml").read_text())["training"]["epochs"] == epochs


def test_mostly_missing_videos_stop_init_with_a_few_ids(tmp_path, write, cli):
    file, video = write("a.json", captions(map(str, range(3000)))), write_clock(tmp_path / "videos/0.mp4")
    status, _, error = cli("init", tmp_path / "w", "--videos", video.parent, "--train", file, "--val", file)
    assert status == 2 and "Only 1 of the 3000" in error and f"{video.parent}/<id>.mp4" in error
    assert len(error) < 600 and not (tmp_path / "w").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--variant", "vltnt"], "Did you mean 'vltint'"),
        (["--snippets", 0], "snippets"),
        (["--videos", "."], "together"),
    ],
)
def test_wrong_init_arguments_write_nothing(arguments, message, tmp_path, cli):
    status, _, error = cli("init", tmp_path / "w", *arguments)
    assert status == 2 and message in error and not (tmp_path / "w").exists()


def test_init_keeps_what_is_there(tmp_path, write, cli):
    ignored = write(".gitignore", "mine")
    assert cli("init", tmp_path)[0] == 0 and ignored.read_text().startswith("mine\n")
    params = write("params.yaml", "study: paper")
    assert cli("init", tmp_path)[0] == 2 and params.read_text() == "study: paper"


def test_the_paper_study_is_planned_whole(tmp_path):
    workspace = Workspace(tmp_path)
    workspace.write_params({"study": "paper"})
    rules = [job.split("/")[0] for job in workspace.planned()]
    assert [rules.count(rule) for rule in ("fetch_videos", "extract", "train", "predict")] == [2, 64, 108, 148]


def test_the_paper_study_on_real_annotations_reports_its_coverage(shared, tmp_path):
    """With the real ActivityNet videos, and videos made here for YouCook2's official file."""
    official = json.loads((shared / "data/youcook2/annotations/yc2_annotations_trainval.json").read_text())["database"]
    for subset in ("training", "validation"):
        for name in [name for name, video in official.items() if video["subset"] == subset][:3]:
            write_clock(tmp_path / f"cooking/{subset}/{name}.mkv", rate=0.2, seconds=official[name]["duration"])
    videos = {"activitynet": shared / "data/activitynet/videos", "youcook2": tmp_path / "cooking"}
    datasets = {
        name: {
            "annotations": str(shared / f"data/{name}/annotations"),
            "videos": str(folder),
            "min_coverage": 0,
            "shards": 1,
            "missing_videos": "skip",
        }
        for name, folder in videos.items()
    }
    workspace = Workspace(tmp_path / "workspace")
    workspace.write_params(
        {
            "study": "paper",
            "datasets": datasets,
            "extractors": {"name": "pixels", "snippets": 4},
            "variants": ["vltint"],
            **TINY,
        }
    )
    workspace.snakemake()
    table = (workspace / "results/paper/tables/main.activitynet.ae-test.vltint.md").read_text()
    assert "3 of 2457 videos" in table and "trained on 28 of 10009" in table and "published" not in table
    table = (workspace / "results/paper/tables/main.youcook2.val.mart.md").read_text()
    assert "3 of 457 videos" in table and "also picked the epoch" in table
