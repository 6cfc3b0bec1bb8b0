"""Options of the two built-in rows that wrap a Hugging Face language model."""

from pathlib import Path

from pydantic import Field

from vltint.config.base import Settings
from vltint.config.networks import local_folder


class HubModel(Settings):
    name: str  # OWNER/NAME on the Hugging Face hub, or a folder
    revision: str | None = None

    @property
    def folder(self) -> Path | None:
        return local_folder(self.name)

    @property
    def title(self) -> str:
        """For a table, which should show no path."""
        return self.folder.name if self.folder else self.name


class LanguageOptions(HubModel):
    """`model.options` of `pretrained-lm`."""

    name: str = "google/flan-t5-base"
    tokens: int = Field(default=144, ge=32, le=32_768)  # of text that it reads for an event
    lora: int = Field(default=0, ge=0, le=1024)  # the adapters' rank. With 0, every weight is trained
    dropout: bool = True  # whether the network's own is on


class ZeroShotOptions(HubModel):
    name: str = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"
    prompt: str = Field(default="Say in one short sentence what happens.", min_length=1)
    frames: int = Field(default=4, ge=1, le=256)  # of each event
    longest_side: int = Field(default=512, ge=32, le=8192)
    max_tokens: int = Field(default=30, ge=1, le=4096)  # of an answer
    cpu_bf16: bool = False
