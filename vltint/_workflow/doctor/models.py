"""Checks of training and decoding, on random videos."""

import subprocess
from contextlib import suppress
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector

from vltint._base.cuda import has_bf16, in_bf16
from vltint._base.errors import listed
from vltint._workflow.doctor.trial import SMALL, VOCABULARY, Fault, Trial, Untried, random_objective, random_videos
from vltint._workflow.torchrun import on_each_device
from vltint.config.decoding import DecodingSettings
from vltint.config.model import ModelSettings
from vltint.config.training import TrainingSettings
from vltint.data.batch import Batch, collate
from vltint.losses import Objective
from vltint.models.captioning import caption_batch
from vltint.training.optimiser import Optimiser
from vltint.training.trainer import Trainer

_LOSS_TOLERANCE, _LEAST_COSINE, _WEIGHT_TOLERANCE = 0.02, 0.9, 1e-4
_LEAST_AGREEMENT = 0.8  # of sentences: an untrained model has near ties, which rounding decides
_MOST_SECONDS = 90


def _variants(trial: Trial) -> dict[str, ModelSettings]:
    """The lead at its own size, and the other variants of VLTinT small, with no dropout."""
    study = trial.study
    models = {
        name: study.variants[name].model for name in study.variants if not study.variants[name].model.architecture
    }
    if not models:
        raise Untried("The study trains no variant of VLTinT. 'vltint estimate' tries its other models, on its data.")
    changed = {
        name: model.model_copy(update={"dropout": 0} | ({} if name == study.lead or _is_users(model) else SMALL))
        for name, model in models.items()
    }
    return {name: model for name, model in changed.items() if next(n for n in changed if changed[n] == model) == name}


def _is_users(model: ModelSettings) -> bool:
    return bool(model.encoder) or ":" in model.decoder


def _gradient(objective: Objective, batch: Batch, is_bf16: bool) -> tuple[float, Tensor]:
    objective.train().zero_grad()
    with in_bf16(batch.video_tokens.device, is_bf16, is_bf16):
        loss = objective(batch, True)["loss"]
    loss.backward()
    return loss.item(), parameters_to_vector(
        torch.zeros_like(p) if p.grad is None else p.grad for p in objective.parameters()
    )


def bf16_step(trial: Trial) -> str:
    variants, batch, worst = _variants(trial), collate(random_videos(2)).to(trial.device), 1.0
    if not has_bf16(trial.device):
        raise Untried("This device has no bfloat16, so it trains in float32.")
    for name, settings in variants.items():
        objective = random_objective(settings).to(trial.device)
        (exact, first), (rounded, second) = (_gradient(objective, batch, is_bf16) for is_bf16 in (False, True))
        cosine = float(torch.cosine_similarity(first.double(), second.double(), 0))
        if not (abs(rounded - exact) <= _LOSS_TOLERANCE * exact and cosine >= _LEAST_COSINE):
            raise Fault(
                f"{name}'s loss is {rounded:.3f} against {exact:.3f} in float32, "
                f"and the gradients' cosine {cosine:.3f}."
            )
        worst = min(worst, cosine)
    return (
        f"For {len(variants)} variants, the loss is float32's within 2%, and the gradients' cosine {worst:.3f} or more."
    )


