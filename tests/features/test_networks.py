"""Any library's model in any role: what it is fed, how often it runs, and how it is refused."""

import shutil

import av
import numpy as np
import open_clip
import pytest
import timm
import torch
import transformers
from PIL import Image
from safetensors.torch import load_file, save_file
from tiny_networks import save_tiny
from torchvision import models
from videos import write_clock

from vltint import InputError
from vltint.config.features import ExtractorSettings
from vltint.features.identity import identity, text_identity
from vltint.features.networks.slow_r50 import SlowR50
from vltint.features.presets import build_extractors

ALL = ["environment", "agents", "words", "detector_words"]


def extractors_of(root, snippets=2, **names):
    roles = {"backbone": "siglip", "detector": "detr", "labeller": "detr", "words": "siglip", "text": "siglip"} | names
    named = {name: name if ":" in name else save_tiny(name, root) for name in set(roles.values())}
    return build_extractors(ExtractorSettings(snippets=snippets, **{role: named[name] for role, name in roles.items()}))


def smooth_picture():
    """Wide, and different everywhere, so that a wrong crop shows. Smooth, so that the resampling filter does not."""
    rows, columns = np.mgrid[0:1:300j, 0:1:500j]
    return (255 * np.stack([rows, columns, 1 - rows * columns], axis=-1)).astype(np.uint8)


def librarys_own_pixels(setting, picture):
    library, _, name = setting.partition(":")
    if library == "transformers":
        return transformers.AutoImageProcessor.from_pretrained(name)(picture, return_tensors="pt").pixel_values[0]
    if library == "open_clip":
        return open_clip.create_model_and_transforms(f"local-dir:{name}")[2](picture)
    if library == "timm":
        config = timm.data.resolve_data_config(model=timm.create_model(f"local-dir:{name}"))
        return timm.data.create_transform(**config)(picture)
    return models.get_model_weights(name).DEFAULT.transforms()(picture)


@pytest.mark.parametrize("name", ["siglip", "clip", "vit", "resnet", "open_clip", "test_vit", "torchvision:resnet18"])
def test_a_network_is_fed_what_its_own_library_feeds_it(name, tmp_path):
    setting, picture = name if ":" in name else save_tiny(name, tmp_path), smooth_picture()
    framing = build_extractors(ExtractorSettings(backbone=setting)).network("backbone").framing
    ours = framing.picture(av.VideoFrame.from_ndarray(picture), whole=False)
    ours = framing.normalised(torch.from_numpy(ours.copy())[None])[0]
    difference = (ours - librarys_own_pixels(setting, Image.fromarray(picture))).abs().mean((1, 2))
    assert (difference * torch.tensor(framing.deviation) * 255).max() < 3  # grey levels


@pytest.mark.parametrize(
    ("names", "environment", "agents", "words"),
    [
        ({}, 16, 16, 16),
        ({"backbone": "clip", "words": "clip", "text": "bert"}, 12, 16, 12),
        ({"backbone": "open_clip", "words": "open_clip", "text": "open_clip"}, 12, 16, 12),
        ({"backbone": "vit", "words": "resnet", "text": "bert"}, 16, 16, None),
        ({"backbone": "test_vit", "words": "test_resnet"}, 64, 64, None),
    ],
)
def test_every_library_gives_every_stream(names, environment, agents, words, tmp_path):
    extractors = extractors_of(tmp_path, **names)
    features = extractors.extract(write_clock(tmp_path / "v.mp4"), ALL)
    assert (features.arrays["environment"].shape, features.arrays["agents"].shape) == ((2, environment), (6, agents))
    assert not np.array_equal(*features.arrays["environment"])
    assert features.labels["detector_words"] == [["person"]] * 2
    vectors = extractors.embed_text(["wall", "a dark wall"])
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(extractors.embed_text(["wall"])[0], vectors[0], atol=1e-5)  # whatever its neighbours
    if words:
        assert features.arrays["words"].shape == (2, words) == extractors._scene_vectors(["a", "wall"], vectors).shape
    else:
        assert {"person"} < set(features.labels["words"][0]) <= set(extractors.labels())


def test_slow_only_gives_the_papers_width_from_a_file_laid_out_as_published(tmp_path):
    torch.save({"model_state": SlowR50().state_dict()}, tmp_path / "slow.pyth")
    settings = ExtractorSettings(
        backbone="pytorchvideo:slow_r50", weights={"backbone": str(tmp_path / "slow.pyth")}, snippets=1
    )
    features = build_extractors(settings).extract(write_clock(tmp_path / "v.mp4"), ["environment"])
    assert features.arrays["environment"].shape == (1, 2048)


def batch_sizes(extractors, role):
    network, sizes = extractors.network(role), []
    forward = network.forward
    network.forward = lambda pixels: sizes.append(len(pixels)) or forward(pixels)
    return sizes


