"""Reading a video's pictures by time, in one decoding pass and constant memory."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from vltint._base.errors import UnusableVideo, a_few
from vltint.data.clock import read_clock
from vltint.data.colours import USUAL_COLOUR_SPACES, convertible
from vltint.data.display import Display

logger = logging.getLogger(__name__)

MAX_FRAME_PIXELS = 8192 * 8192
# A file is truncated if its packets stop this far short of the duration that its header states.
_TRUNCATED_SHARE, _TRUNCATED_SECONDS = 0.05, 1.0
MOST_DAMAGED = 0.1  # of the packets
_NOTICEABLE_SECONDS = 0.5


class VideoFile:
    """Time is a player's: it runs from 0 at the file's start, and goes on where the file's own clock jumps."""

    def __init__(self, path: Path, threads: int = 1) -> None:
        self.path, self.threads = path, threads
        with self._open() as (container, stream):
            self._clock = read_clock(container, stream)
            if not any(self._clock.is_shown):
                raise UnusableVideo(path, "it holds no pictures")
            self._require_whole(container, stream)
        self.duration = self._clock.duration
        if breaks := [f"{time:.1f} s" for time in self._clock.breaks]:
            logger.warning("%s: its clock jumps at %s. The pictures are taken to follow on.", path, a_few(breaks))
        if held := self._clock.held:
            logger.warning(
                "%s has no new picture from %.1f to %.1f s. If its clock jumps, encode it anew.", path, *held
            )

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
                stream = container.streams.best("video")  # FFmpeg's choice, which passes over a preview
                is_cover = stream is not None and stream.disposition & Disposition.attached_pic
                if is_cover or not isinstance(stream, VideoStream) or stream.codec_context is None:
                    raise UnusableVideo(self.path, "it has no video stream that can be decoded")
                self._check_size(stream.width, stream.height)
                yield container, stream
        except av.FFmpegError as error:
            raise UnusableVideo(self.path, f"it is truncated, damaged or not a video ({error.strerror})") from error
        except OSError as error:
            raise UnusableVideo(self.path, str(error.strerror)) from error

    def _check_size(self, width: int, height: int) -> None:
        if width * height > MAX_FRAME_PIXELS:
            raise UnusableVideo(self.path, f"frames of {width}x{height} are over the limit of 8192x8192 pixels")

    def _require_whole(self, container: InputContainer, stream: VideoStream) -> None:
        stated, found = (container.duration or 0) / av.time_base, self._clock.file_end
        if container.format.name == "avi" and stream.time_base:  # whose duration is scaled to the bytes present
            stated = float(stream.frames * stream.time_base)
        if not self._clock.breaks and stated - found > max(_TRUNCATED_SHARE * stated, _TRUNCATED_SECONDS):
            raise UnusableVideo(self.path, f"it is truncated, to {found:.1f} of {stated:.1f} s")

    def frames_at(self, times: Iterable[float]) -> Iterator[av.VideoFrame]:
        """The picture on screen at each of these rising times, as a player shows it. Before the first, that one."""
        with self._open() as (container, stream):
            stream.thread_type, stream.thread_count = "AUTO", self.threads
            timed = self._by_rank if container.format.name == "avi" else self._by_stamp
            decoded = timed(self._decoded(container, stream))
            shown, upcoming = next(decoded, None), next(decoded, None)
            if shown is None:
                raise UnusableVideo(self.path, "none of its pictures can be decoded")
            if shown[0] - self._clock.shown[0] > _NOTICEABLE_SECONDS:
                logger.warning("%s: its pictures before %.1f s cannot be decoded.", self.path, shown[0])
            display, picture = Display(stream.sample_aspect_ratio), None
            for time in times:
                while upcoming is not None and upcoming[0] <= time + 1e-6:
                    shown, upcoming, picture = upcoming, next(decoded, None), None
                picture = picture or self._displayed(shown[1], display)
                yield picture

    def _displayed(self, frame: av.VideoFrame, display: Display) -> av.VideoFrame:
        try:
            return display.show(frame) if frame.colorspace in USUAL_COLOUR_SPACES else convertible(frame, display.show)
        except (OSError, av.FFmpegError) as error:
            reason = f"FFmpeg cannot convert its colour space (matrix {frame.colorspace}). Encode it anew in BT.709"
            raise UnusableVideo(self.path, reason) from error

    def _decoded(self, container: InputContainer, stream: VideoStream) -> Iterator[av.VideoFrame]:
        """In the order of showing. A frame's `pts` is the number of the packet that it came from."""
        count, damaged, has_begun = 0, 0, False
        for packet in container.demux(stream):
            if packet.size:
                packet.pts = packet.dts = count
                count += 1
            try:
                frames = stream.decode(packet)
            except av.FFmpegError as error:
                damaged += has_begun  # a cut between keyframes starts with packets that cannot be decoded
                if damaged > max(MOST_DAMAGED * len(self._clock.times), 1):
                    raise UnusableVideo(self.path, f"over a tenth of it is damaged ({error.strerror})") from error
                if damaged == 1:
                    near = self._clock.times[count - 1]
                    logger.warning(
                        "%s is damaged near %.1f s. Pictures that are lost are passed over.", self.path, near
                    )
                continue
            for frame in frames:
                self._check_size(frame.width, frame.height)
                has_begun = True
                yield frame

    def _by_stamp(self, frames: Iterator[av.VideoFrame]) -> Iterator[tuple[float, av.VideoFrame]]:
        clock, due = self._clock, None
        for frame in frames:
            number = frame.pts or 0
            time = clock.times[number] if due is None or (frame.pts is not None and clock.is_stamped[number]) else due
            due = time + clock.lengths[number]
            yield time, frame

    def _by_rank(self, frames: Iterator[av.VideoFrame]) -> Iterator[tuple[float, av.VideoFrame]]:
        """AVI stores no times of showing, so pictures take the packets' in turn. A keyframe makes up for lost ones."""
        times, rank = self._clock.shown, -1
        for frame in frames:
            rank = max(rank + 1, (frame.pts or 0) if frame.key_frame else 0)
            yield float(times[min(rank, len(times) - 1)]), frame

    def snippets(self, count: int, frames_each: int) -> Iterator[list[av.VideoFrame]]:
        total = count * frames_each
        frames = self.frames_at((index + 0.5) / total * self.duration for index in range(total))
        for _ in range(count):
            yield [next(frames) for _ in range(frames_each)]


def picture(frame: av.VideoFrame, size: tuple[int, int] | None = None) -> np.ndarray:
    """RGB (height, width, 3), resized whole to `size` (height, width) if given."""
    height, width = size or (frame.height, frame.width)
    return frame.to_ndarray(width=width, height=height, format="rgb24", interpolation="BICUBIC", threads=1).copy()


def fitted_size(frame: av.VideoFrame, short_side: int, long_side: int) -> tuple[int, int]:
    """The largest (height, width) of the frame's shape within both limits."""
    sides = frame.height, frame.width
    scale = min(short_side / min(sides), long_side / max(sides))
    return max(round(sides[0] * scale), 32), max(round(sides[1] * scale), 32)
