"""A video as a system sees it."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from vltint._base.errors import InputError
from vltint.data.events import Event
from vltint.features.store import Features
from vltint.features.streams.alignment import FeatureStore


@dataclass(frozen=True)
class Clip:
    """A video and its events, by start time. The events have their sentences only in `System.fit`."""

    id: str
    events: tuple[Event, ...]
    _path: Path | None = field(default=None, repr=False)
    _store: FeatureStore | None = field(default=None, repr=False)
    _length: float | None = field(default=None, repr=False)

    @property
    def path(self) -> Path:
        """The video's file. Raises InputError unless the system has `needs_frames` and the file is there."""
        if self._path is None:
            raise InputError("A system that opens the videos must say so. Give its class: needs_frames = True")
        if not self._path.exists():
            raise InputError(
                f"{self._path.absolute()} is not on this machine. Put it back, or build the target 'sources'."
            )
        return self._path

    @property
    def features(self) -> Features:
        """Reads the stored features, with every stream in `needs_streams`. Raises InputError if that is empty."""
        if self._store is None:
            raise InputError(
                'A system that reads features must say so. Give its class: needs_streams = ["environment"]'
            )
        return self._store.read(self.id, self._length)

    def frames(self, per_event: int = 8, longest_side: int | None = None) -> list[list[np.ndarray]]:
        """Returns each event's frames, evenly spaced in it, as upright RGB arrays (height, width, 3).

        The video is decoded once. With `longest_side`, the frames are scaled to that many pixels.
        """
        from vltint.data.video import VideoFile, fitted_size, picture  # slow to import, and most jobs need no frame

        shares = (np.arange(per_event) + 0.5) / per_event
        times = [[event.start + share * (event.end - event.start) for share in shares] for event in self.events]
        rising = sorted({time for each in times for time in each})
        pictures = {
            time: picture(frame, fitted_size(frame, longest_side, longest_side) if longest_side else None)
            for time, frame in zip(rising, VideoFile(self.path).frames_at(rising), strict=True)
        }
        return [[pictures[time] for time in each] for each in times]
