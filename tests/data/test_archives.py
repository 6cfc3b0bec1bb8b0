import random
from functools import partial

import pytest
from archives import tar_of, zip_of

from vltint import InputError
from vltint.data.archives import unpack

CONTENT = random.Random(0).randbytes(204_800)
PACKERS = {"zip": zip_of} | {f"tar{kind}": partial(tar_of, compression=kind) for kind in ("", "gz", "bz2", "xz")}


@pytest.fixture
def unpacked(tmp_path, write):
    def contents(*files):
        unpack([write(f"part{number}", file) for number, file in enumerate(files)], tmp_path / "videos", (".mp4",))
        return sorted((path.name, path.read_bytes()) for path in (tmp_path / "videos").rglob("*.mp4"))

    return contents


@pytest.mark.parametrize("first", PACKERS)
@pytest.mark.parametrize("second", PACKERS)
def test_each_of_several_archives_is_unpacked_whole_or_split(first, second, unpacked):
    split = PACKERS[second]({"b.mp4": CONTENT})
    found = unpacked(PACKERS[first]({"a.mp4": b"a"}), split[:9000], split[9000:], PACKERS[first]({"c.mp4": b"c"}))
    assert found == [("a.mp4", b"a"), ("b.mp4", CONTENT), ("c.mp4", b"c")]


def test_a_tar_file_split_between_members_is_one_archive(unpacked):
    whole = tar_of({"a.mp4": CONTENT, "b.mp4": b"b"}, "")
    assert len(unpacked(whole[: 512 + len(CONTENT)], whole[512 + len(CONTENT) :])) == 2


def test_two_videos_of_one_name_are_both_kept(unpacked):
    assert unpacked(tar_of({"a.mp4": b"1"}), tar_of({"a.mp4": b"2"})) == [("a.mp4", b"1"), ("a.mp4", b"2")]


@pytest.mark.parametrize("kind", ["zip", "targz", "tarbz2", "tarxz"])
def test_a_flipped_byte_is_noticed(kind, unpacked):
    archive = bytearray(PACKERS[kind]({"a.mp4": CONTENT}))
    archive[100_000] ^= 1
    with pytest.raises(InputError, match="damaged"):
        unpacked(bytes(archive))


@pytest.mark.parametrize("damage", [lambda rest: b"", lambda rest: rest[:100], lambda rest: b"X" + rest[1:]])
def test_a_tar_file_that_breaks_off_between_members_is_noticed(damage, unpacked):
    whole, second = tar_of({"a.mp4": CONTENT, "b.mp4": b"b"}, ""), 512 + len(CONTENT)
    with pytest.raises(InputError, match="damaged"):
        unpacked(whole[:second] + damage(whole[second:]))


@pytest.mark.parametrize("name", ["../out.mp4", "a/../../out.mp4", "{root}/out.mp4"])
def test_no_member_lands_outside(name, tmp_path, write):
    with pytest.raises(InputError, match="outside"):
        unpack([write("a.tar", tar_of({name.format(root=tmp_path): b"x"}))], tmp_path / "videos", (".mp4",))
    assert not (tmp_path / "out.mp4").exists()


def test_links_are_not_made(tmp_path, write):
    unpack([write("a.tar", tar_of({"up": "..", "up/a.mp4": b"x"}))], tmp_path / "videos", (".mp4",))
    assert (tmp_path / "videos/up/a.mp4").exists() and not (tmp_path / "a.mp4").exists()


def test_a_missing_part_leaves_no_half_video(tmp_path, write):
    with pytest.raises(InputError, match="lacks a part"):
        unpack([write("a.tar", tar_of({"a.mp4": CONTENT})[:100_000])], tmp_path / "videos", (".mp4",))
    assert not list((tmp_path / "videos").iterdir())
