"""Feeding one network snippet after snippet, in batches, and no frame twice."""

from collections.abc import Sequence
from typing import Any

import av
import numpy as np

from vltint.features.networks.base import Network

# Per call. A CPU gains nothing from more, and a detector needs about 1 kB for each.
_MOST_PIXELS = {"cpu": 500_000, "cuda": 6_000_000}


class Feed:
    """Where a video has fewer frames than snippets, neighbours hold the very same frame, and so share a result."""

    def __init__(self, network: Network, whole: bool) -> None:
        self._network, self._whole = network, whole
        self._last_frames: list[av.VideoFrame] = []
        self._last_picture = np.empty(0)
        self._last_seen: tuple[np.ndarray, Any] = (self._last_picture, None)

    def picture(self, frames: Sequence[av.VideoFrame]) -> np.ndarray:
        """The network's input for a snippet: all of its frames for a video model, and else the middle one."""
        is_clip = self._network.kind == "video model"
        frames = list(frames) if is_clip else [frames[len(frames) // 2]]
        if list(map(id, frames)) != list(map(id, self._last_frames)):
            pictures = [self._network.framing.picture(frame, self._whole) for frame in frames]
            self._last_frames, self._last_picture = frames, np.stack(pictures) if is_clip else pictures[0]
        return self._last_picture

    def see(self, pictures: Sequence[np.ndarray]) -> list[Any]:
        """Pictures of different shapes run apart, since padding would change what a detector finds."""
        seen = {id(self._last_seen[0]): self._last_seen[1]}
        by_shape: dict[tuple[int, ...], list[np.ndarray]] = {}
        for picture in {id(picture): picture for picture in pictures if id(picture) not in seen}.values():
            by_shape.setdefault(picture.shape, []).append(picture)
        for alike in by_shape.values():
            size = max(_MOST_PIXELS[self._network.device.type] // alike[0][..., 0].size, 1)
            for batch in (alike[start : start + size] for start in range(0, len(alike), size)):
                seen.update(zip(map(id, batch), self._network.see(batch), strict=True))
        self._last_seen = (pictures[-1], seen[id(pictures[-1])])
        return [seen[id(picture)] for picture in pictures]