def memory(trial: Trial) -> str:
    """Of the lead's step on a batch of the longest videos that the study can have."""
    study = trial.study
    if trial.device.type != "cuda" or study.lead not in _variants(trial):
        raise Untried("A step on the largest batch is tried for VLTinT on a GPU alone.")
    variant, events = study.variants[study.lead], max(dataset.max_events for dataset in study.datasets.values())
    count = -(-variant.training.batch_size // variant.training.devices)
    batch = collate(random_videos(count, events, max(min(study.extractors.snippets, variant.model.max_snippets), 2)))
    optimiser = Optimiser(random_objective(variant.model).to(trial.device), variant.training, 10)
    torch.cuda.reset_peak_memory_stats()
    for _ in range(2):  # the second has Adam's moments
        optimiser.step(batch.to(trial.device))
    return f"{count} videos of {events} events took {torch.cuda.max_memory_allocated() / 1e9:.1f} GB."


class _Stop(Exception):
    pass


def trained(device: torch.device, checkpoint: Path | None = None, stops: bool = False) -> Tensor:
    """The weights of a small model with dropout, after two epochs."""

    def report(history: object) -> None:
        if stops:
            raise _Stop

    objective = random_objective(ModelSettings.model_validate(SMALL)).to(device)
    settings = TrainingSettings(epochs=2, batch_size=2, learning_rate=0.01, bf16=False, deterministic=True)
    with suppress(_Stop):
        Trainer(
            objective, settings, random_videos(4), validate=lambda _: 0.0, checkpoint=checkpoint, report=report
        ).run()
    return parameters_to_vector(objective.parameters()).detach().cpu()


def resuming(trial: Trial) -> str:
    checkpoint = trial.scratch / "checkpoint.pt"
    unbroken, halfway = trained(trial.device), trained(trial.device, checkpoint, stops=True)
    if not checkpoint.exists() or torch.equal(unbroken, halfway):
        raise Fault("No checkpoint was written after the first epoch, or the second changed nothing.")
    if not (gap := float((trained(trial.device, checkpoint) - unbroken).abs().max())) <= _WEIGHT_TOLERANCE:
        raise Fault(f"A resumed training's weights differ from an unbroken one's by {gap:.2g}.")
    return "A training that was stopped and resumed has an unbroken one's weights."


def ddp(trial: Trial) -> str:
    has_two = trial.device.type == "cuda" and torch.cuda.device_count() > 1
    command, environment = on_each_device(2, "vltint._workflow.doctor.rank", str(trial.scratch))
    environment |= {} if has_two else {"CUDA_VISIBLE_DEVICES": ""}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as ranks:
        try:
            output, _ = ranks.communicate(timeout=_MOST_SECONDS)
        except subprocess.TimeoutExpired:
            ranks.terminate()  # on which torchrun ends its ranks
            raise Fault(f"Two ranks did not finish in {_MOST_SECONDS} s.") from None
    if ranks.returncode:
        errors = [line.strip() for line in output.splitlines() if "Error" in line and "ChildFailed" not in line]
        raise Fault(f"Two ranks failed: {next(iter(errors), output[-300:])[:300]}")
    if not torch.equal(*(torch.load(trial.scratch / f"rank{rank}.pt") for rank in range(2))):
        raise Fault("Two ranks ended with different weights.")
    return "Two ranks ended with the same weights, " + (
        "over NCCL." if has_two else "on the CPU. NCCL needs two GPUs, and is untried."
    )


def decoding(trial: Trial) -> str:
    """A batch on the device must get the sentences that each of its videos gets alone on the CPU."""
    videos, searches = (
        random_videos(4),
        {"greedy search": DecodingSettings(), "a beam": DecodingSettings(beam=3, block_ngrams=3)},
    )
    kinds = {(model.decoder, model.attention): name for name, model in reversed(_variants(trial).items())}
    for name in kinds.values():
        settings = _variants(trial)[name]
        model = random_objective(settings if _is_users(settings) else settings.model_copy(update=SMALL)).model.eval()
        for parameter in (each for each in model.parameters() if each.ndim > 1):
            torch.nn.init.normal_(parameter, std=0.3)  # so that the video decides the words
        model._use(VOCABULARY)
        for search, options in searches.items():
            alone = [caption_batch(model.cpu(), collate([video]), options)[0] for video in videos]
            together = caption_batch(model.to(trial.device), collate(videos).to(trial.device), options)
            same = [
                a == b
                for first, second in zip(alone, together, strict=True)
                for a, b in zip(first, second, strict=True)
            ]
            if sum(same) < _LEAST_AGREEMENT * len(same):
                raise Fault(
                    f"With {search}, only {sum(same)} of {name}'s {len(same)} sentences are as on the CPU alone."
                )
    return (
        f"With {listed(searches)}, {len(kinds)} kinds of model wrote in a batch what they write for each video alone."
    )
