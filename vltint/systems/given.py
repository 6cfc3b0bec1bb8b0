"""Sentences that exist already: another system's file, or the first annotator's."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from vltint.data.choice import Choice
from vltint.data.events import Video
from vltint.data.predictions import Predictions, load_predictions
from vltint.data.vocabulary import as_tokens
from vltint.systems.base import Assignment, Paragraphs, System


class Given(System):
    def __init__(self, fields: Mapping[str, Any] | None = None, where: Mapping[str, Any] | None = None) -> None:
        self.fields, self.where = fields, where

    def _predict(self, split: Assignment) -> Predictions:
        assert split.given is not None
        chosen = (None, None) if split.is_copy else (self.fields, self.where)
        predictions = load_predictions(split.given, choice := Choice.of(*chosen))
        choice.require_used(str(split.given))
        predictions.require_not_copied(split.references.paragraphs)  # here, since the stored copy has no other field
        return predictions


class Human(System):
    """Gives the first paragraph of each video that has a second one to be scored against."""

    def _captions(self, videos: Sequence[Video], split: Assignment) -> Iterator[Paragraphs]:
        def is_scored(video: Video) -> bool:
            return len(split.references.paragraphs.get(video.id, ())) > 1 and any(e.sentence for e in video.events)

        yield {
            video.id: [as_tokens(e.sentence) for e in video.events] if is_scored(video) else None for video in videos
        }
