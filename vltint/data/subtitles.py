"""Captions as WebVTT or SRT, with their words kept as text."""

import html
import re
from collections.abc import Sequence

from vltint.data.events import Event


def webvtt(events: Sequence[Event]) -> str:
    cues = [
        f"{_times(event, '.')}\n{html.escape(_one_line(event), quote=False)}\n" for event in events if event.sentence
    ]
    return "\n".join(["WEBVTT\n", *cues])


def srt(events: Sequence[Event]) -> str:
    spoken = enumerate((event for event in events if event.sentence), start=1)
    return "\n".join(f"{number}\n{_times(event, ',')}\n{_defused(_one_line(event))}\n" for number, event in spoken)


def _defused(text: str) -> str:
    """SRT has no escapes, so an invisible word joiner breaks up what players would take for markup."""
    return re.sub(r"[<{\\]|--(?=>)", lambda markup: markup[0] + "\u2060", text)


def _one_line(event: Event) -> str:
    return " ".join(event.sentence.split())


def _times(event: Event, decimal_mark: str) -> str:
    def clock(seconds: float) -> str:
        whole, milliseconds = divmod(round(seconds * 1000), 1000)
        return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{decimal_mark}{milliseconds:03}"

    return f"{clock(event.start)} --> {clock(event.end)}"
