"""A split's annotations as a study stores them, and the references that score it."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from vltint._base import fingerprints
from vltint._base.files import read_record, write_record
from vltint.data.events import Event, Video


@dataclass(frozen=True)
class References:
    paragraphs: dict[str, list[str]]  # per video, one from each file that has it

    @property
    def fingerprint(self) -> str:
        """Equal for the same paragraphs, whatever the files' format, order or spelling of ids."""
        return fingerprints.of_value(sorted(map(sorted, self.paragraphs.values())))[:8]


def write_split(path: Path, videos: Iterable[Video], references: References | None = None) -> None:
    entries = {
        video.id: {"duration": video.duration, "events": [[e.start, e.end, e.sentence] for e in video.events]}
        for video in sorted(videos, key=lambda video: video.id)
    }
    paragraphs = dict(sorted(references.paragraphs.items())) if references else {}
    write_record(path, "data", {"videos": entries, "references": paragraphs})


def read_split(path: Path) -> tuple[list[Video], References]:
    record = read_record(path, "data")
    videos = [
        Video(name, entry["duration"], tuple(Event(*event) for event in entry["events"]))
        for name, entry in record["videos"].items()
    ]
    return videos, References(record["references"])
