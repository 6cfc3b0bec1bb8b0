"""Streams from the user's files: each container, the field's layouts, timed text, and differing rates."""

import h5py
import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from vltint import InputError
from vltint.config.streams import StreamSettings
from vltint.features.shapes import Shape, doubt_of_axes, odd_widths
from vltint.features.streams.alignment import aligned
from vltint.features.streams.finding import places
from vltint.features.streams.reading import as_track, content_of

ROWS = np.arange(12, dtype=np.float32).reshape(3, 4)


def hdf5(path, arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays)


def read(settings, video="v_ab", kind="vector"):
    with places(StreamSettings.model_validate(settings), [video]) as (found, expected):
        assert found, expected
        return as_track(found[video].load(), found[video].where, "mine", kind, None, None)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    (tmp_path / "f/deep").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("save", "settings"),
    [
        (lambda: [np.save("f/deep/v_ab_rgb.npy", ROWS), np.save("f/v_ab_flow.npy", -ROWS)], "f/{id}_rgb.npy"),
        (lambda: np.save("f/ab.mp4.npy", ROWS.astype(float)), "f"),
        (lambda: np.savez("f/v_ab.npz", s=ROWS[..., None, None, None], x=[1]), {"files": "f", "key": "s"}),
        (lambda: hdf5("c3d.hdf5", {"v_ab/c3d_features": ROWS}), "c3d.hdf5"),
        (lambda: hdf5("a.h5", {"v_ab/x": ROWS, "v_ab/y": -ROWS}), {"files": "a.h5", "key": "{id}/x"}),
        (lambda: [hdf5("a.h5", {"v_cd": -ROWS}), hdf5("b.h5", {"v_ab": ROWS})], ["a.h5", "b.h5"]),
        (lambda: torch.save({"ab": torch.tensor(ROWS).half()}, "clip.pth"), "clip.pth"),
        (lambda: torch.save(torch.tensor(ROWS[None], requires_grad=True), "f/ab.PT"), "f/{id}.pt"),
        (lambda: save_file({"x": torch.tensor(ROWS).bfloat16()}, "f/v_ab.safetensors"), "f/"),
    ],
)
def test_each_layout_gives_the_same_rows(save, settings):
    save()
    np.testing.assert_array_equal(read(settings).arrays["values"], ROWS)


class NotATensor:
    pass


@pytest.mark.parametrize(
    ("save", "settings", "message"),
    [
        (lambda: np.savez("f/ab.npz", rgb=ROWS, flow=ROWS), "f", r"ab.npz holds the arrays rgb, flow. Set 'key'"),
        (lambda: np.savez("f/ab.npz", rgb=ROWS), {"files": "f", "key": "rbg"}, r"ab.npz has no key 'rbg'.*'rgb'"),
        (lambda: hdf5("a.h5", {"ab/x": ROWS, "ab/y": ROWS}), "a.h5", r"a.h5, key ab/x, a.h5, key ab/y"),
        (lambda: np.save("f/ab.npy", np.ones((3, 2, 4))), "f", r"ab.npy has shape \(3, 2, 4\).*'kind: set'"),
        (lambda: np.save("f/ab.npy", ROWS[0]), "f", r"ab.npy has shape \(4,\)"),
        (lambda: np.save("f/ab.npy", ROWS * np.nan), "f", "ab.npy holds NaN"),
        (lambda: np.save("f/ab.npy", np.array([{}])), "f", "ab.npy is not a plain"),
        (lambda: torch.save(NotATensor(), "f/ab.pt"), "f", "ab.pt holds more than tensors"),
        (lambda: np.save("f/ab.h5.npy", ROWS), "absent.h5", "absent.h5 is not a plain"),
    ],
)
def test_a_wrong_file_is_named(save, settings, message):
    save()
    with pytest.raises(InputError, match=message):
        read(settings)


def test_a_near_miss_is_named_with_its_pattern():
    np.save("f/v_ab_rgb.npy", ROWS)
    with places(StreamSettings(files="f"), ["v_ab"]) as (found, expected):
        assert not found and "'f/{id}_rgb.npy'" in expected


SRT = "1\n00:00:01,000 --> 00:00:02,000\n<i>Chop</i> the\nOnion’s top\n\n"
SRT += "2\n00:00:05,000 --> 00:00:07,500\n{\\an8}Fry & stir\n"
VTT = (
    "WEBVTT\nKind: captions\n\nNOTE not said\n\nfirst\n00:01.000 --> 00:02.000 align:start\n"
    "<v Cook>Chop<00:00:01.500><c> the</c>\nonion's top\n\nNOTE nor this\n\n"
    "second\n00:00:05.000 --> 00:00:07.500\nFry &amp; stir\n"
)