def test_a_shared_network_runs_once_in_batches_across_videos(tmp_path):
    extractors = extractors_of(tmp_path, snippets=3)
    videos = [write_clock(tmp_path / f"{seconds}.mp4", seconds=seconds) for seconds in (3, 5)]
    alone = [extractors.extract(video, ALL) for video in videos]
    (tmp_path / "broken.mp4").touch()
    sizes = [batch_sizes(extractors, role) for role in ("backbone", "detector")]
    first, broken, second = extractors._extract_each([videos[0], tmp_path / "broken.mp4", videos[1]], ALL)
    assert sizes == [[6], [6]] and "empty" in broken.reason
    for together, apart in zip((first, second), alone, strict=True):
        assert (together.duration, together.labels) == (apart.duration, apart.labels)
        for name, array in apart.arrays.items():
            np.testing.assert_allclose(together.arrays[name], array, atol=2e-3)


def test_a_frame_that_snippets_share_is_encoded_once(tmp_path):
    extractors = extractors_of(tmp_path, snippets=24)
    sizes = batch_sizes(extractors, "backbone")
    vectors = extractors.extract(write_clock(tmp_path / "v.mp4", rate=1, seconds=3), ALL).arrays["environment"]
    assert sum(sizes) == 3 and len(vectors) == 24 and len(np.unique(vectors, axis=0)) == 3


@pytest.mark.parametrize(
    ("role", "name", "message"),
    [
        ("backbone", "torchvision:resnet81", "is unknown.*Did you mean 'resnet18'"),
        ("backbone", "torchvision:resnet18/IMAGENET1K_V9", "Did you mean 'IMAGENET1K_V1'"),
        ("backbone", "timm:resnet18.a1_in1", "Did you mean 'resnet18.a1_in1k'"),
        ("backbone", "pytorchvideo:slow_r5", "only 'slow_r50'"),
        ("words", "open_clip:ViT-B-61/openai", "no architecture 'ViT-B-61'"),
        ("words", "open_clip:ViT-B-16", "names no weights.*openai"),
        ("backbone", "bert", "is a text model, and this role needs a picture model"),
        ("words", "vit", "is a picture model, and this role needs a vision-language model"),
        ("detector", "siglip", "needs a detector"),
        ("detector", "detr-of-cars", "no class named 'person'"),
    ],
)
def test_a_wrong_network_is_refused_by_its_setting(role, name, message, tmp_path):
    with pytest.raises(InputError, match=rf"^extractors\.{role}: .*{message}"):
        extractors_of(tmp_path, **{role: name}).extract(write_clock(tmp_path / "v.mp4"), ALL)


@pytest.mark.parametrize("name", ["vit", "test_vit", "open_clip"])
@pytest.mark.parametrize("lacking", ["the file", "a tensor"])
def test_a_folder_without_all_its_weights_is_refused(name, lacking, tmp_path):
    extractors = extractors_of(tmp_path, backbone=name)
    (file,) = (tmp_path / name).glob("*.safetensors")
    tensors = dict(sorted(load_file(file).items())[1:])
    file.unlink()
    if lacking == "a tensor":
        save_file(tensors, file, {"format": "pt"})
    with pytest.raises(InputError, match=r"^extractors\.backbone: .*could not be loaded"):
        extractors.extract(write_clock(tmp_path / "v.mp4"), ["environment"])


def test_a_preset_is_stored_as_released_and_a_folder_counts_by_its_content(tmp_path):
    released = {"name": "light", "snippets": 100, "person_score": 0.5, "max_agents": 35, "weights": {}}
    assert identity(ExtractorSettings(name="light", backbone="Timm: timm/resnet18.a1_in1k")) == released
    other_text = ExtractorSettings(name="light", text="transformers:intfloat/e5-small-v2")
    assert identity(other_text) == released
    assert text_identity(other_text) != text_identity(ExtractorSettings(name="light"))

    here = identity(ExtractorSettings(backbone=save_tiny("vit", tmp_path)))
    moved = ExtractorSettings(backbone=f"transformers:{shutil.move(tmp_path / 'vit', tmp_path / 'moved')}")
    assert identity(moved) == here
    (tmp_path / "moved/preprocessor_config.json").write_text("{}")
    assert identity(moved) != here


def test_a_detector_in_half_precision_gives_the_same_kind_of_features(tmp_path, monkeypatch):
    """A CPU's autocast stands in for a GPU's."""
    extractors, video = extractors_of(tmp_path), write_clock(tmp_path / "v.mp4")
    full, precisions = extractors.extract(video, ALL), []
    monkeypatch.setattr("vltint.features.networks.base._DETECTOR_PRECISION", {"cpu": torch.float16})
    detector = extractors.network("detector").module
    detector.register_forward_hook(lambda module, inputs, output: precisions.append(output.logits.dtype))
    half = extractors.extract(video, ALL)
    assert set(precisions) == {torch.float16}
    assert np.array_equal(half.arrays["environment"], full.arrays["environment"])
    np.testing.assert_allclose(half.arrays["boxes"], full.arrays["boxes"], atol=0.01)
