"""Frames whose colours FFmpeg's scaler refuses."""

from collections.abc import Callable

import av
import numpy as np

# As ITU-T H.273 numbers them.
_UNSPECIFIED, _YCGCO, _BT2020, _BT2020_CONSTANT_LUMINANCE = 2, 8, 9, 10
_FULL_RANGE = 2
USUAL_COLOUR_SPACES = (0, 1, _UNSPECIFIED, 4, 5, 6, 7, _BT2020)


def convertible(frame: av.VideoFrame, show: Callable[[av.VideoFrame], av.VideoFrame]) -> av.VideoFrame:
    """The picture as `show` gives it, in a form that converts to RGB. Raises OSError if there is none."""
    if frame.colorspace == _YCGCO:
        frame.colorspace = _UNSPECIFIED
        return _from_ycgco(show(frame))
    if frame.colorspace == _BT2020_CONSTANT_LUMINANCE:
        frame.colorspace = _BT2020  # which differs only in strong colours
    frame.reformat(16, 16, "rgb24")
    return show(frame)


def _from_ycgco(frame: av.VideoFrame) -> av.VideoFrame:
    planes = frame.to_ndarray(format="yuv444p").astype(np.float32)
    black, scale = (0, 1) if frame.color_range == _FULL_RANGE else (16, 255 / 219)
    luma, (green, orange) = (planes[0] - black) * scale, (planes[1:] - 128) * (255 / 224 if black else 1)
    pixels = np.stack([luma - green + orange, luma + green, luma - green - orange], axis=-1)
    return av.VideoFrame.from_ndarray(pixels.round().clip(0, 255).astype(np.uint8), format="rgb24")
