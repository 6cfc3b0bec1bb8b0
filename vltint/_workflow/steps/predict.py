import time

import numpy as np

from vltint._base.cuda import default_device, deterministic_kernels
from vltint._base.files import write_json, write_record
from vltint._base.layout import DataPaths, ResultPaths
from vltint._workflow.job import Task
from vltint._workflow.locations import stream_folders
from vltint.config.data import TRAIN
from vltint.config.decoding import DecodingSettings
from vltint.config.study import is_swapped
from vltint.data.events import predictions_record
from vltint.data.splits import read_split
from vltint.features.loading import VideoSet
from vltint.models.saved import read_model
from vltint.search import caption_videos


def run(task: Task, dataset: str, row: str, seed: int) -> None:
    study = task.study
    data, results = DataPaths(study.name, dataset), ResultPaths(study.name)
    variant = study.variant_of(row)
    saved = read_model(results.model(dataset, study.model_of(row), seed), default_device())
    decoding: DecodingSettings = study.variants[variant].decoding
    settings = saved.model.settings
    streams = stream_folders(study, dataset, settings.parts)
    started, captioned = time.perf_counter(), 0
    for split in study.datasets[dataset].evaluated:
        videos, _ = read_split(data.usable(split))
        donors = _donors([video.id for video in videos], data, seed) if is_swapped(row) else {}
        video_set = VideoSet(videos, data.features, saved.features, settings, saved.lexicon, donors, streams)
        with deterministic_kernels(saved.training.get("training", {}).get("deterministic", False)):
            paragraphs = caption_videos(saved.model, video_set, **decoding.model_dump())
        write_json(results.predictions(dataset, row, seed, split), predictions_record(paragraphs))
        captioned += len(videos)
    record = {
        "settings": decoding.model_dump(),
        "seconds_per_video": (time.perf_counter() - started) / captioned,
    }
    write_record(results.decoding(dataset, row, seed), "results", record)


def _donors(names: list[str], data: DataPaths, seed: int) -> dict[str, str]:
    """Each video takes the next one's features in a shuffled ring, so none keeps its own."""
    if len(names) == 1:
        return {names[0]: read_split(data.usable(TRAIN))[0][0].id}
    ring = [names[index] for index in np.random.default_rng(seed).permutation(len(names))]
    return dict(zip(ring, ring[1:] + ring[:1], strict=True))
