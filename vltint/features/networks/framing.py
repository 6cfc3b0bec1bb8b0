"""How a network wants its pictures."""

from collections.abc import Sequence
from dataclasses import dataclass

import av
import numpy as np
from torch import Tensor

from vltint.data.video import fitted_size, picture

_ANY_LENGTH = 100  # times the short side


@dataclass(frozen=True)
class Framing:
    size: tuple[int, int]  # height and width; with `keeps_shape`, the short and the long side at most
    mean: Sequence[float] = (0, 0, 0)
    deviation: Sequence[float] = (1, 1, 1)
    keeps_shape: bool = False
    short_side: int | None = None  # to resize to before `size` is cut from the centre

    def picture(self, frame: av.VideoFrame, whole: bool) -> np.ndarray:
        """A `whole` frame is never cropped, so that boxes line up with the network's map."""
        if self.keeps_shape:
            return picture(frame, fitted_size(frame, *self.size))
        if whole or self.short_side is None:
            return picture(frame, self.size)
        fitted = fitted_size(frame, self.short_side, _ANY_LENGTH * self.short_side)
        height, width = map(max, fitted, self.size)
        top, left = (height - self.size[0]) // 2, (width - self.size[1]) // 2
        return picture(frame, (height, width))[top : top + self.size[0], left : left + self.size[1]]

    def normalised(self, pictures: Tensor) -> Tensor:
        """Bytes (B, ..., height, width, 3) -> floats (B, 3, ..., height, width)"""
        pixels = pictures / 255
        return ((pixels - pixels.new_tensor(self.mean)) / pixels.new_tensor(self.deviation)).movedim(-1, 1)
