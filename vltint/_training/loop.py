"""The epochs of one training: validation, early stopping and resumption."""

import logging
import math
import pickle
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor
from tqdm import tqdm

from vltint._config.components import TrainingSettings
from vltint._errors import InputError
from vltint._files import FORMATS, atomic, check_format
from vltint._loading import TrainingSet, batches
from vltint._models.vltint import VLTinT
from vltint._training.objective import Objective
from vltint._training.optimiser import Optimiser

logger = logging.getLogger(__name__)


@dataclass
class Progress:
    history: list[dict[str, float]] = field(default_factory=list)  # a row per epoch
    best_epoch: int = 0
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    training_seconds: float = 0.0
    waiting_seconds: float = 0.0  # the part of it spent waiting for a batch

    @property
    def epochs_without_gain(self) -> int:
        scores = [row["val_CIDEr"] for row in self.history]
        return len(scores) - 1 - scores.index(max(scores)) if scores else 0


@dataclass(frozen=True)
class Training:
    name: str
    objective: Objective
    settings: TrainingSettings
    videos: TrainingSet
    seed: int
    checkpoint: Path
    validate: Callable[[VLTinT], float]
    report: Callable[[list[dict[str, float]]], None]

    def run(self) -> Progress:
        """Under DDP every rank calls this, and rank 0 validates, saves and reports."""
        steps_per_epoch = math.ceil(len(self.videos) / self.settings.batch_size)
        optimiser = Optimiser(self.objective, self.settings, self.settings.epochs * steps_per_epoch)
        progress = self._resume(optimiser) if self.checkpoint.exists() else Progress()
        while len(progress.history) < self.settings.epochs and progress.epochs_without_gain < self.settings.patience:
            epoch, rate = len(progress.history) + 1, optimiser.learning_rate
            losses = self._train_epoch(optimiser, epoch, progress)
            score = [self.validate(optimiser.average) if _rank() == 0 else 0.0]
            if dist.is_initialized():
                dist.broadcast_object_list(score)
            if all(score[0] >= row["val_CIDEr"] for row in progress.history):
                progress.best_epoch = epoch
                progress.best_weights = {k: v.to("cpu", copy=True) for k, v in optimiser.average.state_dict().items()}
            progress.history.append({"epoch": epoch, **losses, "learning_rate": rate, "val_CIDEr": score[0]})
            if _rank() == 0:
                self._save(optimiser, progress)
                logger.info(
                    "%s: epoch %d, loss %.3f, validation CIDEr %.2f",
                    self.name,
                    epoch,
                    losses["loss"],
                    score[0],
                )
                self.report(progress.history)
        return progress

    def _train_epoch(self, optimiser: Optimiser, epoch: int, progress: Progress) -> dict[str, float]:
        # All random state follows from the seed and the epoch, so a resumed epoch repeats exactly.
        order = np.random.default_rng([self.seed, epoch]).permutation(len(self.videos)).tolist()
        torch.manual_seed(int(np.random.SeedSequence([self.seed, epoch, _rank() + 1]).generate_state(1)[0]))
        size, ranks = self.settings.batch_size, dist.get_world_size() if dist.is_initialized() else 1
        groups = [order[start : start + size] for start in range(0, len(order), size)]
        shares = [group[_rank() :: ranks] for group in groups]
        device = next(self.objective.parameters()).device
        loaded = batches(self.videos, [share or group[:1] for share, group in zip(shares, groups, strict=True)], device)

        means: dict[str, float] = defaultdict(float)
        bar = tqdm(shares, desc=f"{self.name} epoch {epoch}", unit="batch", leave=False, disable=_rank() > 0 or None)
        started = idle_since = time.perf_counter()
        for share, batch in zip(bar, loaded, strict=True):
            progress.waiting_seconds += time.perf_counter() - idle_since
            for name, value in optimiser.step(batch, counts=bool(share)).items():
                means[name] += value / len(groups)
            idle_since = time.perf_counter()
        progress.training_seconds += idle_since - started
        return means

    def _save(self, optimiser: Optimiser, progress: Progress) -> None:
        state = {
            "format": FORMATS["checkpoint"],
            "optimiser": optimiser.state_dict(),
            "progress": vars(progress),
        }
        with atomic(self.checkpoint) as partial, partial.open("wb") as file:
            torch.save(state, file)

    def _resume(self, optimiser: Optimiser) -> Progress:
        try:
            state = torch.load(self.checkpoint, "cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError) as error:
            raise InputError(
                f"The checkpoint {self.checkpoint} is damaged. Delete it to train from the start."
            ) from error
        check_format(self.checkpoint, "checkpoint", state)
        optimiser.load_state_dict(state["optimiser"])
        progress = Progress(**state["progress"])
        logger.info("%s: resuming after epoch %d", self.name, len(progress.history))
        return progress


def _rank() -> int:
    return dist.get_rank() if dist.is_initialized() else 0
