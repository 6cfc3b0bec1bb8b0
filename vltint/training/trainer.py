"""The epochs of one training: validation, early stopping and resumption."""

import logging
import math
import pickle
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor
from tqdm import tqdm

from vltint._base.cuda import deterministic_kernels, random_state, set_random_state
from vltint._base.errors import InputError
from vltint._base.files import FORMATS, atomic, check_format
from vltint._base.progress import bar
from vltint.config.training import TrainingSettings
from vltint.data.batch import collate
from vltint.features.loading import Examples, batches
from vltint.losses import Objective
from vltint.models.base import CaptionModel
from vltint.training.optimiser import Optimiser
from vltint.training.order import Size, epoch_batches, sizes_of

logger = logging.getLogger(__name__)

_VIDEOS_MEASURED = 1000  # at most, for `model.standardise`
# A large model's epoch takes hours, so it is saved on the way too. Ranks must agree on when, so they look seldom.
_SECONDS_BETWEEN_SAVES, _STEPS_BETWEEN_LOOKS = 600, 20
VALIDATION_CIDER = "val_CIDEr"


@dataclass
class Progress:
    """How a training went. Load `best_weights` into the model to use it."""

    history: list[dict[str, float]] = field(default_factory=list)  # a row per epoch
    best_epoch: int = 0
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    training_seconds: float = 0.0
    waiting_seconds: float = 0.0  # the part of it spent waiting for a batch
    _unfinished: dict[str, Any] = field(default_factory=dict, repr=False)  # an epoch's losses and random states so far


