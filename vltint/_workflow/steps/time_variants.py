"""Times every variant's trained model on the same videos. They take turns, since a machine's speed drifts."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from vltint._base.allocator import reuse_freed_memory
from vltint._base.cuda import default_device, deterministic_kernels
from vltint._base.files import write_record
from vltint._base.layout import ResultPaths
from vltint._base.progress import bar
from vltint._workflow.job import Task
from vltint._workflow.locations import feature_store
from vltint._workflow.objectives import objective_of
from vltint.data.batch import Batch, collate
from vltint.data.events import Video
from vltint.data.splits import read_split
from vltint.features.loading import Examples, TrainingSet
from vltint.features.text_store import TextStore
from vltint.models.captioning import caption_batch, caption_groups
from vltint.models.saved import read_model
from vltint.training.cost import device_name, seconds_each
from vltint.training.optimiser import Optimiser
from vltint.training.starting import in_vocabulary_of

ROUNDS, VIDEOS = 3, 16


def time_variants(task: Task, dataset: str) -> None:
    study, device, text = task.study, default_device(), TextStore(task.input.text)
    # The job holds every core, so that no other runs beside it, and uses as many as a training does.
    torch.set_num_threads(min(torch.get_num_threads(), study.resources.train.threads))
    if any(variant.model.architecture for variant in study.variants.values()):
        reuse_freed_memory(keeps_all=True)
    every = read_split(task.input.training)[0]
    training = typical(every, max(VIDEOS, *(variant.training.batch_size for variant in study.variants.values())))
    validation = typical(read_split(task.input.validation)[0], VIDEOS)

    def seconds(action: Callable[[Batch], object], videos: Examples, groups: Sequence[Sequence[int]]) -> float:
        """Over batches that are already loaded, after one video that warms up."""
        return sum(seconds_each(action, [collate([videos[n] for n in group]).to(device) for group in [[0], *groups]]))

    def turn_of(name: str) -> dict[str, float | None]:
        """Its model is loaded anew, since a GPU cannot hold every variant's at once."""
        variant, folder = (
            study.variants[name],
            ResultPaths(study.name).model(dataset, study.model_of(name), study.seeds[0]).folder,
        )
        saved, epoch = read_model(folder, device), None
        store = feature_store(study, dataset, saved.model.settings.parts, saved.features)
        write = partial(caption_batch, saved.model, decoding=variant.decoding)
        together = caption_groups(saved.model, validation, variant.decoding.beam)
        decoding = seconds(write, saved._videos(validation, store), together)
        if variant.is_trained and study.model_of(name) == name:
            words, max_events = in_vocabulary_of(saved.lexicon, text), study.datasets[dataset].max_events
            examples = TrainingSet(saved._videos(training, store), words, task.input.sentences, max_events)
            # A training on several devices is timed on one, with its share of each batch.
            size = math.ceil(variant.training.batch_size / variant.training.devices)
            groups = [range(len(training))[start : start + size] for start in range(0, len(training), size)]
            objective = objective_of(study, dataset, name, saved.model, text, every).to(device)
            still = variant.training.model_copy(update={"learning_rate": 0.0})  # so that HAM's choices stay
            spent = seconds(Optimiser(objective, still, len(groups) + 1).step, examples, groups)
            epoch = spent * len(every) / len(training) / variant.training.devices
        return {"seconds_per_epoch": epoch, "seconds_per_video": decoding / len(validation)}

    rounds: dict[str, list[Any]] = {name: [] for name in study.variants}
    for name in bar(list(study.variants) * ROUNDS, f"time {dataset}", "turn"):
        with deterministic_kernels(study.variants[name].training.deterministic):
            rounds[name].append(turn_of(name))
    counts = {"training_videos": len(training), "validation_videos": len(validation)}
    write_record(task.output.timing, "results", {"device": device_name(device), **counts, "rounds": rounds})


def typical(videos: Sequence[Video], count: int) -> list[Video]:
    """Some videos, spread evenly from the fewest events to the most, then shuffled."""
    ranked, count = sorted(videos, key=lambda video: len(video.events)), min(count, len(videos))
    return [ranked[int((place + 0.5) * len(ranked) / count)] for place in np.random.default_rng(0).permutation(count)]
