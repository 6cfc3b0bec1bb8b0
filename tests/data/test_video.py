import av
import numpy as np
import pytest
from videos import brightness_at, write_clock, write_silence

from vltint._base.errors import UnusableVideo
from vltint.data import video as video_module
from vltint.data.fields import VIDEO_SUFFIXES
from vltint.data.folders import list_files, match_files
from vltint.data.video import VideoFile, fitted_size, picture

UNEVEN = [time for second in range(6) for time in second + np.arange(0, 1, 0.5 if second % 2 == 0 else 0.04)]
CLOCKS = {
    "plain.mp4": {},
    "film.mp4": {"rate": 24000 / 1001},
    "thirty.mov": {"rate": 30},
    "variable.mp4": {"times": UNEVEN},
    "variable.mkv": {"times": UNEVEN},
    "late.mkv": {"offset": 40},
    "late.mp4": {"offset": 40},
    "web.webm": {},
    "no-frame-count.mkv": {"options": {"live": "1"}},
    "fragmented.mp4": {"options": {"movflags": "frag_keyframe+empty_moov"}},
    "old.AVI": {},
    **{f"other.{suffix}": {} for suffix in ("MTS", "ts", "flv", "wmv", "mpg", "h264")},
    "reordered.avi": {"codec": "libx264"},
    "odd.mkv": {"size": (33, 51), "pixels": "yuv444p"},
    "grey.mkv": {"codec": "ffv1", "pixels": "gray"},
    "-é 視 'a' \"b\" {c} %d http:.MP4": {},
}


@pytest.mark.parametrize("name", CLOCKS)
def test_the_same_content_lands_in_the_same_snippets(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    video = VideoFile(write_clock(tmp_path / name, **CLOCKS[name]).relative_to(tmp_path))
    assert video.duration == pytest.approx(6, abs=0.05)
    seen = [[picture(frame, (8, 8)).mean() for frame in frames] for frames in video.snippets(6, 8)]
    np.testing.assert_allclose(seen, [[brightness_at(second)] * 8 for second in range(6)], atol=6)


def test_a_single_frame_fills_every_snippet(tmp_path):
    video = VideoFile(write_clock(tmp_path / "one.mp4", rate=1, seconds=1))
    assert [round(picture(frames[-1]).mean(), -1) for frames in video.snippets(3, 16)] == [30] * 3


@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
def test_rotation_metadata_is_applied(degrees, tmp_path):
    stored = np.zeros((32, 64, 3), np.uint8)
    stored[:16, :32] = 255
    with av.open(str(tmp_path / "phone.mp4"), "w") as container:
        stream = container.add_stream("libx264", 1, width=64, height=32)
        stream.set_display_rotation(degrees)  # anticlockwise
        container.mux(stream.encode(av.VideoFrame.from_ndarray(stored, format="rgb24")))
        container.mux(stream.encode())
    (frame,) = VideoFile(tmp_path / "phone.mp4").frames_at([0])
    upright = np.rot90(stored, degrees // 90)
    assert fitted_size(frame, 32, 64) == upright.shape[:2]
    assert np.abs(picture(frame, upright.shape[:2]).astype(int) - upright).mean() < 3


@pytest.mark.parametrize("name", ["end-index.mp4", "front-index.mp4", "cut.mkv", "cut.avi", "cut.webm"])
def test_a_truncated_file_is_refused(name, tmp_path):
    path = write_clock(tmp_path / name, seconds=60, options={"movflags": "faststart"} if "front" in name else None)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * 0.65)])
    with pytest.raises(UnusableVideo, match="truncated"):
        list(VideoFile(path).snippets(4, 1))


def test_files_without_pictures_give_their_reason(tmp_path, write):
    cases = {
        write("a.mp4", ""): "empty",
        write("b.mp4", "<html>"): "not a video",
        write_silence(tmp_path / "c.mp4"): "no video stream",
    }
    for path, reason in cases.items():
        with pytest.raises(UnusableVideo, match=reason):
            VideoFile(path)


def test_oversized_frames_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(video_module, "MAX_FRAME_PIXELS", 1000)
    with pytest.raises(UnusableVideo, match="64x48 are over the limit"):
        VideoFile(write_clock(tmp_path / "big.mp4"))


def test_files_are_found_by_id_at_any_depth(tmp_path, write):
    for name in (
        "a/b/v_one.MKV",
        "two.v2.mp4",
        "._two.v2.mp4",
        "cafe\u0301.mov",
        "x/twin.mp4",
        "y/twin.mp4",
        "three.txt",
    ):
        write(name, "")
    (tmp_path / "a/loop").symlink_to(tmp_path)
    ids = ["one", "v_two.v2", "caf\u00e9.mov", "twin", "x/twin", "three"]
    assert match_files(ids, list_files(tmp_path, VIDEO_SUFFIXES), VIDEO_SUFFIXES) == {
        "one": ["a/b/v_one.MKV"],
        "v_two.v2": ["two.v2.mp4"],
        "caf\u00e9.mov": ["cafe\u0301.mov"],
        "twin": ["x/twin.mp4", "y/twin.mp4"],
        "x/twin": ["x/twin.mp4"],
    }
