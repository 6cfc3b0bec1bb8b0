"""Noticing times that are not seconds, by holding them against the videos' lengths."""

import statistics
from collections.abc import Iterable, Mapping

from vltint._base.errors import InputError
from vltint.data.events import Event, Video
from vltint.data.predictions import Predictions

_OVERSHOOT, _SLACK_SECONDS = 1.5, 1.0  # an event that ends later than this is outside its video
_BARELY_BEGUN = 0.025  # of a video. Minutes read as seconds reach a sixtieth
_SHORTEST_FOR_FRACTIONS = 8.0  # seconds
_FEWEST_EVENTS = 3  # that tell another unit from a system's mistake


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


def require_predicted_seconds(predictions: Predictions, lengths: Mapping[str, float]) -> None:
    """Video language models often count in hundredths of the video, which can pass for seconds."""
    remedy = " If they are seconds, give --convention unit=seconds."
    videos = [
        Video(name, None, tuple(Event(min(each.span), max(each.span)) for each in said if each.span))
        for name, said in predictions.videos.items()
    ]
    if sum(len({*video.events}) for video in videos) < _FEWEST_EVENTS:
        return
    ends = [
        (max(e.end for e in video.events), lengths[video.id])
        for video in videos
        if video.events and video.id in lengths
    ]
    near_100, near_length = (
        sum(0.8 * (top or length) <= end <= 1.2 * (top or length) for end, length in ends) for top in (100, 0)
    )
    if all(end <= 100 for end, _ in ends) and near_100 > max(len(ends) / 2, 2 * near_length):
        raise InputError(
            f"{predictions.path}: most videos' events end near 100, whatever their length. "
            f"The times may be hundredths of the video. Give them in seconds.{remedy}"
        )
    require_seconds(videos, lengths, str(predictions.path), remedy)
