"""When a player shows each picture of a video. This reads packets without decoding them, since headers can lie."""

import math
from dataclasses import dataclass, field
from typing import cast

import av
import numpy as np
from av.container import InputContainer
from av.format import Flags
from av.video.stream import VideoStream

_LONGEST_GAP = 10.0  # seconds. As in FFmpeg, a longer one in a broadcast stream is a break, not a held picture
_MOST_REORDERED = 16  # pictures
_NEGLIGIBLE_LEAD = 0.1  # seconds of sound before the first picture, as encoders add
_USUAL_RATE = 25


@dataclass
class Clock:
    """Its lists have an entry for each packet of pictures, in the file's order."""

    times: list[float] = field(default_factory=list)
    lengths: list[float] = field(default_factory=list)
    is_stamped: list[bool] = field(default_factory=list)  # otherwise its time is counted on from an earlier one
    is_shown: list[bool] = field(default_factory=list)  # a trimmed file holds some only for others to refer to
    breaks: list[float] = field(default_factory=list)  # the times at which the file's own clock jumps
    file_end: float = 0.0  # of any stream, on the file's own clock

    @property
    def shown(self) -> np.ndarray:
        return np.sort(np.array(self.times)[np.array(self.is_shown, bool)])

    @property
    def duration(self) -> float:
        shown, last = self.shown, int(np.argmax(self.times))
        usual = float(np.median(np.diff(shown))) if len(shown) > 1 else 0.0
        return float(shown[-1]) + (self.lengths[last] or usual or 1 / _USUAL_RATE)

    @property
    def held(self) -> tuple[float, float] | None:
        """The longest stretch without a new picture, if it is out of all proportion to the others."""
        shown = self.shown
        if len(gaps := np.diff(shown)) and gaps.max() > max(_LONGEST_GAP, 100 * float(np.median(gaps))):
            return float(shown[gaps.argmax()]), float(shown[gaps.argmax() + 1])
        return None


def read_clock(container: InputContainer, stream: VideoStream) -> Clock:
    clock, may_jump = Clock(), bool(container.format.flags & cast(int, Flags.ts_discont.value))
    step = float(1 / (stream.guessed_rate or _USUAL_RATE))
    offset, previous, end, sound = 0.0, None, -math.inf, 0.0
    for packet in container.demux():
        if not packet.size or packet.time_base is None:
            continue
        stamp, length = (
            packet.dts if packet.pts is None else packet.pts,
            float((packet.duration or 0) * packet.time_base),
        )
        time = None if stamp is None else float(stamp * packet.time_base)
        clock.file_end = max(clock.file_end, (time or 0) + length)
        if packet.stream.index != stream.index:
            sound += length if packet.stream.type == "audio" else 0
            continue
        # Times of decoding only ever rise, where those of showing go back and forth.
        tick = time if not may_jump else None if packet.dts is None else float(packet.dts * packet.time_base)
        if tick is not None and time is not None:
            leeway = 0.1 if may_jump else max(1.0, _MOST_REORDERED * step)
            gap = 0.0 if previous is None else tick - previous
            if gap < -leeway or (may_jump and gap > _LONGEST_GAP + length and sound < gap / 2):
                clock.breaks.append(end)
                offset = end - time
            previous, sound = tick, 0.0
        if time is None:
            time = clock.times[-1] + (clock.lengths[-1] or step) - offset if clock.times else 0.0
        clock.times.append(time + offset)
        clock.lengths.append(length if packet.pts is not None else length or step)
        clock.is_stamped.append(packet.pts is not None)
        clock.is_shown.append(not packet.is_discard)
        end = max(end, time + offset + (length or step))
    if any(clock.is_shown):
        first = float(clock.shown[0])
        start = first if container.start_time is None else container.start_time / av.time_base
        origin = start if first - start > _NEGLIGIBLE_LEAD else first
        clock.times, clock.breaks = ([time - origin for time in times] for times in (clock.times, clock.breaks))
    return clock
