"""From a video file and a saved model to a paragraph."""

import logging
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from vltint._errors import InputError
from vltint.config.base import validated
from vltint.config.decoding import DecodingSettings
from vltint.config.features import ExtractorSettings
from vltint.config.networks import ROLES
from vltint.data import fields
from vltint.data.batch import collate
from vltint.data.events import Event, thinned
from vltint.data.prose import as_prose
from vltint.features.identity import identity, local_files
from vltint.features.loading import make_example
from vltint.features.presets import build_extractors
from vltint.features.segmentation import split_into_events
from vltint.models.saved import default_device, load_model
from vltint.search import generate, with_sentences

__all__ = ["Captioner"]

logger = logging.getLogger(__name__)


class Captioner:
    """A saved model with the extractors that it was trained on.

    `weights` maps a role of the extractors to its local file or folder, where that has moved since training.
    """

    def __init__(
        self, model: str | os.PathLike[str], *, weights: Mapping[str, str | os.PathLike[str]] | None = None
    ) -> None:
        self._device = default_device()
        self._saved = load_model(Path(model), self._device)
        if self._saved.extractors is None:
            raise InputError(
                f"{model} was trained on features {self._saved.features['name']}, so it cannot read videos."
            )
        given = _with_moved(self._saved.extractors, weights or {})
        settings = validated(ExtractorSettings, given, f"{model}, extractors")
        if self._saved.model.settings.streams and identity(settings) != self._saved.features:
            moved = ", ".join(map(str, local_files(settings)))
            raise InputError(f"{model} was trained on other extractor weights than {moved}. Give the same files.")
        self._extractors = build_extractors(settings)

    def caption(
        self,
        video: str | os.PathLike[str],
        events: Iterable[tuple[float, float]] | None = None,
        *,
        beam: int = 1,
        block_ngrams: int = 0,
        prose: bool = False,
    ) -> list[Event]:
        """One sentence per event, by start time. Without `events`, the video is split where its features change.

        With `prose`, a sentence has a capital and a full stop, as people write it. Otherwise it is the model's tokens.
        """
        decoding = validated(DecodingSettings, {"beam": beam, "block_ngrams": block_ngrams}, "decoding")
        spans = [] if events is None else _checked(events)
        model, lexicon = self._saved.model, self._saved.lexicon
        features = self._extractors.extract(Path(video), {"environment", *model.settings.parts})
        if late := [span for span in spans if span.start >= features.duration]:
            raise InputError(f"{video} lasts {features.duration:.1f} s, so no event can start at {late[0].start:g} s.")
        example = make_example(features, spans, model.settings, lexicon)
        if events is None:
            found = split_into_events(features.arrays["environment"], features.duration)
            spans = [event for event, _ in found]
            example = replace(example, spans=[thinned(s[0], s[-1], model.settings.max_snippets) for _, s in found])
            logger.warning("%s: no events were given, so the split into %d is automatic.", video, len(spans))
        (sentences,) = generate(model, collate([example]).to(self._device), **decoding.model_dump())
        written = with_sentences(spans, sentences, lexicon.vocabulary)
        return [replace(event, sentence=as_prose(event.sentence)) for event in written] if prose else written


def _with_moved(extractors: dict[str, Any], moved: Mapping[str, str | os.PathLike[str]]) -> dict[str, Any]:
    given = {**extractors, "weights": dict(extractors.get("weights", {}))}
    for role, path in moved.items():
        if role in ROLES and role in extractors and Path(path).expanduser().is_dir():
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