@dataclass(frozen=True)
class Trainer:
    """Trains `objective` on `videos`, examples with sentences, and keeps the epoch that `validate` scores best.

    `validate` returns CIDEr, or else figures by name, of which `best_by` names the one that picks the epoch.
    With a `checkpoint` file, it saves there after each epoch and every ten minutes, and a later run resumes from it.
    `report` is given the history after each epoch.
    """

    objective: Objective
    settings: TrainingSettings
    videos: Examples
    _: KW_ONLY
    validate: Callable[[CaptionModel], float | dict[str, float]]
    best_by: str = VALIDATION_CIDER
    higher_is_better: bool = True
    seed: int = 0
    checkpoint: Path | None = None
    report: Callable[[list[dict[str, float]]], object] | None = None
    name: str = "train"  # for messages

    def run(self) -> Progress:
        """Trains, and returns how it went. Under DDP every rank calls this, and rank 0 validates, saves and reports."""
        sample = range(0, len(self.videos), math.ceil(len(self.videos) / _VIDEOS_MEASURED))
        self.objective.model._measure(collate([self.videos[index]]) for index in sample)
        steps_per_epoch = math.ceil(len(self.videos) / self.settings.batch_size)
        optimiser = Optimiser(self.objective, self.settings, self.settings.epochs * steps_per_epoch)
        progress = (
            self._resume(optimiser, self.checkpoint) if self.checkpoint and self.checkpoint.exists() else Progress()
        )
        steps = bar(None, self.name, "batch", initial=optimiser.steps, total=optimiser.total_steps)
        with steps, deterministic_kernels(self.settings.deterministic):
            self._train(optimiser, progress, steps)
        return progress

    @cached_property
    def _sizes(self) -> list[Size] | None:
        return sizes_of(self.videos) if self.settings.batch_by_size else None

    def _train(self, optimiser: Optimiser, progress: Progress, steps: tqdm) -> None:
        while (
            len(progress.history) < self.settings.epochs
            and self._epochs_without_gain(progress) < self.settings.patience
        ):
            epoch = len(progress.history) + 1
            rate = optimiser._rate_at((epoch - 1) * optimiser.total_steps // self.settings.epochs)
            losses = self._train_epoch(optimiser, epoch, progress, steps)
            score = _of_each_rank(self.validate(optimiser.average) if _rank() == 0 else 0.0)[0]
            figures = score if isinstance(score, dict) else {self.best_by: score}
            progress.history.append({"epoch": epoch, **losses, "learning_rate": rate, **figures})
            if (scores := self._scores(progress))[-1] == max(scores):
                progress.best_epoch = epoch
                progress.best_weights = {k: v.to("cpu", copy=True) for k, v in optimiser.average.state_dict().items()}
            self._save(optimiser, progress)
            if _rank() == 0:
                shown = ", ".join(f"{name.removeprefix('val_')} {value:.2f}" for name, value in figures.items())
                steps.set_postfix_str(f"epoch {epoch}: {shown}", refresh=False)
                logger.info("%s: epoch %d, loss %.3f, validation %s", self.name, epoch, losses["loss"], shown)
                if self.report:
                    self.report(progress.history)

    def _scores(self, progress: Progress) -> list[float]:
        return [row[self.best_by] * (1 if self.higher_is_better else -1) for row in progress.history]

    def _epochs_without_gain(self, progress: Progress) -> int:
        return len(scores) - 1 - scores.index(max(scores)) if (scores := self._scores(progress)) else 0

    def _train_epoch(self, optimiser: Optimiser, epoch: int, progress: Progress, steps: tqdm) -> dict[str, float]:
        # All random state follows from the seed and the epoch, so a resumed epoch repeats exactly.
        random = np.random.default_rng([self.seed, epoch])
        groups = epoch_batches(len(self.videos), self.settings.batch_size, random, self._sizes)
        torch.manual_seed(int(np.random.SeedSequence([self.seed, epoch, _rank() + 1]).generate_state(1)[0]))
        ranks = dist.get_world_size() if dist.is_initialized() else 1
        device, done = next(self.objective.parameters()).device, optimiser.steps - (epoch - 1) * len(groups)
        shares = [group[_rank() :: ranks] for group in groups[done:]]
        chosen = [share or group[:1] for share, group in zip(shares, groups[done:], strict=True)]
        loaded = batches(self.videos, chosen, device)

        means: dict[str, float] = defaultdict(float, progress._unfinished.get("means", {}))
        if done:
            set_random_state(device, progress._unfinished["random"][_rank()])
        saved_at = idle_since = time.perf_counter()
        for share, batch in zip(shares, loaded, strict=True):
            progress.waiting_seconds += time.perf_counter() - idle_since
            for name, value in optimiser.step(batch, counts=bool(share)).items():
                means[name] += value / len(groups)
            steps.update()
            progress.training_seconds += time.perf_counter() - idle_since
            may_save = self.checkpoint and not optimiser.steps % _STEPS_BETWEEN_LOOKS and optimiser.steps % len(groups)
            if may_save and _of_each_rank(time.perf_counter() - saved_at > _SECONDS_BETWEEN_SAVES)[0]:
                progress._unfinished = {"means": dict(means), "random": _of_each_rank(random_state(device))}
                self._save(optimiser, progress)
                saved_at = time.perf_counter()
            idle_since = time.perf_counter()
        progress._unfinished = {}
        return means

    def _save(self, optimiser: Optimiser, progress: Progress) -> None:
        if not self.checkpoint or _rank():
            return
        state = {
            "format": FORMATS["checkpoint"],
            "optimiser": optimiser.state_dict(),
            "progress": vars(progress),
        }
        with atomic(self.checkpoint) as partial, partial.open("wb") as file:
            try:
                torch.save(state, file)
            except RuntimeError as error:  # torch hides a failed write behind its own failure to finish the file
                if isinstance(error.__context__, OSError):
                    raise error.__context__ from None
                raise

    def _resume(self, optimiser: Optimiser, checkpoint: Path) -> Progress:
        try:
            state = torch.load(checkpoint, "cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError) as error:
            raise InputError(f"The checkpoint {checkpoint} is damaged. Delete it to train from the start.") from error
        check_format(checkpoint, "checkpoint", state)
        optimiser.load_state_dict(state["optimiser"])
        progress = Progress(**state["progress"])
        logger.info("%s: resuming after epoch %d, at step %d", self.name, len(progress.history), optimiser.steps)
        return progress


def _rank() -> int:
    return dist.get_rank() if dist.is_initialized() else 0


def _of_each_rank(value: Any) -> list[Any]:
    if not dist.is_initialized():
        return [value]
    dist.all_gather_object(values := [None] * dist.get_world_size(), value)
    return values
