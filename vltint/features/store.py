"""The feature store: one safetensors file per video."""

import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vltint._base import fingerprints
from vltint._base.errors import InputError
from vltint._base.files import read_arrays, write_arrays
from vltint._base.layout import file_name
from vltint.config.base import Part
from vltint.data.events import Event


class Text(NamedTuple):
    """A stream's words in order, each with its moment as a share of the video."""

    words: list[str]
    moments: np.ndarray


@dataclass(frozen=True)
class Features:
    """One video of T snippets.

    Arrays: `environment` (T, width); `agents` (A, width), `agent_counts` (T,) and `boxes` (A, 4), in
    fractions of the frame; `words` (T, width), frame embeddings from which scene words are picked later.
    Labels: `words` and `detector_words`, a list per snippet, best first.
    A stream of your own has its name in the same way, and a set's counts are `<name>.counts`.
    """

    duration: float
    arrays: dict[str, np.ndarray]
    labels: dict[str, list[list[str]]] = field(default_factory=dict)
    texts: dict[str, Text] = field(default_factory=dict)  # each imported or transcribed stream of words, for `passage`

    @property
    def snippets(self) -> int:
        return len(self.arrays["environment"])

    def passage(self, stream: str, event: Event, most_around: int) -> tuple[str, str, str]:
        """Returns a stream's text before an event, in it and after it, with up to `most_around` words on each side."""
        words, moments = self.texts[stream]
        first, end = np.searchsorted(moments, [event.start / self.duration, event.end / self.duration])
        before, after = words[max(first - most_around, 0) : first], words[end : end + most_around]
        return " ".join(before), " ".join(words[first:end]), " ".join(after)

    def has(self, part: Part) -> bool:
        return part in self.arrays or part in self.labels

    def fingerprint(self, part: Part) -> str:
        names = [name for name in self.arrays if name == part or (part, name) == ("agents", "agent_counts")]
        content = {name: fingerprints.of_bytes(self.arrays[name].tobytes()) for name in names}
        return fingerprints.of_value([self.duration, content, self.labels.get(part)])


@dataclass(frozen=True)
class Origin:
    """What a feature file was made from, and by what."""

    extractor: dict[str, Any]
    source: str
    code: str


def without_environment(duration: float, snippets: int) -> Features:
    """A video that is only cut into equal parts."""
    return Features(duration, {"environment": np.empty((snippets, 0))})


def counts_name(stream: str) -> str:
    return "agent_counts" if stream == "agents" else f"{stream}.counts"


def feature_path(folder: Path, video: str) -> Path:
    return folder / f"{file_name(video)}.safetensors"


def write_features(path: Path, features: Features, origin: Origin) -> None:
    fields = {
        "duration": features.duration,
        "labels": features.labels,
        "checksum": _checksum(features.arrays),
    }
    write_arrays(path, "features", features.arrays, fields | asdict(origin))


def _checksum(arrays: dict[str, np.ndarray]) -> str:
    return fingerprints.of_value({name: fingerprints.of_bytes(array.tobytes()) for name, array in arrays.items()})


def read_features(path: Path, extractor: dict[str, Any] | None = None, verify: bool = False) -> tuple[Features, Origin]:
    """Refuses the file unless `extractor`, if given, made it."""
    arrays, fields = read_arrays(path, "features")
    if verify and _checksum(arrays) != fields["checksum"]:
        raise InputError(f"{path} is damaged: its checksum differs.")
    origin = Origin(fields["extractor"], fields["source"], fields["code"])
    if extractor is not None and origin.extractor != extractor:
        raise InputError(
            f"{path} was made by the extractors {origin.extractor}, but {extractor} are needed. "
            "Delete it and run the workflow again."
        )
    return Features(fields["duration"], arrays, fields["labels"]), origin


def load_features(path: str | os.PathLike[str]) -> Features:
    """Returns one video's stored features. Raises InputError for a missing, damaged or later file."""
    return read_features(Path(path), verify=True)[0]
