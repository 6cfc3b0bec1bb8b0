"""A trial of each variant: a few training steps, a checkpoint, and a batch of captions."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from vltint._base.cuda import default_device, deterministic_kernels
from vltint._base.layout import DataPaths
from vltint._workflow.estimate.features import STAND_IN
from vltint._workflow.locations import stream_folders, stream_words
from vltint.config.data import TRAIN
from vltint.config.study import Study
from vltint.data.events import Video
from vltint.data.splits import read_split
from vltint.data.vocabulary import EOS
from vltint.features.loading import TrainingSet, VideoSet, batches
from vltint.features.remembering import as_in_later_epochs
from vltint.features.store import Features
from vltint.features.text_store import TextStore
from vltint.losses import Objective
from vltint.models.vltint import VLTinT
from vltint.search import caption_videos
from vltint.training.optimiser import Optimiser
from vltint.training.starting import untrained_model

_SECONDS, _MOST_STEPS, _MOST_CAPTIONED = 0.6, 200, 32


@dataclass(frozen=True)
class ModelTrial:
    """Seconds, and the size of the weights."""

    step: float
    checkpoint: float
    validation_per_video: float
    prediction_per_video: float
    model_bytes: float


@dataclass(frozen=True)
class _StandIns(VideoSet):
    """Each video has its own events, and the one file of features."""

    def __getitem__(self, index: int) -> Any:
        video = self.videos[index]
        duration = video.duration or max(event.end for event in video.events) or 1
        events = tuple(replace(e, start=e.start / duration, end=e.end / duration) for e in video.events)
        return VideoSet.__getitem__(replace(self, videos=[Video(video.id, 1.0, events)]), 0)

    def features(self, name: str) -> Features:
        return super().features(STAND_IN)


def try_models(
    number: int, study: Study, dataset: str, paths: DataPaths, index: dict[str, Any], scratch: Path
) -> dict[str, ModelTrial]:
    """`paths` has the data set's features, or those that stand in for them."""
    real, data, device = DataPaths(study.name, dataset), study.datasets[dataset], default_device()
    kind, split_file = (VideoSet, real.usable) if paths == real else (_StandIns, real.annotations)
    training, validation = (_shuffled(split_file(split)) for split in (TRAIN, data.validation))
    trials = {}
    for name, variant in study.variants.items():
        text = TextStore(paths.text, stream_words(study, dataset, name))
        model = untrained_model(variant.model, index, text)
        streams = stream_folders(study, dataset, variant.model.parts)
        videos = kind(training, paths.features, index["extractor"], variant.model, text.lexicon, streams=streams)
        objective = Objective(model, variant.loss, text.word_vectors.shape[1]).to(device)
        optimiser = Optimiser(objective, variant.training, 100 * _MOST_STEPS)
        with deterministic_kernels(variant.training.deterministic):
            step = _seconds_per_step(optimiser, TrainingSet(videos, text, paths.sentence_vectors, data.max_events))
            checkpoint = _seconds(torch.save, optimiser.state_dict(), scratch / f"{number}.pt")
            some = replace(videos, videos=validation[: _MOST_CAPTIONED if step < 1 else 4])
            model = _writing_usual_lengths(optimiser.average, text)
            greedy = own = _seconds(caption_videos, model, some) / len(some)
            if variant.decoding.beam > 1 or variant.decoding.block_ngrams:
                few = replace(some, videos=some.videos[: math.ceil(2 * len(some) / variant.decoding.beam)])
                own = _seconds(caption_videos, model, few, **variant.decoding.model_dump()) / len(few)
        size = sum(tensor.nbytes for tensor in model.state_dict().values()) + text.lexicon.scene_vectors.nbytes
        trials[name] = ModelTrial(step, checkpoint, greedy, own, size)
    return trials


def _shuffled(split: Path) -> list[Video]:
    videos = [video for video in read_split(split)[0] if video.events]
    return [videos[index] for index in np.random.default_rng(0).permutation(len(videos))]


def _seconds(action: Callable[..., object], *arguments: Any, **options: Any) -> float:
    started = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - started


def _seconds_per_step(optimiser: Optimiser, videos: TrainingSet) -> float:
    """After one step that warms up, and with the loading of each batch."""
    size = min(optimiser.settings.batch_size, len(videos))
    groups = [[(step * size + place) % len(videos) for place in range(size)] for step in range(_MOST_STEPS)]
    ends = []
    device = next(optimiser.objective.parameters()).device
    for batch in batches(videos if device.type == "cuda" else as_in_later_epochs(videos), groups, device):
        optimiser.step(batch)
        ends.append(time.perf_counter())
        if len(ends) > 2 and ends[-1] - ends[0] > _SECONDS:
            break
    return (ends[-1] - ends[0]) / (len(ends) - 1)


def _writing_usual_lengths(model: VLTinT, text: TextStore) -> VLTinT:
    """An untrained model would end its sentences at random. A batch runs on past its mean length."""
    length = int(np.percentile(list(map(len, text.sentences)), 75))
    model.settings = model.settings.model_copy(update={"max_words": min(length, model.settings.max_words)})
    model.get_parameter("head.3.bias")[EOS] = -1e4
    return model
