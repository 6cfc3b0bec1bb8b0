"""Scores that others published. They are shown beside ours, and never counted as ours."""

from functools import cache

from vltint.config.data import Published, PublishedRow
from vltint.config.shipped import shipped, shipped_files
from vltint.reporting.measured import SplitNotes

MIN_COVERAGE = 0.95


@cache
def built_in() -> list[Published]:
    """Those of the shipped data sets. They apply to any split that has their references, whatever its name."""
    return [
        Published(**each)
        for name in shipped_files("datasets")
        for each in shipped(f"datasets/{name}").get("published", ())
    ]


def comparable(split: SplitNotes, protocol: str) -> dict[str, PublishedRow]:
    """Only against the same references, and only where nearly all videos were trained on and captioned."""
    rows: dict[str, PublishedRow] = {}
    for each in (*built_in(), *(Published(**fields) for fields in split.published)):
        annotated, used = split.training_videos + split.held_out, split.trained_on + split.held_out
        training_videos = max(annotated, each.training_videos) if split.training_videos else 0
        is_whole = split.usable >= MIN_COVERAGE * split.videos and used >= MIN_COVERAGE * training_videos
        if is_whole and each.protocol == protocol and each.references in (None, split.references):
            rows |= each.rows
    return rows
