"""Trains one variant with one seed."""

import csv
import io
from functools import cache
from typing import Any

import torch
import torch.distributed as dist

from vltint._base import fingerprints
from vltint._base.allocator import reuse_freed_memory
from vltint._base.files import read_record, write_record, write_text
from vltint._base.layout import ModelPaths, dvc_experiment, revisions_file
from vltint._base.records import BY_ACCEPT
from vltint._workflow import torchrun
from vltint._workflow.dependencies import training_key
from vltint._workflow.job import Task
from vltint._workflow.locations import feature_store, stream_words
from vltint._workflow.objectives import objective_of
from vltint.config.data import TRAIN
from vltint.config.features import ExtractorSettings
from vltint.config.names import CIDER
from vltint.config.variant import Variant
from vltint.data.splits import read_split
from vltint.features.loading import TrainingSet
from vltint.features.networks import hub
from vltint.features.remembering import Remembered
from vltint.features.text_store import TextStore
from vltint.metrics.base import Metric, build_metric
from vltint.metrics.cider import Cider
from vltint.models.saved import SavedModel, save_model
from vltint.reporting.tracking import Mirror, git_commit, training_run
from vltint.training.cost import measure_cost
from vltint.training.starting import starting_point
from vltint.training.trainer import VALIDATION_CIDER, Progress, Trainer
from vltint.training.validation import Validation, validation_decoding


def train(task: Task, dataset: str, variant: str, seed: int) -> None:
    if torchrun.spreads(task.study.variants[variant].training.devices, f"Training {variant}"):
        return
    keys = [
        training_key(task.study, dataset, variant, seed, code) for code in (task.param, *sorted(task.accepted_code))
    ]
    key = next((key for key in keys if (task.unfinished / f"{key}.pt").exists()), keys[0])
    record = {
        "key": key,
        "variant": variant,
        "seed": seed,
        "git_commit": git_commit(),
        "dvc_experiment": dvc_experiment(),
    }
    with torchrun.device_of_process() as device:
        # With another key, other code trained the first epochs.
        _train(task, dataset, record | ({} if key == keys[0] else {"vouched": BY_ACCEPT}), device)


def _train(task: Task, dataset: str, record: dict[str, Any], device: torch.device) -> None:
    study, name, seed = task.study, record["variant"], record["seed"]
    data, variant, index = study.datasets[dataset], study.variants[name], read_record(task.input.index, "data")
    videos, extractors = read_split(task.input.training)[0], None if data.is_imported else study.extractors
    sentences = [event.sentence for video in videos for event in video.events]
    text = TextStore(task.input.text, stream_words(study, dataset, name))
    if variant.model.architecture:
        reuse_freed_memory(keeps_all=True)
    model, text = starting_point(variant, seed, index, text, sentences, f"variant {name}, start", extractors)

    settings = variant.model_dump(mode="json", exclude={"decoding": True, "max_seeds": True, "start": {"trust_code"}})
    settings |= {"max_events": data.max_events} | data.validation_setting
    trained_with = {key: value for key, value in settings.items() if key != "model"} | {"seed": seed}
    if rewards := _rewards(variant, seed):
        trained_with["rewards"] = record["rewards"] = rewards
    described = _described(extractors, study.name) if extractors else None
    saved = SavedModel(model, text.lexicon, described, index["extractor"], trained_with)
    store = feature_store(study, dataset, variant.model.parts, index["extractor"])
    training_set = TrainingSet(saved._videos(videos, store), text, task.input.sentences, data.max_events)

    used = [index["fingerprints"][split][part] for split in (TRAIN, data.validation) for part in variant.model.parts]
    record |= {
        "settings": settings | {"extractors": index["extractor"]},
        "feature_fingerprint": fingerprints.of_value(used),
    }
    mirror, is_first_rank = Mirror(study.name, dataset), not (dist.is_initialized() and dist.get_rank())
    mirrored_run = cache(lambda: training_run(mirror, record, name, variant.decoding))
    if is_first_rank:
        mirror.attempt(mirrored_run)  # at once, so that the model of other settings leaves MLflow's tables

    progress = Progress(best_weights=model.to(device).state_dict())
    if variant.is_trained:
        metrics: dict[str, Metric] = {VALIDATION_CIDER: Cider()}
        best_by = VALIDATION_CIDER
        if (picks := variant.training.metric) != CIDER:
            best_by = f"val_{picks.replace('@', '')}"  # MLflow bars @
            metrics[best_by] = build_metric(study.all_metrics[picks].metric, study.all_metrics[picks].options)
        validation_videos, references = read_split(task.input.validation)
        greedy = validation_decoding(model, variant.training)
        progress = Trainer(
            objective_of(study, dataset, name, model, text, videos).to(device),
            variant.training,
            training_set if device.type == "cuda" else Remembered(training_set),  # a GPU's readers last one epoch
            validate=Validation(saved._videos(validation_videos, store), references, data.protocol, metrics, greedy),
            best_by=best_by,
            higher_is_better=metrics[best_by].higher_is_better,
            seed=seed,
            checkpoint=task.unfinished / f"{record['key']}.pt",
            name=f"train {dataset}/{name}/{seed}",
            report=lambda history: mirror.attempt(lambda: mirrored_run().log_history(history)),
        ).run()
    if is_first_rank:
        model.load_state_dict(progress.best_weights)
        # First, so that a failure leaves the last model whole.
        cost = measure_cost(model, training_set, progress, device)
        save_model(task.output.card.parent, saved)
        write_text(task.output.history, _as_csv(progress.history))
        write_record(task.output.run, "results", record | cost)


def _rewards(variant: Variant, seed: int) -> list[str]:
    """The metrics that it has been trained on, in this stage or an earlier one."""
    card = read_record(ModelPaths(variant.start.folder(seed)).card, "model") if variant.start else {}
    return sorted({*card.get("training", {}).get("rewards", ()), *filter(None, [variant.reward])})


def _described(extractors: ExtractorSettings, study: str) -> dict[str, Any]:
    """The extractors' settings with the revisions that the study loaded, so that captioning loads the same."""
    revisions = hub.recorded(revisions_file(study)) | extractors.revisions if extractors.networks else {}
    described = extractors.model_copy(update={"revisions": revisions})
    return described.model_dump(mode="json", exclude_none=True)


def _as_csv(history: list[dict[str, float]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(
        text, history[0] if history else ["epoch", "caption_loss", VALIDATION_CIDER], lineterminator="\n"
    )
    writer.writeheader()
    writer.writerows(history)
    return text.getvalue()