@pytest.mark.parametrize("encode", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-16")])
@pytest.mark.parametrize(("name", "text"), [("a.srt", SRT), ("a.vtt", VTT), ("a.vtt", SRT)])
def test_timed_text_gives_each_snippet_the_words_said_in_it(name, text, encode, write):
    environment = as_track(np.ones((4, 2)), "", "environment", "vector", None, 0.5)
    features = aligned(None, {"environment": environment, "speech": content_of(write(name, encode(text)))})
    assert features.labels["speech"] == [["chop", "the", "onion's", "top"], [], ["fry", "stir"], ["fry", "stir"]]


@pytest.mark.parametrize("text", ["just a transcript", SRT.replace("00:00:05,000", "0:05")])
def test_cues_that_cannot_be_read_are_not_passed_over(text, write):
    with pytest.raises(InputError, match=r"a.srt: only \d of its cues"):
        content_of(write("a.srt", text))


@pytest.mark.parametrize("text", ["", "WEBVTT\n", "1\n00:00:01,000 --> 00:00:02,000\n\n"])
def test_a_file_without_speech_has_no_words(text, write):
    assert not any(content_of(write("a.srt", text)).words)


def test_an_accent_is_one_word_however_it_is_stored(write):
    assert content_of(write("a.srt", SRT.replace("Fry", "Saute\u0301"))).words[1] == ["saut\u00e9", "stir"]


def test_streams_of_other_rates_meet_the_snippets():
    def track(content, kind="vector", rate=None):
        return as_track(content, "", "mine", kind, None, rate)

    column = np.arange(8.0)[:, None]
    sets = np.array([[[1], [0]], [[2], [3]]])
    features = aligned(
        None,
        {
            "environment": track(np.ones((4, 2))).lasting(8),
            "fast": track(column),
            "slow": track(column[:2]),
            "short": track(column[:6], rate=1),
            "people": track(sets, "set"),
            "tags": track([["a"], ["b", "a"]], "words"),
        },
    )
    flat = {name: array.flatten().tolist() for name, array in features.arrays.items()}
    assert (flat["fast"], flat["slow"], flat["short"]) == ([0.5, 2.5, 4.5, 6.5], [0, 0, 1, 1], [0.5, 2.5, 4.5, 5])
    assert (flat["people"], flat["people.counts"]) == ([1, 1, 2, 3, 2, 3], [1, 1, 2, 2])
    assert features.labels["tags"] == [["a"], ["a"], ["b", "a"], ["b", "a"]]


@pytest.mark.parametrize(
    ("rows", "width", "duration", "is_doubted"),
    [(2048, 24, 12, True), (2048, 100, 300, True), (100, 2048, 12, False), (100, 64, 120, False)],
)
def test_arrays_that_all_look_transposed_are_doubted(rows, width, duration, is_doubted):
    assert bool(doubt_of_axes([Shape(name, rows, width, duration) for name in "ab"])) == is_doubted


def shapes_of(*sizes):
    return {name: Shape(f"{name}.npy", *size, 10) for name, size in zip("abc", sizes, strict=True)}


@pytest.mark.parametrize("widths", [(20, 20, 21), (20, 21, 22)])
def test_transposed_arrays_of_differing_lengths_are_named(widths):
    with pytest.raises(InputError, match=r"[bc].npy has .* transposed"):
        odd_widths(shapes_of(*((2048, width) for width in widths)))


def test_one_transposed_array_is_singled_out():
    ((name, fault),) = odd_widths(shapes_of((20, 512), (30, 512), (512, 25))).items()
    assert name == "c" and "c.npy has 512 rows" in fault and "transposed" in fault


@pytest.mark.parametrize("kind", ["external", "virtual"])
def test_hdf5_that_reads_other_files_is_refused(kind, tmp_path):
    (tmp_path / "private.txt").write_bytes(b"0123456789abcdef")
    with h5py.File(tmp_path / "plain.h5", "w") as file:
        file["v"] = np.ones((4, 4), np.uint8)
    with h5py.File(tmp_path / "v.h5", "w") as file:
        if kind == "external":
            file.create_dataset("v", (4, 4), np.uint8, external=[(tmp_path / "private.txt", 0, 16)])
        else:
            layout = h5py.VirtualLayout((4, 4), np.uint8)
            layout[:] = h5py.VirtualSource(tmp_path / "plain.h5", "v", (4, 4))
            file.create_virtual_dataset("v", layout)
    assert content_of(tmp_path / "plain.h5").shape == (4, 4)
    with pytest.raises(InputError, match="keeps 'v' in other files"):
        content_of(tmp_path / "v.h5")
