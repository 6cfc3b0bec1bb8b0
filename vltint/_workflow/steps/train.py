"""Trains one variant with one seed."""

import csv
import io
from functools import cache
from pathlib import Path

import torch
import torch.distributed as dist

from vltint import _fingerprints
from vltint._files import read_record, write_record, write_text
from vltint._layout import HISTORY, RUN, DataPaths, ResultPaths
from vltint._workflow.job import Task, job_folder
from vltint._workflow.torchrun import train_on_devices
from vltint._workflow.training_key import training_key
from vltint.config.data import TRAIN
from vltint.config.model import ModelSettings
from vltint.config.study import Study
from vltint.data.splits import read_split
from vltint.data.vocabulary import SPECIAL_TOKENS
from vltint.features.loading import TrainingSet, VideoSet
from vltint.features.text_store import TextStore
from vltint.losses import Objective
from vltint.metrics.cider import cider_per_video
from vltint.metrics.protocols import DEFAULT_PROTOCOL, prepared
from vltint.models.saved import SavedModel, default_device, save_model
from vltint.models.vltint import Sizes, VLTinT
from vltint.reporting.tracking import Mirror, git_commit, training_run
from vltint.search import caption_videos
from vltint.training.cost import measure_cost
from vltint.training.trainer import Trainer


def run(task: Task, dataset: str, variant: str, seed: int) -> None:
    inputs, folder = training_key(task.study, dataset, variant, seed), job_folder("unfinished", task.log)
    paths = [
        folder / f"{_fingerprints.of_value([inputs, code])}.pt" for code in (task.code, *sorted(task.accepted_code))
    ]
    checkpoint = next(filter(Path.exists, paths), paths[0])
    if task.study.variants[variant].training.devices == 1:
        train(task.study, dataset, variant, seed, checkpoint, default_device())
    else:
        train_on_devices(task, dataset, variant, seed, checkpoint)


def train(study: Study, dataset: str, name: str, seed: int, checkpoint: Path, device: torch.device) -> None:
    paths, data, variant = DataPaths(study.name, dataset), study.datasets[dataset], study.variants[name]
    index, text = read_record(paths.index, "data"), TextStore(paths.text)
    shared = (paths.features, index["extractor"], variant.model, text.lexicon)
    training_set = TrainingSet(
        VideoSet(read_split(paths.usable(TRAIN))[0], *shared), text, paths.sentence_vectors, data.max_events
    )
    validation_videos, references = read_split(paths.usable(data.validation))

    def validate(model: VLTinT) -> float:
        paragraphs = caption_videos(model, VideoSet(validation_videos, *shared))
        sentences = {video: [event.sentence for event in events] for video, events in paragraphs.items()}
        return 100 * float(cider_per_video(prepared(sentences, references, DEFAULT_PROTOCOL)).mean())

    settings = variant.model_dump(mode="json", exclude={"decoding"}) | {"max_events": data.max_events}
    used = [index["fingerprints"][split][part] for split in (TRAIN, data.validation) for part in variant.model.parts]
    record = {
        "key": checkpoint.stem,
        "variant": name,
        "seed": seed,
        "settings": settings | {"extractors": index["extractor"]},
        "git_commit": git_commit(),
        "feature_fingerprint": _fingerprints.of_value(used),
    }
    mirror = Mirror(study.name, dataset)
    mirrored_run = cache(lambda: training_run(mirror, record))

    torch.manual_seed(seed)
    model = _new_model(variant.model, index["widths"], text)
    objective = Objective(model, variant.loss, text.word_vectors.shape[1]).to(device)
    progress = Trainer(
        objective,
        variant.training,
        training_set,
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
    extractors = None if data.features else study.extractors.model_dump(mode="json")
    trained_with = {key: value for key, value in settings.items() if key != "model"} | {"seed": seed}
    save_model(folder, SavedModel(model, text.lexicon, extractors, index["extractor"], trained_with))
    write_text(folder / HISTORY, _as_csv(progress.history))
    write_record(folder / RUN, "results", record | measure_cost(model, training_set, progress, device))


def _new_model(settings: ModelSettings, widths: dict[str, int], text: TextStore) -> VLTinT:
    environment, agents = (widths[stream] if stream in settings.streams else 0 for stream in ("environment", "agents"))
    vocabulary = text.vocabulary
    model = VLTinT(
        settings,
        Sizes(environment, agents, text.word_vectors.shape[1], len(vocabulary.tokens), vocabulary.output_size),
    )
    with torch.no_grad():
        model.word_table.weight[len(SPECIAL_TOKENS) :] = torch.from_numpy(text.word_vectors)
    return model


def _as_csv(history: list[dict[str, float]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, history[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(history)
    return text.getvalue()
