"""Settings of the loss and of training."""

from typing import Any, Self

from pydantic import Field, model_validator

from vltint.config.base import ClassName, Name, Settings
from vltint.config.metrics import MetricName
from vltint.config.names import CIDER


class TermSettings(Settings):
    term: ClassName
    weight: float = Field(default=1.0, ge=0)
    options: dict[str, Any] = {}


class SelfCriticalSettings(Settings):
    short_form = "metric"
    metric: MetricName = CIDER  # the reward
    samples: int = Field(default=4, ge=2, le=64)  # paragraphs for each video
    likelihood_weight: float = Field(default=0.0, ge=0)  # of the model's usual loss


class LossSettings(Settings):
    """The `loss` section of params.yaml. The defaults are the paper's."""

    label_smoothing: float = Field(default=0.1, ge=0, lt=1)
    repetition_weight: float = Field(default=0.1, ge=0)
    contrastive_weight: float = Field(default=1.0, ge=0)
    terms: dict[Name, TermSettings] = {}  # the user's
    self_critical: SelfCriticalSettings | None = None

    @model_validator(mode="after")
    def _check_terms(self) -> Self:
        for name in self.terms.keys() & {"caption", "contrastive", *(["self_critical"] if self.self_critical else [])}:
            raise ValueError(f"the term name '{name}' is taken. Choose another")
        return self

    @property
    def weighted_terms(self) -> dict[str, TermSettings]:
        return {name: term for name, term in self.terms.items() if term.weight}


class TrainingSettings(Settings):
    """The `training` section of params.yaml. The defaults are the paper's."""

    epochs: int = Field(default=50, ge=1, le=100_000)
    batch_size: int = Field(default=4, ge=1, le=65_536)
    learning_rate: float = Field(default=1e-4, gt=0)
    warmup: float = Field(default=0.1, ge=0, le=1)
    weight_decay: float = Field(default=0.01, ge=0)
    clip_norm: float = Field(default=1.0, gt=0)
    average_decay: float = Field(default=0.9999, ge=0, lt=1)
    metric: MetricName = CIDER  # that picks the epoch, and a sweep's best trial
    patience: int = Field(default=10, ge=1)
    devices: int = Field(default=1, ge=1, le=64)
    bf16: bool = True  # on CUDA
    cpu_bf16: bool = False  # where the CPU has it
    batch_by_size: bool = False
    deterministic: bool = False  # a CPU is so anyway

    @model_validator(mode="after")
    def _check_devices(self) -> Self:
        if self.devices > self.batch_size:
            raise ValueError(f"a batch of {self.batch_size} videos cannot be split over {self.devices} devices")
        return self
