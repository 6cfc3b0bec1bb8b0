"""A video's sound, on the clock that its pictures have."""

import av
import numpy as np

from vltint._base.errors import UnusableVideo
from vltint.data.video import MOST_DAMAGED, VideoFile


def read_sound(video: VideoFile, rate: int) -> np.ndarray:
    """Mono samples from the file's start to its last picture. Empty if it has no sound."""
    with video._open() as (container, _):
        if (stream := container.streams.best("audio")) is None:
            return np.zeros(0, np.float32)
        assert isinstance(stream, av.AudioStream)
        resampler, frames = av.AudioResampler("flt", "mono", rate), []
        start, packets, damaged = None, 0, 0
        for packet in container.demux(stream):
            packets += 1
            try:
                decoded = stream.decode(packet)
            except av.FFmpegError:
                damaged += 1
                # Silence takes its place, so that later words keep their times.
                lost = float((packet.duration or 0) * (packet.time_base or 0)) if start is not None else 0
                frames.append(np.zeros(round(min(lost, video.duration) * rate), np.float32))
                continue
            for frame in decoded:
                start = (frame.time or 0) if start is None else start
                frames += [each.to_ndarray()[0] for each in resampler.resample(frame)]
        if damaged > max(MOST_DAMAGED * packets, 1):
            raise UnusableVideo(video.path, "over a tenth of its sound is damaged")
        frames += [each.to_ndarray()[0] for each in resampler.resample(None)]
        lead = min(max((start or 0) - (container.start_time or 0) / av.time_base, 0), video.duration)
    return np.concatenate([np.zeros(round(lead * rate), np.float32), *frames])[: round(video.duration * rate)]
