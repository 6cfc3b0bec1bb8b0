"""Transcribing a video's sound with Whisper."""

import math
import zlib
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch

from vltint._base.cuda import attention_without_cudnn, default_device
from vltint._base.errors import InputError
from vltint.config.features import ExtractorSettings
from vltint.config.language import HubModel
from vltint.data.events import Event
from vltint.data.sound import read_sound
from vltint.data.video import VideoFile
from vltint.features.networks.hub_models import HubSource
from vltint.features.streams.timed_text import track_of, words_of
from vltint.features.streams.track import Track

_RATE, _WINDOW_SECONDS = 16_000, 30
_QUIETEST = 10 ** (-50 / 20)  # the loudest sample of anything that counts as sound
# Whisper's own limits: the probability of "no speech" in a window, and how far a text that loops can be compressed.
_NO_SPEECH, _MOST_COMPRESSIBLE = 0.6, 2.4
_MOST_REPEATS = 2  # of one sentence in a row. To a cheering crowd, Whisper writes "Thank you" every second


class Transcriber:
    """Whisper writes words for silence and noise too, so what the sound does not bear out is dropped."""

    def __init__(self, settings: ExtractorSettings) -> None:
        name = settings.transcriber.name
        self._model = HubModel(name=name, revision=settings.revisions.get(name))

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        source = HubSource(self._model, "extractors.speech")
        if (kind := source.read("AutoConfig").model_type) != "whisper":
            raise InputError(f"extractors.speech: {source.name} is a {kind} model, and this role needs a Whisper.")
        network = source.network("AutoModelForSpeechSeq2Seq", dtype=torch.float32)
        return source.read("AutoProcessor"), network.to(default_device())

    def require_network(self) -> None:
        """Raises InputError unless it loads and runs."""
        self._cues(np.zeros(_RATE, np.float32))

    def transcribe(self, path: Path) -> tuple[Track, float]:
        """Its words with their times, and its duration. Raises UnusableVideo if the file cannot be decoded."""
        sound = read_sound(video := VideoFile(path), _RATE)
        cues = self._cues(sound) if _is_audible(sound) else []
        cues = [cue for cue in cues if _is_borne_out(cue, sound)]
        runs = (list(run) for _, run in groupby(cues, lambda cue: words_of(cue.sentence)))
        said = [cue for run in runs if len(run) <= _MOST_REPEATS for cue in run]
        return track_of(said), video.duration

    @torch.inference_mode()
    @attention_without_cudnn()
    def _cues(self, sound: np.ndarray) -> list[Event]:
        (processor, network), seconds = self._loaded, len(sound) / _RATE
        padding = "longest" if seconds > _WINDOW_SECONDS else "max_length"
        inputs = processor.feature_extractor(
            sound,
            sampling_rate=_RATE,
            truncation=False,
            padding=padding,
            return_attention_mask=True,
            return_tensors="pt",
        )
        (segments,) = network.generate(
            **inputs.to(network.device),
            return_timestamps=True,
            return_segments=True,
            temperature=0.0,
            condition_on_prev_tokens=False,  # which carries an invented sentence on through the video
            no_speech_threshold=_NO_SPEECH,
            logprob_threshold=math.inf,  # so that no confidence in its words overrules "no speech"
        )["segments"]
        return [
            Event(float(each["start"]), min(float(each["end"]), seconds), text)
            for each in segments
            for text in [processor.tokenizer.decode(each["tokens"], skip_special_tokens=True).strip()]
        ]


def _is_audible(sound: np.ndarray) -> bool:
    return bool(np.abs(sound).max(initial=0) >= _QUIETEST)


def _is_borne_out(cue: Event, sound: np.ndarray) -> bool:
    text = cue.sentence.encode()
    is_remark = cue.sentence[:1] + cue.sentence[-1:] in ("[]", "()", "**")  # such as [Music]
    is_loop = len(text) > _MOST_COMPRESSIBLE * len(zlib.compress(text))
    return _is_audible(sound[int(cue.start * _RATE) : int(cue.end * _RATE)]) and not (is_remark or is_loop)
