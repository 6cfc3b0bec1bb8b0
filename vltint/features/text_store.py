"""A data set's stored text: its vocabulary, its training captions and their vectors."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from vltint._base.files import open_arrays, read_arrays, write_arrays
from vltint.data.vocabulary import Vocabulary


@dataclass(frozen=True)
class Lexicon:
    """All that turns stored features into token ids. A saved model carries its own."""

    vocabulary: Vocabulary
    scene_ids: np.ndarray  # (C,) the words that can be scene words
    scene_vectors: np.ndarray  # (C, width) their unit vectors
    stream_words: dict[str, tuple[str, ...]] = field(default_factory=dict)  # of each extra stream of words

    @cached_property
    def stream_ids(self) -> dict[str, dict[str, int]]:
        return {name: {word: index for index, word in enumerate(words)} for name, words in self.stream_words.items()}


class TextStore:
    """The training captions as token ids, with vectors of their words and sentences."""

    def __init__(self, path: Path, streams: Mapping[str, Path] | None = None) -> None:
        """`streams` has the vocabulary's file for each extra stream of words that is read."""
        self.path = path
        stored = {name: read_arrays(file, "data") for name, file in (streams or {}).items()}
        self.stream_words = {name: tuple(fields["words"]) for name, (_, fields) in stored.items()}
        self.stream_vectors = {name: arrays["vectors"] for name, (arrays, _) in stored.items()}
        with open_arrays(path, "data") as (file, fields):
            self.vocabulary = Vocabulary(tuple(fields["words"]), tuple(fields["labels"]))
            self.captions: dict[str, list[int]] = fields["captions"]  # a sentence number per event
            self.sentences: list[list[int]] = fields["sentences"]
            self.word_vectors: np.ndarray = file.get_tensor("word_vectors")  # after the special tokens
            self._scene = file.get_tensor("scene_ids"), file.get_tensor("scene_vectors")

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.vocabulary, *self._scene, self.stream_words)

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


def write_stream_words(path: Path, words: Sequence[str], vectors: np.ndarray) -> None:
    write_arrays(path, "data", {"vectors": vectors}, {"words": words})


def write_sentence_vectors(path: Path, vectors: np.ndarray) -> None:
    write_arrays(path, "data", {"vectors": vectors.astype(np.float16)}, {})


def read_sentence_vectors(path: Path, numbers: list[int]) -> np.ndarray:
    """Reads just these rows, so that memory does not grow with the data set."""
    with open_arrays(path, "data") as (file, _):
        vectors = file.get_slice("vectors")
        return np.concatenate([vectors[number : number + 1] for number in numbers])
