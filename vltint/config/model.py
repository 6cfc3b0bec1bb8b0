"""Settings of the model."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from vltint._base.errors import InputError, suggest
from vltint.config.base import STREAMS, ClassName, OneOrMore, Part, Settings, class_name, validated
from vltint.config.language import LanguageOptions
from vltint.config.names import ARCHITECTURES, DECODERS, PRETRAINED_LM
from vltint.config.streams import StreamName

_READING = ("streams", "scene_word_source", "scene_words", "max_members", "video_slots", "max_words")


class ModelSettings(Settings):
    """The `model` section of params.yaml. The defaults are the paper's."""

    architecture: str | None = None  # `pretrained-lm` or the user's CaptionModel, in place of VLTinT
    options: dict[str, Any] = {}
    width: int = Field(default=768, ge=2, le=8192)
    heads: int = Field(default=12, ge=1, le=256)
    feed_forward: int = Field(default=768, ge=1, le=65_536)
    layers: int = Field(default=3, ge=1, le=96)
    dropout: float = Field(default=0.1, ge=0, lt=1)
    streams: Annotated[tuple[StreamName, ...], OneOrMore] = STREAMS
    standardise: bool = False
    attention: Literal["hybrid", "soft", "hard"] = "hybrid"
    scene_word_source: Literal["words", "detector_words"] = "words"
    scene_words: int = Field(default=35, ge=1, le=1000)
    max_members: int = Field(default=100, ge=1, le=1000)  # of a snippet, in an extra stream
    encoder: ClassName | None = None
    encoder_options: dict[str, Any] = {}
    decoder: str = "tint"
    decoder_options: dict[str, Any] = {}
    video_slots: int = Field(default=100, ge=3, le=2048)
    max_words: int = Field(default=20, ge=1, le=512)

    @model_validator(mode="before")
    @classmethod
    def _for_the_language_model(cls, given: Any) -> Any:
        """It drops the settings that a study shares for VLTinT, so that changing those does not train it again."""
        if not isinstance(given, dict) or given.get("architecture") != PRETRAINED_LM:
            return given
        try:
            options = validated(LanguageOptions, given.get("options"), "options").model_dump(exclude_none=True)
        except InputError as error:
            raise ValueError(str(error)) from error
        kept = {k: v for k, v in given.items() if k in (*_READING, "architecture") or k not in cls.model_fields}
        return kept | {"options": options}

    @field_validator("architecture")
    @classmethod
    def _check_architecture(cls, name: str | None) -> str | None:
        if name and name not in ARCHITECTURES and ":" not in name:
            raise ValueError(f"unknown model '{name}'. {suggest(name, ARCHITECTURES)} Name your own as module:Class")
        return class_name(name) if name and ":" in name else name

    @field_validator("streams")
    @classmethod
    def _in_fixed_order(cls, streams: tuple[str, ...]) -> tuple[str, ...]:
        if "detector_words" in streams:
            raise ValueError("for detector words, list 'words' and set 'scene_word_source: detector_words'")
        return (*(stream for stream in STREAMS if stream in streams), *sorted(set(streams) - set(STREAMS)))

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
        if self.encoder_options and not self.encoder:
            raise ValueError("'encoder_options' applies to an encoder of your own. Name it as 'encoder: module:Class'")
        if self.options and not self.architecture:
            raise ValueError("'options' applies to a model of your own. Name it as 'architecture: module:Class'")
        return self

    @property
    def parts(self) -> tuple[Part, ...]:
        return tuple(self.scene_word_source if stream == "words" else stream for stream in self.streams)

    @property
    def extra_streams(self) -> tuple[str, ...]:
        """Those beyond the paper's three."""
        return tuple(stream for stream in self.streams if stream not in STREAMS)

    @property
    def classes(self) -> dict[str, str]:
        """What building the model imports, as `module:Class` by setting."""
        named = {
            "model.architecture": ARCHITECTURES.get(str(self.architecture), self.architecture),
            "model.decoder": DECODERS.get(self.decoder, self.decoder),
            "model.encoder": self.streams and self.encoder,
        }
        return {setting: name for setting, name in named.items() if name}

    @property
    def max_snippets(self) -> int:
        return self.video_slots - 2  # [CLS] and [SEP]

    @property
    def text_slots(self) -> int:
        return self.max_words + 2  # [BOS] and [EOS]
