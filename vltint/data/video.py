"""Reading a video's pictures by time, in one decoding pass and constant memory."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from vltint._errors import InputError

MAX_FRAME_PIXELS = 8192 * 8192
# A file is truncated if its packets stop this far short of the duration that its header states.
_TRUNCATED_SHARE, _TRUNCATED_SECONDS = 0.05, 1.0


class UnusableVideo(InputError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path} cannot be used: {reason}.")
        self.reason = reason


class VideoFile:
    """Time runs from 0 at the first picture, whatever the container's first timestamp."""

    def __init__(self, path: Path, threads: int = 1) -> None:
        self.path, self.threads = path, threads
        with self._open() as (container, stream):
            self._times, self.duration = self._scan(container, stream)

    @contextmanager
    def _open(self) -> Iterator[tuple[InputContainer, VideoStream]]:
        try:
            if not self.path.stat().st_size:
                raise UnusableVideo(self.path, "the file is empty")
            # An absolute path is never taken for an address, and a playlist in disguise may not fetch one.
            with av.open(
                str(self.path.absolute()),
                container_options={"protocol_whitelist": "file"},
                metadata_errors="replace",
            ) as container:
                streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
                if not streams or streams[0].codec_context is None:
                    raise UnusableVideo(self.path, "it has no video stream that can be decoded")
                self._check_size(streams[0].width, streams[0].height)
                yield container, streams[0]
        except av.FFmpegError as error:
            raise UnusableVideo(self.path, f"it is truncated, damaged or not a video ({error.strerror})") from error
        except OSError as error:
            raise UnusableVideo(self.path, str(error.strerror)) from error

    def _check_size(self, width: int, height: int) -> None:
        if width * height > MAX_FRAME_PIXELS:
            raise UnusableVideo(self.path, f"frames of {width}x{height} are over the limit of 8192x8192 pixels")

    def _scan(self, container: InputContainer, stream: VideoStream) -> tuple[np.ndarray, float]:
        """Each picture's time, and the duration. Reads packets without decoding them, since headers can lie."""
        times: list[float] = []
        last_length, file_end = 0.0, 0.0
        for packet in container.demux():
            stamp = packet.dts if packet.pts is None else packet.pts
            if stamp is None or packet.time_base is None or not packet.size:
                continue
            time, length = float(stamp * packet.time_base), float((packet.duration or 0) * packet.time_base)
            file_end = max(file_end, time + length)
            if packet.stream.index == stream.index and not packet.is_discard:
                if not times or time >= times[-1]:
                    last_length = length
                times.append(time)
        if not times:
            raise UnusableVideo(self.path, "it holds no pictures")
        stated = (container.duration or 0) / av.time_base
        if container.format.name == "avi" and stream.time_base:  # whose duration is scaled to the bytes present
            stated = float(stream.frames * stream.time_base)
        if stated - file_end > max(_TRUNCATED_SHARE * stated, _TRUNCATED_SECONDS):
            raise UnusableVideo(self.path, f"it is truncated, to {file_end:.1f} of {stated:.1f} s")
        ordered = np.sort(times) - min(times)
        if last_length <= 0:
            last_length = float(np.median(np.diff(ordered))) if len(ordered) > 1 else 0.0
        return ordered, float(ordered[-1]) + (last_length or 0.04)

    def frames_at(self, times: Iterable[float]) -> Iterator[av.VideoFrame]:
        """The picture on screen at each of these rising times."""
        with self._open() as (container, stream):
            stream.thread_type, stream.thread_count = "AUTO", self.threads
            decoded = self._timed(container, stream)
            shown, upcoming = next(decoded, None), next(decoded, None)
            if shown is None:
                raise UnusableVideo(self.path, "none of its pictures can be decoded")
            for time in times:
                while upcoming is not None and upcoming[0] <= time + 1e-6:
                    shown, upcoming = upcoming, next(decoded, None)
                yield shown[1]

    def _timed(self, container: InputContainer, stream: VideoStream) -> Iterator[tuple[float, av.VideoFrame]]:
        # AVI stores no presentation times, but the decoder gives its pictures in order.
        by_rank, first = container.format.name == "avi", None
        for rank, frame in enumerate(container.decode(stream)):
            self._check_size(frame.width, frame.height)
            if by_rank or frame.time is None:
                yield float(self._times[min(rank, len(self._times) - 1)]), frame
            else:
                first = frame.time if first is None else first
                yield frame.time - first, frame

    def snippets(self, count: int, frames_each: int) -> Iterator[list[av.VideoFrame]]:
        total = count * frames_each
        frames = self.frames_at((index + 0.5) / total * self.duration for index in range(total))
        for _ in range(count):
            yield [next(frames) for _ in range(frames_each)]


def picture(frame: av.VideoFrame, size: tuple[int, int] | None = None) -> np.ndarray:
    """Upright RGB (height, width, 3), resized whole to `size` (height, width) if given."""
    turns = round(frame.rotation / 90) % 4
    height, width = (frame.height, frame.width) if size is None else size[::-1] if turns % 2 else size
    pixels = frame.to_ndarray(width=width, height=height, format="rgb24", interpolation="BICUBIC", threads=1)
    return np.rot90(pixels, turns).copy()


def fitted_size(frame: av.VideoFrame, short_side: int, long_side: int) -> tuple[int, int]:
    """The largest upright (height, width) of the frame's shape within both limits."""
    sides = (frame.width, frame.height) if round(frame.rotation / 90) % 2 else (frame.height, frame.width)
    scale = min(short_side / min(sides), long_side / max(sides))
    return max(round(sides[0] * scale), 32), max(round(sides[1] * scale), 32)
