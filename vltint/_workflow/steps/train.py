"""Trains one variant with one seed."""

import csv
import io
from functools import cache
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist

from vltint._base import fingerprints
from vltint._base.cuda import default_device
from vltint._base.files import read_record, write_record, write_text
from vltint._base.layout import HISTORY, RUN, DataPaths, ResultPaths, dvc_experiment, revisions_file
from vltint._base.records import BY_ACCEPT
from vltint._workflow.job import Task, job_folder
from vltint._workflow.locations import stream_folders, stream_words
from vltint._workflow.torchrun import train_on_devices
from vltint._workflow.training_key import checkpoint_name, training_key
from vltint.config.data import TRAIN
from vltint.config.features import ExtractorSettings
from vltint.config.study import Study
from vltint.data.splits import read_split
from vltint.features.loading import TrainingSet, VideoSet
from vltint.features.networks import hub
from vltint.features.remembering import Remembered
from vltint.features.text_store import TextStore
from vltint.losses import Objective
from vltint.metrics.cider import cider_per_video
from vltint.metrics.protocols import prepared
from vltint.models.saved import SavedModel, save_model
from vltint.models.vltint import VLTinT
from vltint.reporting.tracking import Mirror, git_commit, training_run
from vltint.search import caption_videos
from vltint.training.cost import measure_cost
from vltint.training.starting import starting_point
from vltint.training.trainer import Progress, Trainer


def run(task: Task, dataset: str, variant: str, seed: int) -> None:
    inputs, folder = training_key(task.study, dataset, variant, seed), job_folder("unfinished", task.log)
    paths = [folder / checkpoint_name(inputs, code) for code in (task.code, *sorted(task.accepted_code))]
    checkpoint = next(filter(Path.exists, paths), paths[0])
    if task.study.variants[variant].training.devices == 1:
        train(task.study, dataset, variant, seed, checkpoint, default_device())
    else:
        train_on_devices(task, dataset, variant, seed, checkpoint)
    if checkpoint != paths[0]:  # other code trained its first epochs
        path = ResultPaths(task.study.name).model(dataset, variant, seed) / RUN
        write_record(path, "results", read_record(path, "results") | {"vouched": BY_ACCEPT})


def train(study: Study, dataset: str, name: str, seed: int, checkpoint: Path, device: torch.device) -> None:
    paths, data, variant = DataPaths(study.name, dataset), study.datasets[dataset], study.variants[name]
    index, text = read_record(paths.index, "data"), TextStore(paths.text, stream_words(study, dataset, name))
    extractors = None if data.is_imported else study.extractors
    model, text = starting_point(variant, seed, index, text, f"variant {name}, start", extractors)
    shared = (paths.features, index["extractor"], variant.model, text.lexicon)
    streams = stream_folders(study, dataset, variant.model.parts)
    training_videos = VideoSet(read_split(paths.usable(TRAIN))[0], *shared, streams=streams)
    training_set = TrainingSet(training_videos, text, paths.sentence_vectors, data.max_events)
    validation_videos, references = read_split(paths.usable(data.validation))

    def validate(model: VLTinT) -> float:
        paragraphs = caption_videos(model, VideoSet(validation_videos, *shared, streams=streams))
        sentences = {video: [event.sentence for event in events] for video, events in paragraphs.items()}
        return 100 * float(cider_per_video(prepared(sentences, references, data.protocol)).mean())

    settings = variant.model_dump(mode="json", exclude={"decoding": True, "start": {"trust_code"}})
    settings |= {"max_events": data.max_events} | data.validation_setting
    used = [index["fingerprints"][split][part] for split in (TRAIN, data.validation) for part in variant.model.parts]
    record = {
        "key": checkpoint.stem,
        "variant": name,
        "seed": seed,
        "settings": settings | {"extractors": index["extractor"]},
        "git_commit": git_commit(),
        "dvc_experiment": dvc_experiment(),
        "feature_fingerprint": fingerprints.of_value(used),
    }
    mirror = Mirror(study.name, dataset)
    mirrored_run = cache(lambda: training_run(mirror, record, name, variant.decoding))
    if not (dist.is_initialized() and dist.get_rank()):
        mirror.attempt(mirrored_run)  # at once, so that the model of other settings leaves MLflow's tables

    progress = Progress(best_weights=model.to(device).state_dict())
    if variant.is_trained:
        progress = Trainer(
            Objective(model, variant.loss, text.word_vectors.shape[1]).to(device),
            variant.training,
            training_set if device.type == "cuda" else Remembered(training_set),  # a GPU's readers last one epoch
            validate=validate,
            seed=seed,
            checkpoint=checkpoint,
            name=f"train {dataset}/{name}/{seed}",
            report=lambda history: mirror.attempt(lambda: mirrored_run().log_history(history)),
        ).run()
    if dist.is_initialized() and dist.get_rank():
        return

    model.load_state_dict(progress.best_weights)
    folder = ResultPaths(study.name).model(dataset, name, seed)
    described = None if extractors is None else _described(extractors, study.name)
    trained_with = {key: value for key, value in settings.items() if key != "model"} | {"seed": seed}
    save_model(folder, SavedModel(model, text.lexicon, described, index["extractor"], trained_with))
    write_text(folder / HISTORY, _as_csv(progress.history))
    write_record(folder / RUN, "results", record | measure_cost(model, training_set, progress, device))


def _described(extractors: ExtractorSettings, study: str) -> dict[str, Any]:
    """With the revisions that the study loaded, so that captioning loads the same."""
    revisions = hub.recorded(revisions_file(study)) | extractors.revisions if extractors.networks else {}
    described = extractors.model_copy(update={"revisions": revisions})
    return described.model_dump(mode="json", exclude_none=True)


def _as_csv(history: list[dict[str, float]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(
        text, history[0] if history else ["epoch", "caption_loss", "val_CIDEr"], lineterminator="\n"
    )
    writer.writeheader()
    writer.writerows(history)
    return text.getvalue()
