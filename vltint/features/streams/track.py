"""One video's stream at its own rate, as it is stored."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from vltint._base import fingerprints
from vltint._base.files import read_arrays, write_arrays


@dataclass(frozen=True)
class Track:
    """Rows are vectors (`values`), sets of vectors (`values`, row after row, with `counts`), or `words`.

    `spans` (rows, 2) holds each row's seconds. Without it, the rows are spread evenly over the video.
    """

    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    words: list[list[str]] | None = None

    @property
    def rows(self) -> int:
        return len(self.arrays.get("counts", self.arrays["values"]) if self.words is None else self.words)

    @property
    def width(self) -> int | None:
        return self.arrays["values"].shape[1] if self.words is None else None

    @property
    def fingerprint(self) -> str:
        content = {name: [array.shape, fingerprints.of_bytes(array.tobytes())] for name, array in self.arrays.items()}
        return fingerprints.of_value([content, self.words])

    @property
    def end(self) -> float | None:
        return float(self.arrays["spans"][-1, 1]) if len(self.arrays.get("spans", ())) else None

    @property
    def is_silent(self) -> bool:
        return self.words is not None and not any(self.words)

    @property
    def summary(self) -> dict[str, Any]:
        """Its entry in a stream's listing."""
        described = {"fingerprint": self.fingerprint, "width": self.width, "duration": self.end}
        return described | ({"is_silent": True} if self.is_silent else {})

    def lasting(self, duration: float) -> "Track":
        """With its rows spread over that time, unless they have times of their own."""
        edges = np.linspace(0, duration, self.rows + 1)
        return Track({"spans": np.stack([edges[:-1], edges[1:]], axis=1)} | self.arrays, self.words)


def write_track(path: Path, track: Track, **fields: Any) -> None:
    write_arrays(path, "stream", track.arrays, {"words": track.words, **fields})


def read_track(path: Path) -> Track:
    arrays, fields = read_arrays(path, "stream")
    return Track(arrays, fields["words"])
