"""A variant: all that decides one row's models and captions."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from vltint.config.base import Settings
from vltint.config.decoding import DecodingSettings
from vltint.config.model import ModelSettings
from vltint.config.training import LossSettings, TrainingSettings

SECTIONS = ("model", "loss", "training", "decoding")


class Start(Settings):
    short_form = "model"
    model: str  # a saved model's folder, which may hold {seed}
    train: bool = True
    trust_code: bool = False  # whether the modules that the model names may run

    def folder(self, seed: int | str) -> Path:
        return Path(self.model.replace("{seed}", str(seed))).expanduser()


class Variant(Settings):
    model: ModelSettings = ModelSettings()
    loss: LossSettings = LossSettings()
    training: TrainingSettings = TrainingSettings()
    decoding: DecodingSettings = DecodingSettings()
    start: Start | None = None
    max_seeds: int | None = Field(default=None, ge=1)  # so that a costly variant runs with the study's first few

    @model_validator(mode="after")
    def _check_stage(self) -> Self:
        if self.loss.self_critical and not self.start:
            raise ValueError("loss.self_critical is a second stage. Give this variant a trained model as its 'start'")
        return self

    @property
    def reward(self) -> str | None:
        """The metric that it is trained on."""
        return self.loss.self_critical.metric if self.loss.self_critical and self.is_trained else None

    @property
    def is_trained(self) -> bool:
        return self.start is None or self.start.train

    @property
    def classes(self) -> dict[str, str]:
        """What training imports, as `module:Class` by setting."""
        terms = self.loss.weighted_terms if self.is_trained else {}
        return self.model.classes | {f"loss.terms.{name}": term.term for name, term in terms.items()}
