"""Settings of the model."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from vltint._errors import suggest
from vltint.config.base import OneOrMore, Part, Settings, Stream
from vltint.config.decoders import DECODERS


class ModelSettings(Settings):
    """The `model` section of params.yaml. The defaults are the paper's."""

    width: int = Field(default=768, ge=2, le=8192)
    heads: int = Field(default=12, ge=1, le=256)
    feed_forward: int = Field(default=768, ge=1, le=65_536)
    layers: int = Field(default=3, ge=1, le=96)
    dropout: float = Field(default=0.1, ge=0, lt=1)
    streams: Annotated[tuple[Stream, ...], OneOrMore] = ("environment", "agents", "words")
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
