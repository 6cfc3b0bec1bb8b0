"""Trains one variant with one seed. With several devices, torchrun runs this module once per device."""

import csv
import datetime
import io
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from vltint import _fingerprints, _tracking
from vltint._batch import collate
from vltint._config.components import DecodingSettings, ModelSettings
from vltint._config.study import TRAIN, Study
from vltint._datasets.splits import read_split
from vltint._errors import JobError
from vltint._evaluation.cider import cider_per_video
from vltint._evaluation.protocols import DEFAULT_PROTOCOL, prepared
from vltint._files import read_record, write_record, write_text
from vltint._generation import caption_videos
from vltint._layout import HISTORY, RUN, DataPaths, ResultPaths
from vltint._loading import TrainingSet, VideoSet
from vltint._models.saved import SavedModel, default_device, save_model
from vltint._models.vltint import Sizes, VLTinT
from vltint._pipeline.job import Task
from vltint._pipeline.messages import reported
from vltint._store import TextStore
from vltint._training.loop import Progress, Training
from vltint._training.objective import Objective
from vltint._vocabulary import SPECIAL_TOKENS

_VIDEOS_FOR_FLOPS = 16


def run(task: Task, dataset: str, variant: str, seed: int) -> None:
    keys = [_fingerprints.of_value([task.key, code]) for code in (task.code, *sorted(task.accepted_code))]
    key = next((key for key in keys if (task.scratch / f"{key}.pt").exists()), keys[0])
    checkpoint, devices = task.scratch / f"{key}.pt", task.study.variants[variant].training.devices
    if devices == 1:
        _train(task.study, dataset, variant, seed, checkpoint, default_device())
    else:
        launch = [
            "-m",
            "torch.distributed.run",
            "--standalone",
            "--local-addr=127.0.0.1",
            f"--nproc-per-node={devices}",
        ]
        arguments = map(str, (task.settings_file, dataset, variant, seed, checkpoint))
        threads = {"OMP_NUM_THREADS": str(max(torch.get_num_threads() // devices, 1))}
        if subprocess.call([sys.executable, *launch, "-m", __name__, *arguments], env=os.environ | threads):
            raise JobError(f"Training {variant} on {devices} devices failed. The cause is printed above.")


def _train(study: Study, dataset: str, name: str, seed: int, checkpoint: Path, device: torch.device) -> None:
    paths, data, variant = DataPaths(study.name, dataset), study.datasets[dataset], study.variants[name]
    index, text = read_record(paths.index, "data"), TextStore(paths.text)
    shared = (paths.features, index["extractor"], variant.model, text.lexicon)
    training_set = TrainingSet(
        VideoSet(read_split(paths.usable(TRAIN))[0], *shared), text, paths.sentence_vectors, data.max_events
    )
    validation_videos, references = read_split(paths.usable(data.validation))

    def validate(model: VLTinT) -> float:
        paragraphs = caption_videos(model, VideoSet(validation_videos, *shared), DecodingSettings())
        sentences = {video: [event.sentence for event in events] for video, events in paragraphs.items()}
        return 100 * float(cider_per_video(prepared(sentences, references, DEFAULT_PROTOCOL)).mean())

    settings = variant.model_dump(mode="json", exclude={"decoding"}) | {"max_events": data.max_events}
    used = [index["fingerprints"][split][part] for split in (TRAIN, data.validation) for part in variant.model.parts]
    record = {
        "key": checkpoint.stem,
        "variant": name,
        "seed": seed,
        "settings": settings | {"extractors": index["extractor"]},
        "git_commit": _git_commit(),
        "feature_fingerprint": _fingerprints.of_value(used),
    }
    mirror = _tracking.Mirror(study.name, dataset)
    mirrored_run = cache(lambda: _tracking.training_run(mirror, record))

    torch.manual_seed(seed)
    model = _new_model(variant.model, index["widths"], text)
    objective = Objective(model, variant.loss, text.word_vectors.shape[1]).to(device)
    progress = Training(
        f"{dataset}/{name}/seed{seed}",
        objective,
        variant.training,
        training_set,
        seed,
        checkpoint,
        validate,
        report=lambda history: mirror.attempt(lambda: mirrored_run().log_history(history)),
    ).run()
    if dist.is_initialized() and dist.get_rank():
        return

    model.load_state_dict(progress.best_weights)
    folder = ResultPaths(study.name).model(dataset, name, seed)
    extractors = None if data.features else study.extractors
    trained_with = {key: value for key, value in settings.items() if key != "model"} | {"seed": seed}
    save_model(folder, SavedModel(model, text.lexicon, extractors, index["extractor"], trained_with))
    write_text(folder / HISTORY, _as_csv(progress.history))
    write_record(folder / RUN, "results", record | _cost(model, training_set, progress, device))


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


def _cost(model: VLTinT, videos: TrainingSet, progress: Progress, device: torch.device) -> dict[str, Any]:
    count = min(len(videos), _VIDEOS_FOR_FLOPS)
    # The counter does not see inside the fused attention kernels.
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        for start in range(0, count, 4):
            model.eval()(collate([videos[index] for index in range(start, min(start + 4, count))]).to(device))
    return {
        "best_epoch": progress.best_epoch,
        "parameters": sum(parameter.numel() for parameter in model.parameters()),
        "flops_per_video": counter.get_total_flops() / count,
        "seconds_per_epoch": progress.training_seconds / len(progress.history),
        "share_waiting_for_data": progress.waiting_seconds / progress.training_seconds,
        "device": torch.cuda.get_device_name(device)
        if device.type == "cuda"
        else f"CPU, {torch.get_num_threads()} thread(s)",
        "torch": torch.__version__,
    }


def _as_csv(history: list[dict[str, float]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, history[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(history)
    return text.getvalue()


def _git_commit() -> str | None:
    if shutil.which("git") is None:
        return None
    describe = ["git", "describe", "--always", "--abbrev=40", "--dirty", "--exclude=*"]
    return subprocess.run(describe, capture_output=True, text=True, check=False).stdout.strip() or None


def _train_one_rank(settings_file: str, dataset: str, variant: str, seed: str, checkpoint: str) -> None:
    device = torch.device("cpu")
    if torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    # The other ranks wait while rank 0 validates.
    dist.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=datetime.timedelta(hours=6))
    _train(
        Study.model_validate_json(Path(settings_file).read_bytes()),
        dataset,
        variant,
        int(seed),
        Path(checkpoint),
        device,
    )
    dist.destroy_process_group()


if __name__ == "__main__":
    with reported():
        _train_one_rank(*sys.argv[1:])
