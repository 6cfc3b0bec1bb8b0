import pytest

from vltint import InputError
from vltint.data import read_annotations
from vltint.data.holdout import split_off


def annotations(write, file, names):
    return read_annotations(write(file, {name: {"timestamps": [[0, 5]], "sentences": [file]} for name in names}))


def test_the_holdout_is_the_same_videos_in_every_file_whatever_their_order(write):
    names = [f"video{number}" for number in range(40)]
    files = annotations(write, "a.json", names), annotations(write, "b.json", [f"v_{n}" for n in names[::-1]])
    rest, held = split_off(files, 0.25, (), "holdout")
    assert len(held[0].videos) == 10 and set(rest[0].videos) == set(names) - set(held[0].videos)
    assert set(held[1].paragraphs) == {f"v_{name}" for name in held[0].videos} and len(rest[1].videos) == 30
    _, again = split_off([annotations(write, "c.json", names[::-1])], 0.25, (), "holdout")
    assert set(again[0].videos) == set(held[0].videos)


def test_a_scored_video_never_picks_the_epoch(write):
    _, held = split_off([annotations(write, "a.json", "abcdef")], 0.5, "abc", "holdout")
    assert set(held[0].videos) == set("def")


def test_too_few_videos_are_refused(write):
    with pytest.raises(InputError, match="needs two or more"):
        split_off([annotations(write, "a.json", "abcdef")], 0.1, (), "holdout")
