"""The upgrade redoes what an earlier release got wrong, and nothing else."""

import shutil
from functools import partial

import numpy as np
import pytest
import yaml
from archives import tar_of
from av.video.stream import VideoStream
from manual import example_blocks
from releases import run_released, source_of
from safetensors.torch import load_file, save_file
from videos import UPRIGHT, without_first_second, write_clock, write_picture, write_with_keyframes
from workspaces import TINY, Workspace, rule_of

from vltint.features import load_features

INDEX = "data/custom/d/index.json"


def write_study(workspace, splits, videos="videos", **extractors):
    for split, names in splits.items():
        rows = "".join(f"{name},3,4,then it is light\n{name},0,2,the wall is dark\n" for name in names)
        (workspace / f"{split}.csv").write_text("video,start,end,sentence\n" + rows)
    dataset = {"videos": videos, "splits": {split: f"{split}.csv" for split in splits}}
    settings = {"datasets": {"d": dataset}, "extractors": {"name": "pixels", "snippets": 12} | extractors}
    (workspace / "params.yaml").write_text(yaml.safe_dump({"study": "custom", "variants": ["env"], **settings, **TINY}))


def features_of(workspace):
    files = sorted(workspace.root.glob("data/custom/d/features/*"))
    return {file.stem: load_features(file).arrays["environment"].tolist() for file in files}


def test_misread_videos_and_annotations_end_as_in_a_new_build(tmp_path, tmp_path_factory):
    old = Workspace(tmp_path / "old")
    write_study(old, {"train": ["plain", "cut", "large", "camera"], "val": ["late", "other"]})
    write_clock(old / "videos/plain.mp4")
    write_clock(old / "videos/other.avi", seconds=7)
    write_clock(old / "videos/camera.mts", seconds=8)
    write_with_keyframes(old / "videos/late.mp4", offset=3, sound=9)
    without_first_second(write_with_keyframes(tmp_path / "whole.mkv"), old / "videos/cut.mkv")
    large = write_clock(old / "videos/large.mp4", seconds=9)
    padding = np.random.default_rng(0).bytes(2**21)  # version 0.1 hashed samples of a file over 1 MiB
    large.write_bytes(large.read_bytes() + (len(padding) + 8).to_bytes(4) + b"free" + padding)
    new = Workspace(old.copy_to(tmp_path / "new"))
    run_released(source_of("0.1", tmp_path_factory), old, "run", ".", "features")
    misread = features_of(old)

    assert "misread: 2, cut, late." in old.run("vltint", "upgrade", "--dry-run").output
    old.run("vltint", "run", ".", INDEX)
    new.run("vltint", "run", ".", INDEX)
    assert "extracted 3 of its 6" in old.log("extract/d/0", "custom") and features_of(old) == features_of(new)
    assert {name for name, rows in features_of(new).items() if rows != misread.get(name)} == {"cut", "late", "camera"}
    assert old.json("data/custom/d/usable/val.json") == new.json("data/custom/d/usable/val.json")
    assert old.planned(INDEX) == set()


@pytest.mark.parametrize(("extractors", "spoilt"), [("pixels", "mirrored"), ("colours:Colours", "mirrored, turned")])
def test_what_version_0_2_saw_wrongly_is_redone_once_it_is_at_hand(extractors, spoilt, tmp_path, tmp_path_factory):
    old = Workspace(tmp_path / "old")
    write_study(old, {"train": ["plain", "mirrored"], "val": ["turned"]}, name=extractors)
    (old / "colours.py").write_text(example_blocks("parts.md", "python")[2])
    for name, degrees, is_mirrored in (("plain", 0, False), ("mirrored", 0, True), ("turned", 180, False)):
        shown = partial(VideoStream.set_display_rotation, degrees=degrees, hflip=is_mirrored)
        write_picture(old / f"videos/{name}.mp4", UPRIGHT, shown, seconds=5)
    (old / "said").mkdir()
    for name in ("plain", "mirrored", "turned"):
        cues = "00:00.000 --> 00:02.000\nit is dark\n\n00:02.000 --> 00:04.000\nit is dark\nthen light\n"
        (old / f"said/{name}.vtt").write_text("WEBVTT\n\n" + cues)
    old.change_params(datasets={"d": {"streams": {"speech": "said/{id}.vtt"}}})
    old.change_params(variant_settings={"env": {"model": {"streams": ["environment", "speech"]}}})
    new = Workspace(old.copy_to(tmp_path / "new"))
    run_released(source_of("0.2", tmp_path_factory), old, "run", ".", INDEX)

    shutil.move(old / "videos", tmp_path)
    assert "each line of its subtitles once" in old.run("vltint", "upgrade").output
    shutil.move(tmp_path / "videos", old.root)
    assert f"as a player shows them: {spoilt}." in old.run("vltint", "run", ".", INDEX).output
    new.run("vltint", "run", ".", INDEX)
    assert f"extracted {spoilt.count(',') + 1} of its 3" in old.log("extract/d/0", "custom")
    assert old.json(INDEX)["fingerprints"]["train"] == new.json(INDEX)["fingerprints"]["train"]
    assert old.planned(INDEX) == set()


