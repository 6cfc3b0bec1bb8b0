"""From a video, or its features, and a saved model to a paragraph."""

import logging
import math
import os
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from vltint._base.cuda import default_device
from vltint._base.errors import InputError, suggest
from vltint._base.files import read_record
from vltint._base.layout import ModelPaths
from vltint.config.base import PARTS, validated
from vltint.config.decoding import DecodingSettings
from vltint.config.features import ExtractorSettings
from vltint.config.names import SPEECH
from vltint.config.networks import ROLES
from vltint.config.streams import KINDS
from vltint.data import fields
from vltint.data.batch import collate
from vltint.data.events import Event, thinned, with_sentences
from vltint.data.vocabulary import as_prose
from vltint.features.base import Extractors
from vltint.features.identity import identities_in_models, local_files
from vltint.features.presets import build_extractors
from vltint.features.segmentation import split_into_events
from vltint.features.store import Features, without_environment
from vltint.features.streams.alignment import aligned
from vltint.features.streams.reading import as_track, content_of
from vltint.features.streams.track import Track
from vltint.models.base import CaptionModel
from vltint.models.captioning import caption_batch
from vltint.models.inspection import Inspection, inspect_events
from vltint.models.saved import read_model
from vltint.models.trust import importing_from_copy

__all__ = ["Captioner", "Inspection"]

logger = logging.getLogger(__name__)


class Captioner:
    """A saved model with the extractors that it was trained on, if it had any.

    `weights` maps a role of the extractors to its local file or folder, where that has moved since training.
    For `speech`, it may name any Whisper model.
    `trust_code` lets the modules that the model names run, as for `vltint.models.load_model`.
    """

    def __init__(
        self,
        model: str | os.PathLike[str],
        *,
        weights: Mapping[str, str | os.PathLike[str]] | None = None,
        trust_code: bool = False,
    ) -> None:
        self._folder, self._device = model, default_device()
        with importing_from_copy(Path(model)) if trust_code else nullcontext():
            self._saved = read_model(Path(model), self._device, is_trusted=trust_code)
            self._extractors = (
                self._extractors_with(stored, weights or {}) if (stored := self._saved.extractors) else None
            )
        scored = ModelPaths(Path(model)).decoding
        recorded = read_record(scored, "model").get("settings") if scored.exists() else None
        self._decoding = validated(DecodingSettings, recorded, str(scored)).model_dump()

    def _extractors_with(self, stored: dict[str, Any], moved: Mapping[str, str | os.PathLike[str]]) -> Extractors:
        settings = validated(ExtractorSettings, _with_moved(stored, moved), f"{self._folder}, extractors")
        # The model's settings list every revision that was loaded, and its features only those that were chosen.
        trained_on = self._saved.features | {"revisions": None}
        if set(self.model.settings.parts) & set(PARTS) and all(
            each | {"revisions": None} != trained_on for each in identities_in_models(settings)
        ):
            files = ", ".join(map(str, local_files(settings)))
            raise InputError(
                f"{self._folder} was trained on other extractor weights than {files}. Give the same files."
            )
        return build_extractors(settings)

    @property
    def model(self) -> CaptionModel:
        """The torch module, in eval mode."""
        return self._saved.model

    def features(
        self,
        video: str | os.PathLike[str] | None = None,
        *,
        streams: Mapping[str, Any] | None = None,
        duration: float | None = None,
        rates: Mapping[str, float] | None = None,
    ) -> Features:
        """Returns what `caption` and `inspect` read: from a video file, from `streams`, or from both.

        A stream is an array, a tensor, a list of words for each row, or a file, as under `streams` in params.yaml.
        Its rows are spread over the video, unless `rates` has its rows a second. Speech that is not given
        is transcribed from the video. Without a video, give the `duration` in seconds, or the environment's rate.
        """
        settings, streams, rates = self.model.settings, streams or {}, rates or {}
        needed = dict.fromkeys(["environment", *settings.parts])
        for name in (name for name in (*streams, *rates) if name not in needed):
            raise InputError(f"{self._folder} reads no stream '{name}'. {suggest(name, needed)}")
        if video is not None and self._extractors is None:
            raise InputError(
                f"{self._folder} was trained on features {self._saved.features['name']}, so it cannot read videos. "
                "Give its streams to Captioner.features."
            )
        extracted = [] if video is None else [name for name in needed if name in PARTS]
        is_heard = video is not None and SPEECH not in streams and self._reads_speech
        is_blank = video is None and self._saved.features["name"] == "none" and "environment" not in streams
        made = [*extracted, *([SPEECH] if is_heard else []), *(["environment"] if is_blank else [])]
        if lacking := [name for name in needed if name not in (*made, *streams)]:
            raise InputError(f"{self._folder} also reads {' and '.join(lacking)}. Give each as a stream.")
        if twice := [name for name in extracted if name in streams]:
            raise InputError(f"The video gives {twice[0]}. Leave out the video, or that stream.")
        if any(not 0 < value < math.inf for value in (*rates.values(), 1 if duration is None else duration)):
            raise InputError("The duration and the rates must be above 0.")
        tracks = {name: self._track(name, content, rates.get(name)) for name, content in streams.items()}
        if video is not None and self._extractors:
            if is_heard:
                tracks[SPEECH], _ = self._transcriber.transcribe(Path(video))
                if tracks[SPEECH].is_silent:
                    logger.warning("%s has no speech, so the model reads none.", os.fspath(video))
            return aligned(self._extractors.extract(Path(video), set(extracted)), tracks)
        if duration is None and (is_blank or "environment" not in rates):
            raise InputError("Without a video, give the duration, or the rate of the environment.")
        if is_blank and duration:
            return aligned(without_environment(duration, self._saved.features["snippets"]), tracks)
        return aligned(None, tracks | {"environment": tracks["environment"].lasting(duration or 0)})

    @property
    def _reads_speech(self) -> bool:
        return any(size.name == SPEECH and size.kind == "words" for size in self.model.sizes.streams)

    @cached_property
    def _transcriber(self) -> Any:
        from vltint.features.speech import Transcriber  # slow to import

        assert self._extractors is not None
        return Transcriber(self._extractors.settings)

    def _track(self, name: str, content: Any, rate: float | None) -> Track:
        sizes, where = self.model.sizes, f"The stream '{name}'"
        if isinstance(content, str | os.PathLike):
            content, where = content_of(Path(content)), str(content)
        widths = {size.name: size.width for size in sizes.streams} | sizes.widths
        widths["words"] = self._saved.lexicon.scene_vectors.shape[1]
        kind = (KINDS | {size.name: size.kind for size in sizes.streams})[name]
        track = as_track(content, where, name, kind, widths.get(name) or None, rate)
        if name == "words" and track.words is None and not len(self._saved.lexicon.scene_ids):
            raise InputError(f"{where} holds numbers, and {self._folder} reads a list of words for each row.")
        return track

    def caption(
        self,
        video: str | os.PathLike[str] | Features,
        events: Iterable[tuple[float, float]] | None = None,
        *,
        beam: int | None = None,
        block_ngrams: int | None = None,
        prose: bool = False,
        seed: int = 0,
    ) -> list[Event]:
        """Returns a sentence per event, by start time. Without `events`, the video is split where its features change.

        `beam` and `block_ngrams` default to those that the model was scored with, or else to greedy search.
        A model that was scored on samples draws them from `seed`, unless a `beam` is given.
        With `prose`, a sentence has a capital and a full stop, as people write it. Otherwise it is the model's tokens.
        """
        given = {name: value for name, value in (("beam", beam), ("block_ngrams", block_ngrams)) if value is not None}
        recorded = self._decoding | ({} if beam is None else dict.fromkeys(("temperature", "top_k", "top_p")))
        decoding = validated(DecodingSettings, recorded | given, "decoding")
        spans = [] if events is None else _checked(events)
        model, features = self.model, self._features_for(video, spans)
        found = [] if spans else split_into_events(features.arrays["environment"], features.duration)
        spans = spans or [event for event, _ in found]
        example = self._saved.example(features, spans)
        if found:
            example = replace(example, spans=[thinned(s[0], s[-1], model.settings.max_snippets) for _, s in found])
            logger.warning("%s: no events were given, so the split into %d is automatic.", _name(video), len(spans))
        (sentences,) = caption_batch(model, collate([example]).to(self._device), decoding, seed)
        written = with_sentences(spans, sentences)
        return [replace(event, sentence=as_prose(event.sentence)) for event in written] if prose else written

    def inspect(self, video: str | os.PathLike[str] | Features, events: Iterable[Event]) -> list[Inspection]:
        """Returns the log-probabilities and attention of each event's sentence, by start time.

        The sentences may be the model's or any others. Raises InputError unless the model is a VLTinT.
        """
        ordered = sorted(events, key=lambda event: event.start)
        spans = _checked((event.start, event.end) for event in ordered)
        return inspect_events(self._saved, self._features_for(video, spans), ordered)

    def _features_for(self, video: str | os.PathLike[str] | Features, spans: list[Event]) -> Features:
        features = video if isinstance(video, Features) else self.features(video)
        if lacking := [part for part in self.model.settings.parts if not features.has(part)]:
            raise InputError(f"The features lack {' and '.join(lacking)}. Make them with Captioner.features.")
        if late := [span for span in spans if span.start >= features.duration]:
            raise InputError(
                f"{_name(video)} lasts {features.duration:.1f} s, so no event can start at {late[0].start:g} s."
            )
        return features


