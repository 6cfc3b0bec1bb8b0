"""Settings of feature extraction and import."""

from typing import Literal, Self

from pydantic import Field, model_validator

from vltint.config.base import Part, Settings


class ExtractorSettings(Settings):
    """The `extractors` section of params.yaml."""

    name: Literal["paper", "light", "pixels"] = "paper"
    snippets: int = Field(default=100, ge=1, le=10_000)
    person_score: float = Field(default=0.5, gt=0, le=1)
    max_agents: int = Field(default=35, ge=1, le=1000)
    # Local files in place of the downloads of the `paper` extractors.
    weights: dict[Literal["backbone", "detector", "labeller", "clip"], str] = {}

    @model_validator(mode="after")
    def _check_weights(self) -> Self:
        if self.weights and self.name != "paper":
            raise ValueError(f"'weights' applies to the paper extractors, not to '{self.name}'")
        return self


class ImportedFeatures(Settings):
    kind: Literal["vltint", "mart", "generic"]
    environment: str
    agents: str | None = None
    words: str | None = None
    width: int | None = Field(default=None, ge=1)
    durations: str | None = None
    step_rule: Literal["activitynet", "youcook2"] | None = None

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if self.kind != "vltint" and (self.agents or self.words):
            raise ValueError(f"{self.kind} features have no agents or words")
        if bool(self.durations) != bool(self.step_rule) or (self.durations and self.kind != "mart"):
            raise ValueError("'durations' and 'step_rule' go together, and with 'kind: mart' only")
        return self

    @property
    def folders(self) -> dict[Part, str]:
        given: dict[Part, str | None] = {
            "environment": self.environment,
            "agents": self.agents,
            "words": self.words,
        }
        return {part: folder for part, folder in given.items() if folder}
