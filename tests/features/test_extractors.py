import pickle

import numpy as np
import pytest
import torch
from random_weights import write_random_weights
from tiny import tiny_model
from videos import write_clock

from vltint import InputError
from vltint._base.layout import DataPaths
from vltint.config.features import ExtractorSettings
from vltint.data.annotations import read_annotations
from vltint.data.events import Event, Video, snippets_of
from vltint.data.sample import ACTIONS, draw_dataset
from vltint.features.loading import word_ids
from vltint.features.presets import build_extractors
from vltint.features.pretrained import pooled
from vltint.features.store import Features
from vltint.features.text import build_text
from vltint.features.text_store import TextStore

ALL = ["environment", "agents", "words", "detector_words"]


def test_the_samples_extractors_read_each_cue_from_the_pixels(tmp_path):
    draw_dataset(tmp_path, {"train": 12}, seed=5)
    extractors, environments, most_agents = build_extractors(ExtractorSettings(name="pixels", snippets=12)), {}, 0
    for video in read_annotations(tmp_path / "train.json").videos.values():
        features = extractors.extract(tmp_path / f"videos/{video.id}.mp4", ALL)
        assert features.arrays["agent_counts"].min() >= 1
        most_agents = max(most_agents, features.arrays["agent_counts"].max())
        for turn, event in enumerate(video.events):
            words = event.sentence.rstrip(".").split()
            for snippet in snippets_of(event, features.duration, 12, 98):
                assert set(features.labels["words"][snippet]) & set(ACTIONS) == {words[7]}
                if turn:
                    environments.setdefault(words[-1], []).append(features.arrays["environment"][snippet])
    assert most_agents == 3
    # After the first event the environment tells the place, and nothing of the time, the player or the object.
    assert max(np.ptp(vectors, axis=0).max() for vectors in environments.values()) < 0.15


def test_an_agent_is_pooled_from_its_own_box():
    feature_map = torch.zeros(2, 8, 12)
    feature_map[0, :, :6], feature_map[1, :4, 6:] = 1, 1
    agents = pooled(feature_map, torch.tensor([[0.05, 0.1, 0.4, 0.9], [0.6, 0.1, 0.9, 0.4]]))
    np.testing.assert_allclose(agents, [[1, 0], [0, 1]])
    assert pooled(feature_map, torch.zeros(0, 4)).shape == (0, 2)


def test_the_vocabulary_and_the_choice_of_scene_words(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    extractors, paths = build_extractors(ExtractorSettings(name="pixels")), DataPaths("s", "d")
    extractors.embeds_frames = True
    sentences = ["A dog runs."] * 6 + ["The cat, a cat."] + ["once"]
    build_text(
        paths, [Video("v", 1, tuple(Event(0, 1, text) for text in sentences))], extractors, ["dog", "frying pan"]
    )
    lexicon = TextStore(paths.text).lexicon
    assert (lexicon.vocabulary.words, lexicon.vocabulary.labels) == ((".", "a", "cat", "dog", "runs"), ("frying pan",))
    assert lexicon.vocabulary.encode(["frying pan", "once"]) == [6, 6]

    settings, frames = (
        tiny_model(scene_words=2).settings,
        extractors.embed_text(["dog dog runs", "cat cat cat a a dog"]),
    )
    embedded = word_ids(Features(1, {"environment": frames, "words": frames}), "words", settings, lexicon)
    assert [lexicon.vocabulary.decode(row) for row in embedded] == ["dog runs", "a dog"]  # "cat" is too rare
    labelled = word_ids(
        Features(1, {"environment": frames}, {"words": [["frying pan"], []]}), "words", settings, lexicon
    )
    assert labelled == [[12], []]


def test_the_light_extractors_find_people_and_meaning(shared):
    extractors = build_extractors(ExtractorSettings(name="light", snippets=2))
    features = extractors.extract(shared / "data/clips/basketball.mp4", ALL)
    assert features.arrays["agent_counts"].min() >= 1 and features.arrays["agents"].shape[1] == 512
    assert "basketball" in features.labels["words"][0] + features.labels["words"][1]
    assert set(features.labels["words"][0]) <= set(extractors.labels())
    cat, kitten, pan = extractors.embed_text(["a cat", "a kitten", "a frying pan"])
    assert cat @ kitten > cat @ pan + 0.3


def test_siglip_picks_the_scene_words_of_a_real_clip(shared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    extractors, paths = build_extractors(ExtractorSettings(name="siglip", snippets=1)), DataPaths("s", "d")
    captions = [Video("v", 1, (Event(0, 1, "baseball basketball kitchen piano swimming"),) * 6)]
    build_text(paths, [Video("v", 1, (Event(0, 1, "people play"),) * 2)], extractors, [], captions)
    lexicon = TextStore(paths.text).lexicon
    for sport in ("baseball", "basketball"):
        features = extractors.extract(shared / f"data/clips/{sport}.mp4", ALL)
        (best,) = word_ids(features, "words", tiny_model(scene_words=1).settings, lexicon)
        assert lexicon.vocabulary.decode(best) == sport and "person" in features.labels["detector_words"][0]
        assert len(features.arrays["agents"]) and features.arrays["agents"].shape[1] == 768


def test_the_paper_architectures_run_from_local_files(tmp_path):
    weights = write_random_weights(tmp_path)
    extractors = build_extractors(ExtractorSettings(snippets=1, weights=weights, max_agents=3))
    video = write_clock(tmp_path / "v.mp4")
    assert list(extractors.extract(video, ["environment"]).arrays) == ["environment"]
    loaded = [role for role in extractors.settings.networks if "module" in vars(extractors.network(role))]
    assert loaded == ["backbone"], "an unused network must not be loaded"

    for role in ("detector", "labeller"):
        extractors.network(role).module.transform.min_size = (160,)
        extractors.network(role).module.rpn._post_nms_top_n["testing"] = 20
    features = extractors.extract(video, ALL)
    shapes = {name: array.shape for name, array in features.arrays.items()}
    assert shapes == {
        "environment": (1, 512),
        "agents": (3, 512),
        "boxes": (3, 4),
        "agent_counts": (1,),
        "words": (1, 512),
    }
    assert all(np.isfinite(array).all() for array in features.arrays.values())
    assert features.arrays["boxes"].max() <= 1 and features.labels == {"detector_words": [["person"]]}
    assert extractors.embed_text(["a dog", "word " * 200]).shape == (2, 512)


class Explosive:
    def __reduce__(self):
        return (pytest.fail, ("a weights file was unpickled without restriction",))


@pytest.mark.filterwarnings("ignore:Detected pickle protocol")
@pytest.mark.parametrize("problem", ["pickle", "other network", "no download"])
def test_weights_never_fall_back_on_random_ones(problem, tmp_path, monkeypatch):
    def unreachable(*arguments, **options):
        raise OSError("no route to host")

    monkeypatch.setattr("torchvision.models._api.load_state_dict_from_url", unreachable)
    path = tmp_path / "weights.pth"
    path.write_bytes(pickle.dumps(Explosive())) if problem == "pickle" else torch.save(
        {"fc.bias": torch.zeros(400)}, path
    )
    extractors = build_extractors(
        ExtractorSettings(weights={} if problem == "no download" else {"backbone": str(path)})
    )
    with pytest.raises(InputError, match=r"could not be loaded.*extractors\.weights\.backbone"):
        extractors.extract(write_clock(tmp_path / "v.mp4"), ["environment"])
