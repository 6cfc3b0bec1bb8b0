"""Frames as a player shows them, for our extractors and for a user's."""

from fractions import Fraction
from itertools import product

import av
import numpy as np
import pytest
from videos import UPRIGHT, write_picture

from vltint.data.video import VideoFile


def seen(path):
    (frame,) = VideoFile(path).frames_at([0.5])
    assert frame.rotation == 0
    return frame.to_ndarray(format="rgb24").astype(int)


def assert_upright(picture, tolerance=12):
    assert picture.shape == UPRIGHT.shape
    for place in product((8, 40), (8, 56)):
        assert np.abs(picture[place] - UPRIGHT[place]).max() <= tolerance


@pytest.mark.parametrize(("turns", "is_mirrored"), list(product(range(4), (False, True))))
def test_every_turn_and_mirror_is_undone(turns, is_mirrored, tmp_path):
    stored = np.rot90(UPRIGHT[:, ::-1] if is_mirrored else UPRIGHT, -turns)
    path = write_picture(tmp_path / "a.mp4", stored, lambda s: s.set_display_rotation(90 * turns, hflip=is_mirrored))
    assert_upright(seen(path))


def test_wide_pixels_are_made_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    assert_upright(seen(write_picture(tmp_path / "a.mp4", UPRIGHT[:, ::2], widen)))


def test_hdr_has_its_colours(tmp_path):
    to_bt2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]])
    light = ((UPRIGHT / 255) ** 2.4 @ to_bt2020.T * 203 / 10_000) ** 0.1593
    coded = ((0.8359 + 18.8516 * light) / (1 + 18.6875 * light)) ** 78.8438  # SMPTE ST 2084

    def tag(stream):
        stream.codec_context.color_trc, stream.codec_context.color_primaries = 16, 9

    stored = (255 * coded).round().astype(np.uint8)
    assert np.abs(stored.astype(int) - UPRIGHT).max() > 80
    assert_upright(seen(write_picture(tmp_path / "a.mp4", stored, tag)), tolerance=20)


def test_a_preview_track_is_passed_over(tmp_path):
    with av.open(str(path := tmp_path / "a.mkv"), "w") as container:
        streams = [container.add_stream("libx264", 5, width=64, height=48) for _ in range(2)]
        streams[1].disposition = av.stream.Disposition.default.value
        for stream, pixels, count in zip(streams, (UPRIGHT * 0, UPRIGHT), (1, 20), strict=True):
            for _ in range(count):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
            container.mux(stream.encode())
    assert VideoFile(path).duration == pytest.approx(4)
    assert_upright(seen(path))
