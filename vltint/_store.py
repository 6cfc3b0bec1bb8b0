"""The feature store: one safetensors file per video, and one for a data set's text."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from vltint import _fingerprints
from vltint._config.components import Part
from vltint._errors import InputError
from vltint._files import open_arrays, read_arrays, write_arrays
from vltint._layout import file_name
from vltint._vocabulary import Vocabulary


@dataclass(frozen=True)
class Features:
    """One video of T snippets.

    Arrays: `environment` (T, width); `agents` (A, width), `agent_counts` (T,) and `boxes` (A, 4), in
    fractions of the frame; `words` (T, width), frame embeddings from which scene words are picked later.
    Labels: `words` and `detector_words`, a list per snippet, best first.
    """

    duration: float
    arrays: dict[str, np.ndarray]
    labels: dict[str, list[list[str]]] = field(default_factory=dict)

    @property
    def snippets(self) -> int:
        return len(self.arrays["environment"])

    def has(self, part: Part) -> bool:
        return part in self.arrays or part in self.labels

    def fingerprint(self, part: Part) -> str:
        names = [name for name in self.arrays if name == part or (part, name) == ("agents", "agent_counts")]
        content = {name: _fingerprints.of_bytes(self.arrays[name].tobytes()) for name in names}
        return _fingerprints.of_value([self.duration, content, self.labels.get(part)])


@dataclass(frozen=True)
class Origin:
    """What a feature file was made from, and by what."""

    extractor: dict[str, Any]
    source: str
    code: str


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
    return _fingerprints.of_value({name: _fingerprints.of_bytes(array.tobytes()) for name, array in arrays.items()})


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


@dataclass(frozen=True)
class Lexicon:
    """All that turns stored features into token ids. A saved model carries its own."""

    vocabulary: Vocabulary
    scene_ids: np.ndarray  # (C,) the words that can be scene words
    scene_vectors: np.ndarray  # (C, width) their unit vectors


class TextStore:
    """The training captions as token ids, with vectors of their words and sentences."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with open_arrays(path, "data") as (file, fields):
            self.vocabulary = Vocabulary(tuple(fields["words"]), tuple(fields["labels"]))
            self.captions: dict[str, list[int]] = fields["captions"]  # a sentence number per event
            self.sentences: list[list[int]] = fields["sentences"]
            self.word_vectors: np.ndarray = file.get_tensor("word_vectors")  # after the special tokens
            self._scene = file.get_tensor("scene_ids"), file.get_tensor("scene_vectors")

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.vocabulary, *self._scene)

    @staticmethod
    def write(
        path: Path,
        lexicon: Lexicon,
        captions: dict[str, list[int]],
        sentences: list[list[int]],
        word_vectors: np.ndarray,
    ) -> None:
        arrays = {
            "word_vectors": word_vectors,
            "scene_ids": lexicon.scene_ids,
            "scene_vectors": lexicon.scene_vectors,
        }
        write_arrays(path, "data", arrays, {**asdict(lexicon.vocabulary), "captions": captions, "sentences": sentences})


def write_sentence_vectors(path: Path, vectors: np.ndarray) -> None:
    write_arrays(path, "data", {"vectors": vectors.astype(np.float16)}, {})


def read_sentence_vectors(path: Path, numbers: list[int]) -> np.ndarray:
    """Reads just these rows, so that memory does not grow with the data set."""
    with open_arrays(path, "data") as (file, _):
        vectors = file.get_slice("vectors")
        return np.concatenate([vectors[number : number + 1] for number in numbers])
