import random
import shutil
import subprocess
import tarfile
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


def test_a_linked_video_is_unpacked_under_both_names(tmp_path, write, unpacked, caplog):
    (tmp_path / "all/b.mp4").parent.mkdir()
    (tmp_path / "all/b.mp4").hardlink_to(write("all/a.mp4", b"a"))
    (tmp_path / "all/0.mp4").symlink_to("a.mp4")
    (tmp_path / "all/out.mp4").symlink_to(write("elsewhere.mp4", b"secret"))
    with tarfile.open(tmp_path / "all.tar", "w") as archive:
        archive.add(tmp_path / "all", "./all")
    assert unpacked((tmp_path / "all.tar").read_bytes()) == [("0.mp4", b"a"), ("a.mp4", b"a"), ("b.mp4", b"a")]
    assert "out.mp4' links to" in caplog.text


@pytest.mark.parametrize("trailer", [b"signed", CONTENT[:2000]], ids=len)
def test_bytes_after_a_tar_files_end_are_no_damage_unless_members_follow(trailer, unpacked):
    whole = tar_of({"a.mp4": CONTENT}, "")
    assert unpacked(whole + trailer) == [("a.mp4", CONTENT)]
    with pytest.raises(InputError, match="damaged"):
        unpacked(whole + b"X" + tar_of({"b.mp4": b"b", "c.mp4": b"c"}, "")[1:])


def test_a_zip_set_is_one_archive(tmp_path, write):
    if not shutil.which("zip"):
        pytest.skip("making a set needs the program zip")
    videos = {f"{number}.mp4": CONTENT[number:][:90_000] for number in range(4)}
    files = [write(name, content).name for name, content in videos.items()]
    subprocess.run(["zip", "-q", "-s", "64k", "set.zip", *files], cwd=tmp_path, check=True)
    parts = sorted(tmp_path.glob("set.z*"))
    unpack(parts, tmp_path / "videos", (".mp4",))
    assert len(parts) > 4 and {path.name: path.read_bytes() for path in (tmp_path / "videos").iterdir()} == videos
    with pytest.raises(InputError, match="lacks a part"):
        unpack(parts[:1] + parts[2:], tmp_path / "fewer", (".mp4",))
