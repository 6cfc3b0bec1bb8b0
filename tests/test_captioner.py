import json
import shutil

import numpy as np
import pytest

import vltint
from vltint.data.subtitles import srt, webvtt
from vltint.data.vocabulary import as_prose
from vltint.features.segmentation import split_into_events
from vltint.features.store import read_features


@pytest.fixture
def model(built, tmp_path):
    """A copy of the model's folder, away from its study."""
    return shutil.copytree(built / "results/sample/models/sample/vltint/seed0", tmp_path / "model")


@pytest.fixture
def video(built):
    return built / "raw/sample/videos/val-0000.mp4"


def test_given_events_get_the_studys_sentences(built, model):
    captioner = vltint.Captioner(model)
    for name, events in built.json("results/sample/evaluations/sample/vltint/seed0/predictions.val.json")[
        "results"
    ].items():
        written = captioner.caption(built / f"raw/sample/videos/{name}.mp4", [event["timestamp"] for event in events])
        assert [event.sentence for event in written] == [event["sentence"] for event in events]
        assert all(event.sentence for event in written)


def test_without_events_the_split_is_automatic_and_says_so(model, video, cli):
    status, printed, warned = cli(
        "caption", video, "--model", model, "--format", "json", "--beam", 2, "--block-ngrams", 3
    )
    spans = [event["timestamp"] for event in json.loads(printed)["results"]["val-0000"]]
    assert status == 0 and "automatic" in warned
    assert spans[0] == [0, 3] and {end for _, end in spans} <= {3, 6, 9, 12}


@pytest.mark.parametrize(
    ("kind", "start"),
    [("vtt", "WEBVTT\n\n00:00:00.000 --> 00:00:02.500\n"), ("srt", "1\n00:00:00,000 --> 00:00:02,500\n")],
)
def test_subtitle_formats(kind, start, model, video, cli):
    assert cli("caption", video, "--model", model, "--events", "0:03-0:05,0-2.5", "--format", kind)[1].startswith(start)


def test_results_are_utf8_in_an_ascii_locale(built, model, video, tmp_path):
    videos = [shutil.copy(video, tmp_path / name) for name in ("\u00e9.mp4", "b.mp4")]
    assert "\u00e9:" in built.run("vltint", "caption", *videos, "--model", model, PYTHONIOENCODING="ascii").output


def test_subtitles_keep_text_as_text():
    events = [vltint.Event(3661.5, 3662, "<b>a</b> & {\\an8} -->\n\nb")]
    assert webvtt(events).endswith("01:01:01.500 --> 01:01:02.000\n&lt;b&gt;a&lt;/b&gt; &amp; {\\an8} --&gt; b\n")
    assert srt(events).count("-->") == 1 and "<b>" not in srt(events) and "{\\" not in srt(events)


def test_a_folder_stands_for_its_videos(model, video, write, cli):
    for name in ("a.MTS", "b.mp4", "notes.txt"):
        folder = write(f"clips/{name}", video.read_bytes()).parent
    status, printed, _ = cli("caption", folder, "--model", model, "--format", "json")
    results = json.loads(printed)["results"]
    assert status == 0 and list(results) == ["a", "b"] and results["a"] == results["b"] != []


def test_one_bad_video_does_not_cost_the_others(model, video, write, cli):
    status, printed, error = cli("caption", write("bad.mp4", ""), video, "--model", model, "--format", "json")
    assert status == 2 and "bad.mp4 cannot be used" in error and list(json.loads(printed)["results"]) == ["val-0000"]


@pytest.mark.parametrize(
    ("events", "message"), [("5-2", "before its end"), ("3", "not a time span"), ("50-60", "lasts 12.0 s")]
)
def test_wrong_events_are_refused(events, message, model, video, cli):
    status, _, error = cli("caption", video, "--model", model, "--events", events)
    assert status == 2 and message in error


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("model.safetensors", lambda content: content[:-100], "damaged"),
        ("model.safetensors", lambda content: content[:-1] + bytes([content[-1] ^ 1]), "checksum"),
        ("model.json", lambda content: content[:100], "damaged"),
        ("model.json", lambda content: content.replace(b'"layers": 1', b'"layers": 2'), "does not fit"),
        ("model.json", lambda content: content.replace(b'"format": 1', b'"format": 2'), "format 2.*Upgrade"),
    ],
)
def test_a_damaged_or_newer_model_is_refused_by_name(name, damage, message, model):
    (model / name).write_bytes(damage((model / name).read_bytes()))
    with pytest.raises(vltint.InputError, match=f"{name}.*{message}"):
        vltint.Captioner(model)


def test_features_of_another_extractor_are_refused_by_name(built):
    with pytest.raises(vltint.InputError, match=r"val-0000.safetensors was made by .*pixels.*light"):
        read_features(built / "data/sample/sample/features/val-0000.safetensors", {"name": "light"})


@pytest.mark.parametrize("lengths", [[40], [10, 30], [12, 6, 22]])
def test_the_split_falls_where_the_features_change(lengths):
    random = np.random.default_rng(0)
    vectors = np.repeat(random.standard_normal((len(lengths), 64)), lengths, axis=0) + random.normal(0, 0.1, (40, 64))
    assert [event.end for event, _ in split_into_events(vectors, 80)] == (2 * np.cumsum(lengths)).tolist()


@pytest.mark.parametrize(
    ("tokens", "prose"),
    [
        ("a man runs .", "A man runs."),
        ("add salt , pepper and oil", "Add salt, pepper and oil."),
        ("he does n't stop . the man 's dog and i wait !", "He doesn't stop. The man's dog and I wait!"),
        ("mix 1.5 cups ( sifted ) ,", "Mix 1.5 cups (sifted)."),
        ("", ""),
    ],
)
def test_tokens_become_prose(tokens, prose):
    assert as_prose(tokens) == prose


def test_prose_changes_only_the_spelling(model, video, cli):
    tokens, prose = (cli("caption", video, "--model", model, "--events", "0-3", *flag)[1] for flag in ([], ["--prose"]))
    assert prose[0].isupper() and prose.endswith(".\n") and " ." not in prose
    assert prose.lower().replace(".", " ").split() == tokens.replace(".", " ").split()
