"""Scores that others published. They stand beside ours, and are ranked with them only where they compare."""

from functools import cache
from typing import NamedTuple

from vltint._base.errors import InputError
from vltint.config.data import Published, PublishedRow
from vltint.config.shipped import published_scores
from vltint.config.tables import Entry, spellings
from vltint.reporting.measured import Block, SplitNotes

MIN_COVERAGE = 0.95


class Quote(NamedTuple):
    """A published row's scores on one split."""

    row: PublishedRow
    protocol: str
    has_our_videos: bool  # nearly all of the videos that it was trained and scored on were usable here


@cache
def built_in() -> list[Published]:
    """Those of the shipped data sets. They apply to any split that has their references, whatever its name."""
    return [Published(**each) for each in published_scores()]


def quotes(split: SplitNotes, protocol: str) -> dict[str, Quote]:
    """All that was published against the split's references. Of a row with several, the one under `protocol`."""
    listed = (*built_in(), *(Published(**fields) for fields in split.published))
    return {
        name: Quote(row, each.protocol, _is_whole(split, each.training_videos))
        for each in sorted(listed, key=lambda each: each.protocol == protocol)
        if each.references in (None, split.references)
        for name, row in each.rows.items()
    }


def quote_of(entry: Entry, block: Block, protocol: str, is_only_split: bool) -> Quote | None:
    """The scores that are typed into a table's entry, or else those that the data set has under its name."""
    if not entry.scores:
        return quotes(block.split_notes, protocol).get(entry.key)
    if "" in entry.scores and not is_only_split:
        raise InputError(f"The table has several splits, so give the scores of '{entry.key}' by split.")
    typed = next(
        (entry.scores[name] for name in (*spellings(block.dataset, block.split), "") if name in entry.scores), {}
    )
    if not (scores := {metric: value for metric, value in typed.items() if value is not None}):
        return None
    row = PublishedRow(source=str(entry.source), reads=entry.reads, scores=scores)
    return Quote(row, str(entry.protocol), _is_whole(block.split_notes, 0))


def _is_whole(split: SplitNotes, official: int) -> bool:
    annotated, used = split.training_videos + split.held_out, split.trained_on + split.held_out
    training_videos = max(annotated, official) if split.training_videos else 0
    return split.usable >= MIN_COVERAGE * split.videos and used >= MIN_COVERAGE * training_videos
