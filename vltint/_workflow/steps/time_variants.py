"""Times every variant's trained model on the same videos. They take turns, since a machine's speed drifts."""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch

from vltint._base.cuda import default_device, deterministic_kernels
from vltint._base.files import write_record
from vltint._base.layout import DataPaths, ResultPaths
from vltint._base.progress import bar
from vltint._workflow.job import Task
from vltint._workflow.locations import stream_folders
from vltint.config.data import TRAIN
from vltint.config.decoding import DecodingSettings
from vltint.config.study import Study
from vltint.config.variant import Variant
from vltint.data.batch import Batch, collate
from vltint.data.events import Video
from vltint.data.splits import read_split
from vltint.features.loading import Examples, TrainingSet, VideoSet
from vltint.features.text_store import TextStore
from vltint.losses import Objective
from vltint.models.saved import read_model
from vltint.models.vltint import VLTinT
from vltint.search import caption_groups, generate
from vltint.training.cost import device_name
from vltint.training.optimiser import Optimiser
from vltint.training.starting import in_vocabulary_of

ROUNDS, VIDEOS = 3, 16


def run(task: Task, dataset: str) -> None:
    study = task.study
    # The job holds every core, so that no other runs beside it, and uses as many as a training does.
    torch.set_num_threads(min(torch.get_num_threads(), study.resources.train.threads))
    timer = _Timer(study, dataset)
    times: dict[str, list[dict[str, float | None]]] = {name: [] for name in study.variants}
    for name in bar(list(study.variants) * ROUNDS, f"time {dataset}", "turn"):
        times[name].append(timer.turn_of(name))
    record = {
        "device": device_name(timer.device),
        "training_videos": len(timer.training),
        "validation_videos": len(timer.validation),
        "rounds": times,
    }
    write_record(ResultPaths(study.name).timing(dataset), "results", record)


class _Timer:
    """Holds the videos that all variants are timed on."""

    def __init__(self, study: Study, dataset: str) -> None:
        self.study, self.dataset, self.device = study, dataset, default_device()
        self.paths = DataPaths(study.name, dataset)
        self.text = TextStore(self.paths.text)
        training = read_split(self.paths.usable(TRAIN))[0]
        largest_batch = max(variant.training.batch_size for variant in study.variants.values())
        self.training = typical(training, max(VIDEOS, largest_batch))
        self.epoch_share = len(self.training) / len(training)
        self.validation = typical(read_split(self.paths.usable(study.datasets[dataset].validation))[0], VIDEOS)

    def turn_of(self, name: str) -> dict[str, float | None]:
        """Its model is loaded anew, since a GPU cannot hold every variant's at once."""
        study, variant = self.study, self.study.variants[name]
        folder = ResultPaths(study.name).model(self.dataset, study.model_of(name), study.seeds[0])
        saved = read_model(folder, self.device)
        shared = (self.paths.features, saved.features, saved.model.settings, saved.lexicon)
        streams = stream_folders(study, self.dataset, saved.model.settings.parts)
        with deterministic_kernels(variant.training.deterministic):
            validation = VideoSet(self.validation, *shared, streams=streams)
            decoding, epoch = self._seconds_per_video(saved.model, variant.decoding, validation), None
            if variant.is_trained and study.model_of(name) == name:
                videos, text = (
                    VideoSet(self.training, *shared, streams=streams),
                    in_vocabulary_of(saved.lexicon, self.text),
                )
                examples = TrainingSet(
                    videos, text, self.paths.sentence_vectors, study.datasets[self.dataset].max_events
                )
                epoch = self._seconds_per_epoch(saved.model, variant, examples)
        return {"seconds_per_epoch": epoch, "seconds_per_video": decoding}

    def _seconds_per_video(self, model: VLTinT, decoding: DecodingSettings, videos: VideoSet) -> float:
        write = partial(generate, model, **decoding.model_dump())
        return self._seconds(write, videos, caption_groups(videos, decoding.beam)) / len(videos)

    def _seconds_per_epoch(self, model: VLTinT, variant: Variant, videos: TrainingSet) -> float:
        """With several devices, those of one, on its share of each batch."""
        objective = Objective(model, variant.loss, self.text.word_vectors.shape[1]).to(self.device)
        settings = variant.training.model_copy(update={"learning_rate": 0.0})  # so that HAM's choices stay
        size = math.ceil(settings.batch_size / settings.devices)
        groups = [range(len(videos))[start : start + size] for start in range(0, len(videos), size)]
        optimiser = Optimiser(objective, settings, len(groups) + 1)
        return self._seconds(optimiser.step, videos, groups) / self.epoch_share / settings.devices

    def _seconds(self, action: Callable[[Batch], object], videos: Examples, groups: Sequence[Sequence[int]]) -> float:
        """Over batches that are already loaded, after one video that warms up."""
        first, *timed = (collate([videos[index] for index in group]).to(self.device) for group in [[0], *groups])
        action(first)
        started = self._now()
        for batch in timed:
            action(batch)
        return self._now() - started

    def _now(self) -> float:
        if self.device.type == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter()


def typical(videos: Sequence[Video], count: int) -> list[Video]:
    """Spread evenly from the fewest events to the most, then shuffled."""
    ranked, count = sorted(videos, key=lambda video: len(video.events)), min(count, len(videos))
    return [ranked[int((place + 0.5) * len(ranked) / count)] for place in np.random.default_rng(0).permutation(count)]
