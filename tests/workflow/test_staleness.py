"""Changes that must not leave an old result passing as current."""

import json
import subprocess

import pytest
from archives import tar_of
from safetensors.torch import load_file, save_file
from small_study import ENCODER, MODEL, TRAINING
from videos import write_clock
from workspaces import TINY, Workspace, rule_of, wait_for


def stale_stages(workspace):
    return set(json.loads(workspace.run("dvc", "status", "--json").output))


def with_videos(workspace, videos):
    workspace.run("vltint", "init", ".")
    for split, names in (("train", "ab"), ("val", "c")):
        lines = "".join(f"{name},0,2,a dark wall\n" for name in names)
        (workspace / f"{split}.csv").write_text("video,start,end,sentence\n" + lines)
    dataset = {"videos": videos, "splits": {"train": "train.csv", "val": "val.csv"}}
    settings = {"datasets": {"d": dataset}, "extractors": {"name": "pixels", "snippets": 2}, "variants": ["env"]}
    workspace.change_params(study="custom", **settings, **TINY)
    return [write_clock(workspace / f"videos/{name}.mp4", seconds=3 + number) for number, name in enumerate("abc")]


def test_a_run_uses_the_module_that_it_planned_with(small, tmp_path):
    (small / "mine.py").write_text(ENCODER.format(gain=1))
    small.change_params(model={"encoder": "mine:Scaled"})
    undisturbed = Workspace(small.copy_to(tmp_path / "undisturbed"))
    undisturbed.snakemake("models")

    with small.running("snakemake", "models", "--cores", "1", stderr=subprocess.DEVNULL) as process:
        wait_for((small / "logs/custom/try_classes.log").exists, process)
        (small / "mine.py").write_text(ENCODER.format(gain=-30))
        assert process.wait(timeout=600) == 0
    assert (small / MODEL / "model.safetensors").read_bytes() == (
        undisturbed / MODEL / "model.safetensors"
    ).read_bytes()
    assert TRAINING in small.planned()
    (small / "mine.py").write_text(ENCODER.format(gain=1))
    assert TRAINING not in small.planned()


def test_a_packages_init_and_a_declared_data_file_count(small):
    (small / "parts").mkdir()
    (small / "parts/__init__.py").write_text("")
    (small / "parts/gain.txt").write_text("1")
    reading = "float(open(__file__.replace('mine.py', 'gain.txt')).read())\nDATA_FILES = ['gain.txt']"
    (small / "parts/mine.py").write_text(ENCODER.format(gain=reading))
    small.change_params(model={"encoder": "parts.mine:Scaled"})
    small.snakemake("models")
    assert (small / MODEL / "modules/parts/gain.txt").exists() and small.planned("models") == set()
    (small / "parts/__init__.py").write_text("import torch\n\ntorch.set_default_dtype(torch.float32)\n")
    assert TRAINING in small.planned("models")
    (small / "parts/__init__.py").write_text("")
    (small / "parts/gain.txt").write_text("2")
    small.run("vltint", "accept")  # which vouches for code, and not for data
    assert TRAINING in small.planned("models")


def test_a_file_that_changes_while_its_job_runs_makes_the_result_stale(small):
    editing = "1\nDATA_FILES = ['gain.txt']\nimport sys\nif 'train' in sys.argv: open('gain.txt', 'w').write('2')"
    (small / "mine.py").write_text(ENCODER.format(gain=editing))
    (small / "gain.txt").write_text("1")
    small.change_params(model={"encoder": "mine:Scaled"})
    small.snakemake(f"{MODEL}/model.json")
    (small / "gain.txt").write_text("1")
    assert TRAINING in small.planned("models")


def test_any_byte_of_local_weights_counts(tmp_path):
    import timm

    workspace = Workspace(tmp_path)
    with_videos(workspace, "videos")
    save_file(timm.create_model("resnet10t").state_dict(), weights := workspace / "weights.safetensors")
    own = {"name": "light", "backbone": "timm:resnet10t", "weights": {"backbone": weights.name}}
    workspace.change_params(extractors=own)
    workspace.snakemake(target := "data/custom/d/index.json")
    tensors = load_file(weights)
    tensors["layer1.0.bn1.bias"] += 1
    save_file(tensors, weights)
    assert "extract/d/0" in workspace.planned(target)


@pytest.mark.parametrize("source", ["a second folder", "an archive", "a linked subfolder"])
def test_dvc_status_sees_a_changed_video(source, tmp_path):
    workspace = Workspace(tmp_path)
    videos = with_videos(workspace, "videos")

    def pack():
        (workspace / "videos.tar.gz").write_bytes(tar_of({video.name: video.read_bytes() for video in videos}))

    if source == "an archive":
        pack()
        workspace.change_params(datasets={"d": {"videos": "videos.tar.gz"}})
    elif source == "a second folder":
        (workspace / "said").mkdir()
        for name in "abc":
            (workspace / f"said/{name}.srt").write_text("1\n00:00:00,000 --> 00:00:02,000\nwall\n")
        own = {"env": {"model": {"streams": ["environment", "speech"]}}}
        workspace.change_params(datasets={"d": {"streams": {"speech": "said/{id}.srt"}}}, variant_settings=own)
    else:
        (workspace / "links").mkdir()
        (workspace / "links/all").symlink_to(workspace / "videos")
        workspace.change_params(datasets={"d": {"videos": "links"}})
    workspace.run("vltint", "link")
    workspace.run("dvc", "repro", "features")
    assert ("features" in stale_stages(workspace)) == (source == "a linked subfolder")  # which DVC cannot watch
    write_clock(videos[0], seconds=9)
    if source == "an archive":
        pack()
    assert "features" in stale_stages(workspace)
    assert "extract" in set(map(rule_of, workspace.run("dvc", "repro", "features").jobs))


def test_narrowed_rerun_triggers_pass_no_stale_result(small):
    small.change_params(training={"learning_rate": 0.02})
    assert TRAINING in small.planned("--rerun-triggers", "mtime")
