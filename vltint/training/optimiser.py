"""One training step: AdamW on the paper's schedule, and the running average of the weights."""

import copy
import math
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from vltint._base.cuda import in_bf16
from vltint._base.errors import JobError
from vltint.config.training import TrainingSettings
from vltint.data.batch import Batch
from vltint.losses import Objective


class Optimiser:
    """Trains `objective` in place over `total_steps` steps. `average` is the model to evaluate and save."""

    def __init__(self, objective: Objective, settings: TrainingSettings, total_steps: int) -> None:
        self.objective, self.settings, self.total_steps = objective, settings, total_steps
        self.steps = 0
        frozen = {id(each): each for each in objective.model.parameters() if not each.requires_grad}  # which both share
        self.average = copy.deepcopy(objective.model, dict(frozen)).eval().requires_grad_(False)
        # Listed once: walking the modules takes a small model a tenth of its step.
        self._parameters = parameters = list(objective.parameters())
        self._averaged: list[Tensor] = [each for each in self.average.parameters() if id(each) not in frozen]
        self._trained: list[Tensor] = [each for each in objective.model.parameters() if each.requires_grad]
        self._buffers = [
            (averaged, trained, name)
            for averaged, trained in zip(self.average.modules(), objective.model.modules(), strict=True)
            for name, _ in trained.named_buffers(recurse=False)
        ]
        groups: list[dict[str, Any]] = [
            {"params": [p for p in parameters if p.ndim > 1], "weight_decay": settings.weight_decay},
            {"params": [p for p in parameters if p.ndim <= 1], "weight_decay": 0.0},  # biases and norms
        ]
        self.adam = torch.optim.AdamW(groups, eps=1e-6, fused=True)
        self._losses: nn.Module = objective
        if dist.is_initialized():
            # A batch with no agents, or with single events, leaves some modules unused.
            self._losses = DistributedDataParallel(objective, find_unused_parameters=True)

    @property
    def learning_rate(self) -> float:
        """Up over the warm-up, then down to zero. The middle of each step counts, so none is wasted at zero."""
        return self._rate_at(self.steps)

    def _rate_at(self, steps: int) -> float:
        progress, warmup = (steps + 0.5) / self.total_steps, self.settings.warmup
        return self.settings.learning_rate * (progress / warmup if progress < warmup else (1 - progress) / (1 - warmup))

    def step(self, batch: Batch, counts: bool = True) -> dict[str, float]:
        """Makes one update. Returns the losses, and raises JobError if they or their gradient are not finite."""
        self._losses.train()
        self.adam.zero_grad()  # first, so that the last gradients are gone when memory peaks
        with in_bf16(self._parameters[0].device, self.settings.bf16, self.settings.cpu_bf16):
            losses = self._losses(batch, counts)
        losses["loss"].backward()
        norm = nn.utils.clip_grad_norm_(self._parameters, self.settings.clip_norm, foreach=True)
        values = torch.stack([*losses.values(), norm]).detach()
        if dist.is_initialized():
            dist.all_reduce(values)
            values /= dist.get_world_size()
        figures = values.tolist()
        if not all(map(math.isfinite, figures)):
            raise JobError(
                f"The loss or its gradient became NaN or infinite at step {self.steps + 1}. "
                "Lower training.learning_rate, or set training.bf16 and training.cpu_bf16 to false."
            )
        for group in self.adam.param_groups:
            group["lr"] = self.learning_rate
        self.adam.step()
        self.steps += 1
        decay = min(self.settings.average_decay, (1 + self.steps) / (10 + self.steps))
        with torch.no_grad():
            torch._foreach_lerp_(self._averaged, self._trained, 1 - decay)
            for averaged, trained, name in self._buffers:
                averaged.get_buffer(name).copy_(trained.get_buffer(name))
        return dict(zip(losses, figures, strict=False))

    def state_dict(self) -> dict[str, Any]:
        parts = {name: getattr(self, name).state_dict() for name in ("objective", "average", "adam")}
        return {**parts, "steps": self.steps}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name in ("objective", "average", "adam"):
            getattr(self, name).load_state_dict(state[name])
        self.steps = state["steps"]