def _name(video: str | os.PathLike[str] | Features) -> str:
    return "The video" if isinstance(video, Features) else os.fspath(video)


def _with_moved(extractors: dict[str, Any], moved: Mapping[str, str | os.PathLike[str]]) -> dict[str, Any]:
    given = {**extractors, "weights": dict(extractors.get("weights", {}))}
    for role, path in moved.items():
        if role == SPEECH:
            given[role] = {"model": f"transformers:{os.fspath(path)}"}
        elif role in ROLES and role in extractors and Path(path).expanduser().is_dir():
            library = extractors[role]["model"].partition(":")[0]
            for other in (other for other in ROLES if extractors.get(other) == extractors[role]):
                given[other] = extractors[role] | {"model": f"{library}:{Path(path).expanduser().absolute()}"}
        else:
            given["weights"][role] = os.fspath(path)
    return given


def _checked(events: Iterable[tuple[float, float]]) -> list[Event]:
    spans = [Event(*fields.span([str(time) for time in span], "events")) for span in events]
    fields.check_event_count(spans, "events")
    if not spans:
        raise InputError("events: the list is empty. Give at least one, or None for an automatic split.")
    for span in spans:
        if not 0 <= span.start <= span.end:
            raise InputError(f"events: {span.start:g}-{span.end:g} must start at 0 or later, and before its end.")
    return sorted(spans, key=lambda span: span.start)