def test_what_clip_made_with_the_wrong_activation_is_redone(tmp_path, tmp_path_factory):
    old, clip = Workspace(tmp_path / "old"), "open_clip:ViT-B-16/openai"
    write_study(old, {"train": "a", "val": "b"}, name="light", snippets=1, backbone=clip, text=clip)
    for number, name in enumerate("ab"):
        write_clock(old / f"videos/{name}.mp4", seconds=5 + number)
    old.append("train.csv", "a,4,5,the wall is light\n")
    run_released(source_of("0.2", tmp_path_factory), old, "run", ".", "features")
    before, text = features_of(old), (old / "data/custom/d/text.safetensors").read_bytes()
    old.run("vltint", "run", ".", "features")
    assert all(rows != before[name] for name, rows in features_of(old).items())
    assert (old / "data/custom/d/text.safetensors").read_bytes() != text and old.planned("features") == set()


def test_archives_after_the_first_are_unpacked(tmp_path, tmp_path_factory):
    old = Workspace(tmp_path / "old")
    write_study(old, {"train": "ab", "val": "c"}, videos=["first.tar.gz", "second.tar.gz"])
    videos = {
        f"{name}.mp4": write_clock(tmp_path / f"{name}.mp4", seconds=5 + n).read_bytes() for n, name in enumerate("abc")
    }
    (old / "second.tar.gz").write_bytes(tar_of({"b.mp4": videos.pop("b.mp4")}))
    (old / "first.tar.gz").write_bytes(tar_of(videos))
    run_released(source_of("0.1", tmp_path_factory), old, "run", ".", "features")
    assert list(features_of(old)) == ["a", "c"]
    old.run("vltint", "run", ".", INDEX)
    assert list(features_of(old)) == ["a", "b", "c"] and "extracted 1 of its 3" in old.log("extract/d/0", "custom")


def test_features_of_local_weights_are_kept_and_a_scored_video_leaves_the_training(tmp_path, tmp_path_factory):
    import timm

    old = Workspace(tmp_path / "old")
    own = {"name": "light", "snippets": 2, "backbone": "timm:resnet10t", "weights": {"backbone": "w.safetensors"}}
    write_study(old, {"train": "abc", "val": "c"}, **own)
    for number, name in enumerate("abc"):
        write_clock(old / f"videos/{name}.mp4", seconds=5 + number)
    save_file(timm.create_model("resnet10t").state_dict(), old / "w.safetensors")
    run_released(source_of("0.2", tmp_path_factory), old, "run", ".", INDEX)
    shutil.move(old / "val.csv", tmp_path)  # so that its whole copy is all that there is

    assert set(map(rule_of, old.run("vltint", "run", ".", INDEX).jobs)) == {"index_features"}
    assert list(old.json("data/custom/d/usable/train.json")["videos"]) == ["a", "b"]
    assert {path.name for path in old.root.glob("data/custom/d/sources/*/*")} == {
        "train.csv.read.json",
        "val.csv.read.json",
    }
    tensors = load_file(old / "w.safetensors")
    tensors["layer1.0.bn1.bias"] += 1
    save_file(tensors, old / "w.safetensors")
    assert "extract/d/0" in old.planned(INDEX)
