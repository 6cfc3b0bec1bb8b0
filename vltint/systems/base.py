"""The interface of a system, and its run over a split."""

import logging
import random
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from vltint._base import fingerprints
from vltint._base.errors import InputError, UnusableVideo
from vltint._base.files import read_record, write_record
from vltint._base.plugins import load_subclass
from vltint._base.progress import bar
from vltint.data.events import TimedText, Video, with_sentences
from vltint.data.predictions import Predictions
from vltint.data.reader import read_answer, warn_of_removed
from vltint.data.splits import References
from vltint.features.streams.alignment import FeatureStore
from vltint.systems.clip import Clip

logger = logging.getLogger(__name__)

Paragraphs = Mapping[str, Sequence[str] | None]  # each video's sentences, or None if it has none


@dataclass(frozen=True)
class Material:
    """What a job gives a system on one data set. Whatever the system does not need is empty."""

    seed: int
    training: Sequence[Video]
    store: FeatureStore | None
    files: Mapping[str, Path]  # each video's
    model: Path | None  # the folder of a trained one

    def clip(self, video: Video, has_sentences: bool = False) -> Clip:
        events = video.events if has_sentences else tuple(with_sentences(video.events, [""] * len(video.events)))
        return Clip(video.id, events, self.files.get(video.id), self.store, video.length)


@dataclass(frozen=True)
class Assignment:
    """A split to caption."""

    name: str
    videos: Sequence[Video]
    references: References
    given: Path | None  # a file of predictions
    journal: Path  # a folder that keeps the finished videos, in case the job stops
    is_copy: bool = False  # whether `given` is what was once read from the user's file


class System:
    """Captions a split's events, and so makes a row of the tables. Its constructor takes the system's `options`."""

    needs_frames = False  # whether it uses `Clip.frames` or `Clip.path`
    needs_streams: Sequence[str] = ()  # those that it reads from `Clip.features`
    needs_training = False  # whether `fit` is called
    has_seeds = False  # whether it runs once for each of the study's seeds
    description = ""  # for the notes of a table: the rest of a sentence that begins with the row's name
    batch_size = 1  # videos per call of `caption_many`

    def caption(self, clip: Clip) -> Sequence[str]:
        """Returns a sentence for each of the clip's events. The random state of Python, NumPy and torch is seeded."""
        raise NotImplementedError

    def caption_many(self, clips: Sequence[Clip]) -> Sequence[Sequence[str]]:
        """Returns the sentences of up to `batch_size` clips. Override it to caption them together."""
        return [self.caption(clip) for clip in clips]

    def fit(self, clips: Sequence[Clip]) -> None:
        """Is given the training videos with their sentences, before any captioning, if `needs_training` is set."""

    @classmethod
    def _completed(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        """Its settings that follow from these options, such as their defaults. Planning records them."""
        return {}

    def _prepare(self, material: Material) -> None:
        self._material = material
        if material.training:
            seed_everything(material.seed)
            self.fit([material.clip(video, has_sentences=True) for video in material.training])

    def _predict(self, split: Assignment) -> Predictions:
        """Captions the videos that the journal lacks."""
        done = dict[str, Any]()
        for path in split.journal.glob("*.json"):
            done |= read_record(path, "results")["sentences"]
        if done:
            logger.info("%s: resuming after %d of %d videos", split.name, len(done), len(split.videos))
        with bar(None, f"caption {split.name}", "video", initial=len(done), total=len(split.videos)) as progress:
            for paragraphs in self._captions([video for video in split.videos if video.id not in done], split):
                write_record(
                    split.journal / f"{fingerprints.of_value([*paragraphs])}.json", "results", {"sentences": paragraphs}
                )
                done |= paragraphs
                progress.update(len(paragraphs))
        videos = {
            video.id: [TimedText(e.sentence, (e.start, e.end)) for e in with_sentences(video.events, done[video.id])]
            for video in split.videos
            if done[video.id] is not None
        }
        warn_of_removed(self._removed, f"{type(self).__name__} on {split.name}")
        if not videos:
            raise InputError(f"{type(self).__name__} could caption no video of {split.name}.")
        return Predictions(Path(split.name), videos)

    def _captions(self, videos: Sequence[Video], split: Assignment) -> Iterator[Paragraphs]:
        for start in range(0, len(videos), self.batch_size):
            yield self._checked([self._material.clip(video) for video in videos[start : start + self.batch_size]])

    def _checked(self, clips: Sequence[Clip]) -> Paragraphs:
        # From the videos, so that a run which resumes draws what an unbroken one would.
        seed_everything(fingerprints.seed_of(self._material.seed, [clip.id for clip in clips]))
        try:
            paragraphs = self.caption_many(clips)
        except UnusableVideo as error:
            if len(clips) > 1:
                return {name: sentences for clip in clips for name, sentences in self._checked([clip]).items()}
            logger.warning("%s It counts as an empty paragraph.", error)
            return {clips[0].id: None}
        if len(paragraphs) != len(clips):
            raise InputError(f"{type(self).__name__}.caption_many gave {len(paragraphs)} lists for {len(clips)} clips.")
        for clip, sentences in zip(clips, paragraphs, strict=True):
            is_texts = isinstance(sentences, list | tuple) and all(isinstance(each, str) for each in sentences)
            if not is_texts or len(sentences) != len(clip.events):
                raise InputError(
                    f"{type(self).__name__}.caption must return a list with a text for each event. "
                    f"For the {len(clip.events)} of {clip.id}, it gave {repr(sentences)[:80]}."
                )
        return {
            clip.id: [self._words_of(text, clip) for text in texts]
            for clip, texts in zip(clips, paragraphs, strict=True)
        }

    def _words_of(self, answer: str, clip: Clip) -> str:
        """Without a language model's reasoning, markup and times, as from a file."""
        said = read_answer(answer, f"{type(self).__name__}'s answer for {clip.id}", self._removed)
        return " ".join(each.text for each in said)

    @cached_property
    def _removed(self) -> set[str]:
        return set()


def system_class(name: str, options: Mapping[str, Any]) -> type[System]:
    found = load_subclass(name, System, f"The system '{name}'", "vltint.systems.System", 0, options)
    if all(
        getattr(found, each) is getattr(System, each) for each in ("caption", "caption_many", "_captions", "_predict")
    ):
        raise InputError(f"The system '{name}' lacks the method caption.")
    return found


def seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):  # a system that does not use it is spared its import
        torch.manual_seed(seed)
