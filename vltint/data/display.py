"""A decoded frame as a player shows it: upright, with square pixels, and in ordinary colours."""

import math
from collections.abc import Iterator
from fractions import Fraction

import av
import numpy as np
from av.filter import Graph

Filter = tuple[str, str]  # FFmpeg's name for it, and its options

_HDR_CURVES = (16, 18)  # PQ and HLG, as ITU-T H.273 numbers them
_NEARLY_SQUARE, _WIDEST_PIXEL = 0.01, 8
_TURNS = {90: "clock", 270: "cclock"}
_MIRRORED_TURNS = {90: "cclock_flip", 270: "clock_flip"}


def filters_for(frame: av.VideoFrame, pixel_shape: Fraction | None) -> dict[str, list[Filter]]:
    """By what each group of them mends. Most videos need none."""
    shape, filters = float(pixel_shape or 1), dict[str, list[Filter]]()
    if frame.color_trc in _HDR_CURVES:
        # This intent keeps white and the colours below it as they are, where the others darken them.
        options = "out_transfer=bt709:out_primaries=bt709:intent=relative_colorimetric"
        filters["colours"] = [("scale", options), ("format", "rgb24")]
    if abs(shape - 1) > _NEARLY_SQUARE and 1 / _WIDEST_PIXEL < shape < _WIDEST_PIXEL:
        filters["pixels"] = [("scale", f"{max(round(frame.width * shape), 1)}:{frame.height}"), ("setsar", "1")]
    if (data := frame.side_data.get("DISPLAYMATRIX")) is not None:
        (a, b, _), (c, d, _), _ = np.frombuffer(bytes(data), np.int32).reshape(3, 3).tolist()
        is_mirrored, angle = a * d < b * c, round(math.degrees(math.atan2(b, a))) % 360
        if turning := list(_turning(angle, is_mirrored)):
            # Without the matrix, so that nothing turns the frame a second time.
            what = "turn" if not (is_mirrored or angle % 90) else "mirror or tilt"
            filters[what] = [*turning, ("sidedata", "mode=delete:type=DISPLAYMATRIX")]
    return filters


def _turning(angle: int, is_mirrored: bool) -> Iterator[Filter]:
    """`angle` is that by which the picture's upper edge is turned clockwise."""
    if angle in _TURNS:
        yield "transpose", (_MIRRORED_TURNS if is_mirrored else _TURNS)[angle]
        return
    if is_mirrored != (angle == 180):
        yield "vflip", ""
    if angle:
        yield ("hflip", "") if angle == 180 else ("rotate", f"{angle}*PI/180")


class Display:
    """Of one stream, whose frames may change their size or format on the way."""

    def __init__(self, pixel_shape: Fraction | None) -> None:
        self._pixel_shape = pixel_shape
        self._kind: tuple | None = None
        self._graph: Graph | None = None

    def show(self, frame: av.VideoFrame) -> av.VideoFrame:
        kind = frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_trc, frame.rotation
        if kind != self._kind:
            self._kind, self._graph = kind, _graph_of(frame, filters_for(frame, self._pixel_shape))
        if self._graph is None:
            return frame
        self._graph.vpush(frame)
        return self._graph.vpull()


def _graph_of(frame: av.VideoFrame, filters: dict[str, list[Filter]]) -> Graph | None:
    if not filters:
        return None
    graph = Graph()
    source = graph.add(
        "buffer",
        f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1/1:pixel_aspect=1/1"
        f":colorspace={int(frame.colorspace)}:range={int(frame.color_range)}",
    )
    steps = [graph.add(name, options or None) for group in filters.values() for name, options in group]
    graph.link_nodes(source, *steps, graph.add("buffersink")).configure()
    return graph
