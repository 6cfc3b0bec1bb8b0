"""The preset `clip` with its real weights, held to each library's own way, and other video models with random ones."""

import av
import numpy as np
import open_clip
import pytest
import torch
import transformers
from PIL import Image
from tiny_networks import save_tiny

from vltint import InputError
from vltint.config import ExtractorSettings
from vltint.features import build_extractors

XCLIP = "microsoft/xclip-base-patch32"
TEXTS = ["dog", "a man slices an onion on a wooden board", "word " * 90]


def scene(height, width, shift=0):
    """A ball over a field, under a sky."""
    rows, columns = np.mgrid[0 : 1 : height * 1j, 0 : 1 : width * 1j]
    ground = 1 / (1 + np.exp(40 * (0.6 - rows)))[..., None]
    ball = np.exp(-((((rows - 0.4) ** 2 + (columns - 0.3 - shift) ** 2) / 0.01) ** 2))[..., None]
    return ((ground * [40, 150, 50] + (1 - ground) * [120, 170, 240]) * (1 - ball) + ball * [230, 40, 30]).astype(
        np.uint8
    )


def cosines(first, second):
    return torch.cosine_similarity(torch.as_tensor(first).float(), torch.as_tensor(second).float(), -1)


@pytest.fixture(scope="module")
def open_clips():
    model, _, preprocess = open_clip.create_model_and_transforms("ViT-B-16-quickgelu", "openai")
    with torch.no_grad():
        seen = model.eval().encode_image(preprocess(Image.fromarray(scene(360, 640)))[None])[0]
        return seen, model.encode_text(open_clip.get_tokenizer("ViT-B-16")(TEXTS))


@pytest.mark.parametrize("name", ["ViT-B-16-quickgelu/openai", "ViT-B-16/openai"])
def test_clips_vectors_are_open_clips_own_under_both_spellings(name, open_clips):
    extractors = build_extractors(ExtractorSettings(name="light", words=f"open_clip:{name}", text=f"open_clip:{name}"))
    seen = extractors.look([av.VideoFrame.from_ndarray(scene(360, 640))], ["words"]).vectors["words"]
    assert cosines(seen, open_clips[0]) > 0.999
    assert cosines(extractors.embed_text(TEXTS[:2]), open_clips[1][:2]).min() > 0.99999
    assert cosines(extractors.embed_text(TEXTS), open_clips[1]).min() > 0.99999


def test_xclips_vector_is_that_of_its_own_processor():
    """On frames of its own size, since a backbone sees the whole frame where that processor crops it."""
    frames, settings = [scene(224, 224, number / 20) for number in range(8)], ExtractorSettings(name="clip")
    pixels = transformers.AutoProcessor.from_pretrained(XCLIP).image_processor(frames, return_tensors="pt").pixel_values
    with torch.no_grad():
        expected = (
            transformers.XCLIPModel.from_pretrained(XCLIP).get_video_features(pixel_values=pixels).pooler_output[0]
        )

    def seen(settings):
        extractors = build_extractors(settings)
        assert extractors.frames_per_snippet == 8
        return extractors.look(list(map(av.VideoFrame.from_ndarray, frames)), ["environment"]).vectors["environment"]

    torch.testing.assert_close(torch.from_numpy(seen(settings)).half(), expected.half(), rtol=1e-3, atol=1e-3)
    assert cosines(seen(settings.model_copy(update={"cpu_bf16": True})), expected) > 0.999


def test_xclip_is_no_text_model():
    with pytest.raises(InputError, match="is a video model, and this role needs"):
        build_extractors(ExtractorSettings(name="clip", text=f"transformers:{XCLIP}")).embed_text(TEXTS)


@pytest.mark.parametrize(("name", "frames"), [("videomae", 4), ("timesformer", 3)])
def test_a_video_models_map_lines_up_with_the_frame(name, frames, tmp_path):
    network = build_extractors(ExtractorSettings(backbone=save_tiny(name, tmp_path))).network("backbone")
    grey = np.full((frames, 32, 32, 3), 128, np.uint8)
    marked = grey.copy()
    marked[:, 8:16, 24:] = 255
    before, after = network.see([grey, marked])
    change = (after.feature_map - before.feature_map).norm(dim=0)
    assert network.frames == frames and before.vector.shape == (16,) and divmod(int(change.argmax()), 4) == (1, 3)
