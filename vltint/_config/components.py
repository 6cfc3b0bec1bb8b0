"""Settings of the extractors, the model, its loss, its training and its decoding. Defaults are the paper's."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from vltint._errors import suggest

Stream = Literal["environment", "agents", "words"]
# What a feature file can hold: the streams, with a second source for the scene words.
Part = Literal["environment", "agents", "words", "detector_words"]

DECODERS = {
    "tint": "vltint._models.decoders.tint:TinTDecoder",
    "rnn": "vltint._models.decoders.rnn:RNNDecoder",
    "no-memory": "vltint._models.decoders.no_memory:NoMemoryDecoder",
    "vanilla": "vltint._models.decoders.vanilla:VanillaDecoder",
    "xl": "vltint._models.decoders.xl:XLDecoder",
    "xlrg": "vltint._models.decoders.xl:XLRGDecoder",
}


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


OneOrMore = BeforeValidator(_listed)


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        if given is None:  # a section whose lines are all commented out
            return {}
        for key, value in given.items() if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown setting '{key}'. {suggest(str(key), cls.model_fields)}")
            if isinstance(value, bool) and cls.model_fields[key].annotation in (int, float):
                raise ValueError(f"'{key}' takes a number, not true or false")
        return given


class ExtractorSettings(Settings):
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


class ModelSettings(Settings):
    width: int = Field(default=768, ge=2, le=8192)
    heads: int = Field(default=12, ge=1, le=256)
    feed_forward: int = Field(default=768, ge=1, le=65_536)
    layers: int = Field(default=3, ge=1, le=96)
    dropout: float = Field(default=0.1, ge=0, lt=1)
    streams: Annotated[tuple[Stream, ...], OneOrMore] = Field(default=("environment", "agents", "words"), min_length=1)
    attention: Literal["hybrid", "soft", "hard"] = "hybrid"
    scene_word_source: Literal["words", "detector_words"] = "words"
    scene_words: int = Field(default=35, ge=1, le=1000)
    decoder: str = "tint"
    decoder_options: dict[str, Any] = {}
    video_slots: int = Field(default=100, ge=3, le=2048)
    max_words: int = Field(default=20, ge=1, le=512)

    @field_validator("streams")
    @classmethod
    def _in_fixed_order(cls, streams: tuple[Stream, ...]) -> tuple[Stream, ...]:
        order: tuple[Stream, ...] = ("environment", "agents", "words")
        return tuple(stream for stream in order if stream in streams)

    @field_validator("decoder")
    @classmethod
    def _check_decoder(cls, name: str) -> str:
        if name not in DECODERS and ":" not in name:
            raise ValueError(f"unknown decoder '{name}'. {suggest(name, DECODERS)} Name your own as module:Class")
        return name

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        if self.width % self.heads or self.width % 2:
            raise ValueError(f"width ({self.width}) must be even and a multiple of heads ({self.heads})")
        return self

    @property
    def parts(self) -> tuple[Part, ...]:
        return tuple(self.scene_word_source if stream == "words" else stream for stream in self.streams)

    @property
    def max_snippets(self) -> int:
        return self.video_slots - 2  # [CLS] and [SEP]

    @property
    def text_slots(self) -> int:
        return self.max_words + 2  # [BOS] and [EOS]


class LossSettings(Settings):
    label_smoothing: float = Field(default=0.1, ge=0, lt=1)
    repetition_weight: float = Field(default=0.1, ge=0)
    contrastive_weight: float = Field(default=1.0, ge=0)


class TrainingSettings(Settings):
    epochs: int = Field(default=50, ge=1, le=100_000)
    batch_size: int = Field(default=4, ge=1, le=65_536)
    learning_rate: float = Field(default=1e-4, gt=0)
    warmup: float = Field(default=0.1, ge=0, le=1)
    weight_decay: float = Field(default=0.01, ge=0)
    clip_norm: float = Field(default=1.0, gt=0)
    average_decay: float = Field(default=0.9999, ge=0, lt=1)
    patience: int = Field(default=10, ge=1)
    devices: int = Field(default=1, ge=1, le=64)
    bf16: bool = True  # on CUDA only

    @model_validator(mode="after")
    def _check_devices(self) -> Self:
        if self.devices > self.batch_size:
            raise ValueError(f"a batch of {self.batch_size} videos cannot be split over {self.devices} devices")
        return self


class DecodingSettings(Settings):
    beam: int = Field(default=1, ge=1, le=64)
    block_ngrams: int = Field(default=0, ge=0, le=20)
