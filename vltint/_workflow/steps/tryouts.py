"""Quick trials before a run's first job, so that a mistake does not wait for a download or a training to show."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import av
import numpy as np

from vltint._base.errors import InputError
from vltint._workflow.job import Task
from vltint.features.presets import build_extractors
from vltint.features.snippets import joined
from vltint.metrics.base import build_metric


def try_gpus(task: Task) -> None:
    """Every job that holds a GPU checks it first. This one does only that."""


def try_networks(task: Task, steps: list[str]) -> None:
    """Runs the extractors on a grey picture and a sentence."""
    study, extractors = task.study, build_extractors(task.study.extractors)
    reads_videos = study.parts and not all(dataset.is_imported for dataset in study.datasets.values())
    if "extract" in steps and reads_videos:
        frames = [av.VideoFrame.from_ndarray(np.full((64, 64, 3), 128, np.uint8))] * extractors.frames_per_snippet
        seen = extractors.look_at_many([extractors.prepare(frames, study.parts)], study.parts)
        joined(seen, 1.0, study.parts, study.extractors)
    if "transcribe" in steps:
        from vltint.features.speech import Transcriber  # which imports torch

        Transcriber(study.extractors).require_network()
    if "embed_text" in steps:
        words = ["a", "grey picture"]
        vectors = extractors.embed_text(words)
        if extractors.embeds_frames:
            extractors._scene_vectors(words, vectors)
        if reads_videos:
            extractors.labels()


def try_classes(task: Task, variants: list[str]) -> None:
    """Imports the user's metrics, and the models, encoders, decoders and loss terms of these variants."""
    for name, metric in task.study.metrics.items():
        with _naming(f"metrics.{name}"):
            build_metric(metric.metric, metric.options)
    for name in variants:
        # These import torch, which a study that trains nothing is spared.
        from vltint.losses import term_class
        from vltint.models.decoders.base import decoder_class
        from vltint.models.plugged_encoder import encoder_class
        from vltint.models.saved import model_class

        variant = task.study.variants[name]
        loaders: dict[str, Any] = {
            "model.architecture": model_class,
            "model.encoder": encoder_class,
            "model.decoder": decoder_class,
        }
        for setting in variant.classes:
            with _naming(f"variant {task.study.sweep_of(name)}, {setting}"):
                if setting in loaders:
                    loaders[setting](variant.model)
                else:
                    term_class(variant.loss.terms[setting.removeprefix("loss.terms.")])
        with _naming(f"variant {task.study.sweep_of(name)}"):
            for each in task.study.variants_of(name):
                model_class(variant.model)._require_decoding(task.study.variants[each].decoding)
            if variant.reward and "temperature" not in model_class(variant.model).decodes:
                raise InputError("loss.self_critical needs a model that samples, and lists 'temperature' in `decodes`.")


@contextmanager
def _naming(setting: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{setting}: {error}") from error
