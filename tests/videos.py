"""Test videos whose brightness tells the time."""

from fractions import Fraction

import av
import numpy as np

CODECS = {".mp4": "libx264", ".mov": "libx264", ".mkv": "libx264", ".webm": "libvpx-vp9", ".avi": "mpeg4"}
CODECS |= {".ts": "libx264", ".mts": "libx264", ".h264": "libx264", ".flv": "flv", ".wmv": "wmv2", ".mpg": "mpeg2video"}


def brightness_at(time):
    return 30 + 40 * (int(time + 1e-6) % 6)


def write_clock(
    path, rate=25, seconds=6, size=(48, 64), times=None, offset=0, codec=None, pixels="yuv420p", options=None
):
    """A new grey level each second. `times` gives a variable frame rate, and `offset` the first timestamp."""
    rate, suffix = Fraction(rate).limit_denominator(1001), path.suffix.lower()
    time_base = 1 / rate if times is None else Fraction(1, 1000)
    times = [index / rate for index in range(round(seconds * rate))] if times is None else times
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path.absolute()), "w", options=options or {}) as container:
        stream = container.add_stream(codec or CODECS[suffix], rate)
        (stream.height, stream.width), stream.pix_fmt, stream.codec_context.time_base = size, pixels, time_base
        for time in times:
            frame = av.VideoFrame.from_ndarray(np.full((*size, 3), brightness_at(time), np.uint8), format="rgb24")
            frame.pts, frame.time_base = round((time + offset) / time_base), time_base
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_silence(path):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("aac", 8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), format="fltp", layout="mono")
        frame.sample_rate = 8000
        container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_with_keyframes(path, offset=0, sound=0):
    """The clock, with a keyframe every two seconds, from `offset` on."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 25, {"g": "50", "sc_threshold": "0", "bf": "2"}, width=64, height=48)
        if sound:
            audio = container.add_stream("aac", 8000, layout="mono")
            frame = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * sound), np.float32), format="fltp", layout="mono")
            frame.sample_rate, frame.pts = 8000, 0
            container.mux([*audio.encode(frame), *audio.encode()])
        for number in range(150):
            frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), brightness_at(number / 25), np.uint8))
            frame.pts = number + 25 * offset
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def without_first_second(source, target):
    with av.open(str(source)) as old, av.open(str(target), "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for packet in [packet for packet in old.demux() if packet.size][25:]:
            second = round(1 / packet.time_base)
            packet.stream, packet.pts, packet.dts = stream, packet.pts - second, packet.dts - second
            new.mux(packet)
    return target


def write_with_sound(path, seconds=6, loud=(0, 6), offset=0):
    """Grey pictures, with a tone between the `loud` seconds and silence elsewhere. The sound begins at `offset`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    times = np.arange(8000 * offset, 8000 * seconds) / 8000
    tone = (0.3 * np.sin(2000 * times) * ((loud[0] <= times) & (times < loud[1]))).astype(np.float32)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 1, width=64, height=48)
        audio = container.add_stream("aac", 8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(tone[None], format="fltp", layout="mono")
        frame.sample_rate, frame.pts = 8000, 8000 * offset
        container.mux([*audio.encode(frame), *audio.encode()])
        for second in range(seconds):
            container.mux(
                stream.encode(av.VideoFrame.from_ndarray(np.full((48, 64, 3), brightness_at(second), np.uint8)))
            )
        container.mux(stream.encode())
    return path


# Four fields of colour, so that each turn and mirror gives another picture.
UPRIGHT = (
    np.array([[(255, 255, 255), (190, 50, 40)], [(60, 160, 70), (60, 70, 180)]], np.uint8).repeat(24, 0).repeat(32, 1)
)


def write_picture(path, pixels, describe=lambda stream: None, seconds=1):
    """A still. `describe` sets what the stream says of itself."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 5, {"crf": "5"}, width=pixels.shape[1], height=pixels.shape[0])
        describe(stream)
        for _ in range(5 * seconds):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels))))
        container.mux(stream.encode())
    return path
