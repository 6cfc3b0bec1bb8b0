"""A trial of each variant: a few training steps, a checkpoint, and a batch of captions."""

import math
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from vltint._base.cuda import default_device, deterministic_kernels
from vltint._base.layout import DataPaths
from vltint._study.study import Study
from vltint._workflow.estimate.features import STAND_IN
from vltint._workflow.locations import feature_store, stream_words
from vltint._workflow.objectives import objective_of
from vltint.config.data import TRAIN
from vltint.config.decoding import DecodingSettings
from vltint.data.events import Video
from vltint.data.splits import read_split
from vltint.data.vocabulary import EOS
from vltint.features.loading import TrainingSet, VideoSet, batches
from vltint.features.remembering import as_in_later_epochs
from vltint.features.store import Features
from vltint.features.streams.alignment import FeatureStore
from vltint.features.text_store import TextStore
from vltint.models.base import CaptionModel
from vltint.models.captioning import caption_videos
from vltint.models.vltint import VLTinT
from vltint.training.cost import seconds_each
from vltint.training.optimiser import Optimiser
from vltint.training.starting import untrained_model
from vltint.training.validation import validation_decoding

_SECONDS, _MOST_STEPS, _MOST_CAPTIONED = 0.6, 200, 32


@dataclass(frozen=True)
class ModelTrial:
    """Seconds, and the size of the weights."""

    step: float
    checkpoint: float
    validation_per_video: float
    prediction_per_video: float
    model_bytes: float


class _StandIns(FeatureStore):
    """Every video has the one file of features, spread over its annotated length."""

    def read(self, video: str, length: float | None = None) -> Features:
        assert length is not None
        return replace(super().read(STAND_IN), duration=length)


def try_models(
    number: int, study: Study, dataset: str, paths: DataPaths, index: dict[str, Any], scratch: Path
) -> dict[str, ModelTrial]:
    """`paths` has the data set's features, or those that stand in for them."""
    real, data, device = DataPaths(study.name, dataset), study.datasets[dataset], default_device()
    split_file = real.usable if paths.root == real.root else real.annotations
    training, validation = (_shuffled(split_file(split)) for split in (TRAIN, data.validation))
    sentences, trials = [event.sentence for video in training for event in video.events], {}
    for name, variant in study.variants.items():
        text = TextStore(paths.text, stream_words(study, dataset, name))
        model = untrained_model(variant.model, index, text, sentences)
        store = feature_store(study, dataset, variant.model.parts, index["extractor"])
        if paths.root != real.root:
            store = _StandIns(paths.features, {}, index["extractor"])
        videos = VideoSet(training, store, variant.model, text.lexicon, model.words_as_text)
        objective = objective_of(study, dataset, name, model, text, training).to(device)
        optimiser = Optimiser(objective, variant.training, 100 * _MOST_STEPS)
        with deterministic_kernels(variant.training.deterministic):
            step = _seconds_per_step(optimiser, TrainingSet(videos, text, paths.sentence_vectors, data.max_events))
            started = time.perf_counter()
            torch.save(optimiser.state_dict(), scratch / f"{number}.pt")
            checkpoint = time.perf_counter() - started
            some = replace(videos, videos=validation[: _MOST_CAPTIONED if step < 1 else 4])
            model = _writing_usual_lengths(optimiser.average, text)
            validating = validation_decoding(model, variant.training)
            greedy = chosen = _seconds_per_video(model, some, validating)
            if variant.decoding != validating:
                few = replace(some, videos=some.videos[: math.ceil(2 * len(some) / variant.decoding.beam)])
                chosen = _seconds_per_video(model, few, variant.decoding)
        size = sum(tensor.nbytes for tensor in model.state_dict().values()) + text.lexicon.scene_vectors.nbytes
        trials[name] = ModelTrial(step, checkpoint, greedy, chosen, size)
    return trials


def _shuffled(split: Path) -> list[Video]:
    videos = [video for video in read_split(split)[0] if video.events]
    return [videos[index] for index in np.random.default_rng(0).permutation(len(videos))]


def _seconds_per_video(model: CaptionModel, videos: VideoSet, decoding: DecodingSettings) -> float:
    started = time.perf_counter()
    count = sum(map(len, caption_videos(model, videos, decoding)))
    return (time.perf_counter() - started) / count


def _seconds_per_step(optimiser: Optimiser, videos: TrainingSet) -> float:
    """After one step that warms up, and with the loading of each batch."""
    size = min(optimiser.settings.batch_size, len(videos))
    groups = [[(step * size + place) % len(videos) for place in range(size)] for step in range(_MOST_STEPS)]
    device = next(optimiser.objective.parameters()).device
    loaded = batches(videos if device.type == "cuda" else as_in_later_epochs(videos), groups, device)
    return float(np.mean(seconds_each(optimiser.step, loaded, _SECONDS)))


def _writing_usual_lengths(model: CaptionModel, text: TextStore) -> CaptionModel:
    """An untrained model would end its sentences at random. A batch runs on past its mean length."""
    length = int(np.percentile(list(map(len, text.sentences)), 75))
    model.settings = model.settings.model_copy(update={"max_words": min(length, model.settings.max_words)})
    if isinstance(model, VLTinT):
        model.get_parameter("head.3.bias")[EOS] = -1e4
    return model
