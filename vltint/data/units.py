"""Noticing times that are not seconds, by holding them against the videos' lengths."""

import statistics
from collections.abc import Iterable, Mapping

from vltint._base.errors import InputError
from vltint.data.events import Video

_OVERSHOOT, _SLACK_SECONDS = 1.5, 1.0  # an event that ends later than this is outside its video
_BARELY_BEGUN = 0.025  # of a video. Minutes read as seconds reach a sixtieth
_SHORTEST_FOR_FRACTIONS = 8.0  # seconds


def require_seconds(videos: Iterable[Video], lengths: Mapping[str, float | None], where: str, remedy: str = "") -> None:
    """Judges the videos whose length is known."""
    known = [(video, length) for video in videos if video.events and (length := lengths.get(video.id))]
    ends = [max(event.end for event in video.events) for video, _ in known]
    if not any(ends):
        return
    reaches = [end / length for end, (_, length) in zip(ends, known, strict=True)]
    outside = [e.end > _OVERSHOOT * length + _SLACK_SECONDS for video, length in known for e in video.events]
    reach = statistics.median_low(reaches)
    if 2 * sum(outside) > len(outside):
        problem, reach = (
            f"{sum(outside)} of {len(outside)} events lie outside their videos",
            statistics.median_high(reaches),
        )
        cause = "frame numbers, or minutes:seconds that a spreadsheet saved as hours (1:05 as 01:05:00)"
        cause = "milliseconds" if reach > 250 else cause if reach > 4 else "frame numbers, or those of uncut videos"
    elif 4 * sum(each < _BARELY_BEGUN for each in reaches) > 3 * len(reaches):
        problem = "the events cover almost none of their videos"
        cause = "a spreadsheet's fractions of a day" if reach < 1e-4 else "minutes, or fractions of the video"
    elif max(ends) <= 1 and statistics.median(length for _, length in known) >= _SHORTEST_FOR_FRACTIONS:
        problem, cause = "the events cover only the first second of their videos", "fractions of the video, or minutes"
    else:
        return
    (video, length), end = known[reaches.index(reach)], ends[reaches.index(reach)]
    raise InputError(
        f"{where}: {problem}. {video.id} lasts {length:.1f} s, and its events end at {end:g}. "
        f"The times may be {cause}. Give them in seconds.{remedy}"
    )
