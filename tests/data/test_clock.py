"""Videos that were cut, joined or damaged, and unusual colours."""

import av
import numpy as np
import pytest
from videos import brightness_at, without_first_second, write_clock, write_with_keyframes

from vltint._base.errors import UnusableVideo
from vltint.data.video import VideoFile, picture


def seconds_seen(path, times):
    frames = VideoFile(path).frames_at(times)
    return [round((picture(frame, (8, 8)).mean() - brightness_at(0)) / 40) for frame in frames]


@pytest.mark.parametrize("name", ["a.mkv", "a.ts", "a.avi"])
def test_a_cut_between_keyframes_shifts_nothing(name, tmp_path, caplog):
    cut = without_first_second(write_with_keyframes(tmp_path / name), tmp_path / f"cut.{name}")
    assert seconds_seen(cut, [1.5, 2.5, 3.5, 4.5]) == [2, 3, 4, 5] and "cannot be decoded" in caplog.text


@pytest.mark.parametrize("offsets", [(0, 0), (0, 3600), (3600, 0)])
def test_joined_streams_follow_on(offsets, tmp_path, write, caplog):
    parts = [write_clock(tmp_path / "part.ts", offset=offset + 1).read_bytes() for offset in offsets]
    joined = write("joined.ts", b"".join(parts))
    assert VideoFile(joined).duration == pytest.approx(12, abs=0.05) and "clock jumps at 6.0 s" in caplog.text
    assert seconds_seen(joined, np.arange(12) + 0.5) == [*range(6)] * 2


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_pictures_that_start_late_keep_the_players_time(name, tmp_path):
    path = write_with_keyframes(tmp_path / name, offset=3, sound=9)
    assert VideoFile(path).duration == pytest.approx(9, abs=0.2)
    assert seconds_seen(path, [0, 3.5, 4.5, 8.5]) == [0, 0, 1, 5]


def zeroed(path, numbers):
    with av.open(str(path)) as container:
        places = [(packet.pos, packet.size) for packet in container.demux() if packet.size]
    content = bytearray(path.read_bytes())
    for start, size in (places[number] for number in numbers):
        content[start : start + size] = bytes(size)
    path.write_bytes(content)
    return path


def test_one_damaged_packet_is_passed_over_and_many_are_not(tmp_path, caplog):
    path = zeroed(write_with_keyframes(tmp_path / "a.mp4"), [40])
    assert seconds_seen(path, np.arange(6) + 0.5) == [*range(6)] and "damaged near" in caplog.text
    with pytest.raises(UnusableVideo, match="damaged"):
        seconds_seen(zeroed(path, range(60, 140)), [5.9])


def write_in_matrix(path, matrix, planes):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 1, {"colorspace": matrix}, width=32, height=32, pix_fmt="yuv444p")
        frame = av.VideoFrame.from_ndarray(np.full((32, 32, 3), planes, np.uint8).transpose(2, 0, 1), format="yuv444p")
        container.mux([*stream.encode(frame), *stream.encode()])
    return path


@pytest.mark.parametrize(
    ("matrix", "planes", "colour"), [("ycgco", (71, 72, 240), (255, 0, 0)), ("bt2020c", (126, 128, 128), (128,) * 3)]
)
def test_unusual_colour_spaces_are_converted(matrix, planes, colour, tmp_path):
    (frame,) = VideoFile(write_in_matrix(tmp_path / "a.mkv", matrix, planes)).frames_at([0])
    assert picture(frame, (8, 8)).mean((0, 1)) == pytest.approx(colour, abs=4)


def test_one_that_cannot_be_converted_is_named(tmp_path):
    with pytest.raises(UnusableVideo, match="colour space"):
        list(VideoFile(write_in_matrix(tmp_path / "a.mkv", "ictcp", (126, 128, 128))).frames_at([0]))


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("cut-between-keyframes/midgop.mkv", (4, 8)),
        ("joined-stream/joined.ts", (4, 8)),
        ("joined-stream/adbreak.ts", (4, 8)),
        ("one-bad-packet/onebad.mp4", (4, 8)),
        ("picture-starts-late/videolate.mp4", (7, 11)),
    ],
)
@pytest.mark.parametrize("threads", [1, 4])
def test_real_faults_change_colour_when_a_player_does(name, changes, threads, shared):
    video = VideoFile(shared / "cases" / name, threads)
    frames = video.frames_at(change + step for change in changes for step in (-0.15, 0.15))
    assert [picture(frame).mean((0, 1)).argmax() for frame in frames] == [0, 1, 1, 2]
    assert video.duration == pytest.approx(changes[1] + 4, abs=0.1)
