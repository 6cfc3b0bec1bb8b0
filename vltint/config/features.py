"""Settings of feature extraction and import."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from vltint._base.errors import suggest
from vltint.config.base import Part, Settings
from vltint.config.networks import PRESETS, ROLES, WHISPER, NetworkSettings, Role

PIXELS = "pixels"  # the preset that has no networks
CLIP_ROLES: tuple[Role, ...] = ("words", "text")  # what `weights.clip` stands for
_Share = Annotated[float, Field(ge=0, le=1)]


class ExtractorSettings(Settings):
    """The `extractors` section of params.yaml. `name` is a preset, or `module:Class` for extractors of your own."""

    name: str = "paper"
    snippets: int = Field(default=100, ge=1, le=10_000)
    person_score: float = Field(default=0.5, gt=0, le=1)
    max_agents: int = Field(default=35, ge=1, le=1000)
    agent_order: Literal["surest", "largest"] = "surest"  # the first `max_agents` are kept
    box_padding: tuple[_Share, _Share] = (0, 0)  # on each side, as shares of a box's width and of its height
    cpu_bf16: bool = False  # for all but detectors, where the CPU has it
    # Each in place of the preset's.
    backbone: NetworkSettings | None = None
    detector: NetworkSettings | None = None
    labeller: NetworkSettings | None = None
    words: NetworkSettings | None = None
    text: NetworkSettings | None = None
    speech: NetworkSettings | None = None  # beside any preset. It runs only if a row reads that stream
    weights: dict[Literal[Role, "clip"], str] = {}  # local files in place of downloads
    revisions: dict[str, str] = {}  # of models on the Hugging Face hub, by OWNER/NAME
    options: dict[str, Any] = {}  # keyword arguments of your own extractors

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if name not in (presets := (*PRESETS, PIXELS)) and ":" not in name:
            raise ValueError(f"unknown extractors '{name}'. {suggest(name, presets)} Name your own as module:Class")
        return name

    @model_validator(mode="after")
    def _check_networks(self) -> Self:
        if self.options and ":" not in self.name:
            raise ValueError(f"'options' applies to extractors of your own, not to '{self.name}'")
        for setting in (*ROLES, "weights", "revisions", "cpu_bf16"):
            if getattr(self, setting) and self.name not in PRESETS:
                raise ValueError(f"'{setting}' applies to the presets {', '.join(PRESETS)}, not to '{self.name}'")
        if self.transcriber.library != "transformers" or self.transcriber.sides:
            raise ValueError(f"'speech' takes a Whisper model, such as {WHISPER.model}, and no other setting")
        for role, network in self.networks.items():
            if network.sides and role not in ("detector", "labeller"):
                raise ValueError(f"'{role}.sides' applies to detectors only")
            if (key := self.weights_key(role)) and (network.library == "transformers" or network.folder):
                raise ValueError(
                    f"'weights.{key}' does not apply to {network.model}. "
                    f"Name a folder that holds the weights, as in '{role}: {network.library}:./folder'"
                )
        return self

    @property
    def networks(self) -> dict[Role, NetworkSettings]:
        """The network of each role. Empty for `pixels` and for your own extractors."""
        return {role: getattr(self, role) or network for role, network in PRESETS.get(self.name, {}).items()}

    @property
    def transcriber(self) -> NetworkSettings:
        return self.speech or WHISPER

    @property
    def changed_networks(self) -> dict[Role, NetworkSettings]:
        """Those that are not the preset's."""
        return {role: network for role, network in self.networks.items() if network != PRESETS[self.name][role]}

    def weights_key(self, role: Role) -> Literal[Role, "clip"] | None:
        """The entry of `weights` that holds this role's file, if any does."""
        if role in self.weights:
            return role
        is_the_clip = role in CLIP_ROLES and self.networks[role] == self.networks["words"]
        return "clip" if "clip" in self.weights and is_the_clip else None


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
