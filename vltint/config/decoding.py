"""Settings of decoding."""

from typing import Self

from pydantic import Field, model_validator

from vltint.config.base import Settings


class DecodingSettings(Settings):
    """The `decoding` section of params.yaml. The defaults are greedy search, and the last three make it sample."""

    beam: int = Field(default=1, ge=1, le=64)
    block_ngrams: int = Field(default=0, ge=0, le=20)
    length_penalty: float = Field(default=1.0, ge=0, le=10)  # beams compete on log-probability / length ** this
    cpu_bf16: bool = False  # where the CPU has it
    temperature: float | None = Field(default=None, gt=0)
    top_k: int | None = Field(default=None, ge=1)
    top_p: float | None = Field(default=None, gt=0, le=1)

    @model_validator(mode="after")
    def _check_search(self) -> Self:
        if self.samples and self.beam > 1:
            raise ValueError("a beam does not sample. Set 'beam' to 1, or take out 'temperature', 'top_k' and 'top_p'")
        return self

    @property
    def samples(self) -> bool:
        return bool(self.temperature or self.top_k or self.top_p)
