"""Telling several annotators' descriptions of a video from the sentences of one."""

from collections.abc import Sequence
from itertools import combinations

from vltint.data.events import Event


def by_span(events: Sequence[Event]) -> list[list[Event]]:
    groups: dict[tuple[float, float], list[Event]] = {}
    for event in events:
        groups.setdefault((event.start, event.end), []).append(event)
    return list(groups.values())


def repeats_every_span(events: Sequence[Event]) -> bool:
    return bool(events) and all(len(group) > 1 for group in by_span(events))


def versions(events: Sequence[Event], annotators: Sequence[str], spans_tell: bool) -> list[list[Event]]:
    """Each whole description. Without `annotators`, `spans_tell` says whether a repeated span is another's."""
    by_annotator: dict[str, list[Event]] = {}
    for event, annotator in zip(events, annotators, strict=bool(annotators)):
        by_annotator.setdefault(annotator, []).append(event)
    if len(by_annotator) > 1 and all(
        _overlap(first, second) for first, second in combinations(by_annotator.values(), 2)
    ):
        return list(by_annotator.values())
    if (len(by_annotator) > 1 or (spans_tell and not by_annotator)) and repeats_every_span(events):
        groups = by_span(events)
        return [[group[number % len(group)] for group in groups] for number in range(max(map(len, groups)))]
    return [list(events)]


def _overlap(first: Sequence[Event], second: Sequence[Event]) -> bool:
    """Annotators who share out a video's parts, or take turns, write one description between them."""
    fewer, more = sorted((first, second), key=len)
    middles = [(event.start + event.end) / 2 for event in fewer]
    return 2 * sum(any(other.start <= middle <= other.end for other in more) for middle in middles) >= len(fewer)
