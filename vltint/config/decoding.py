"""Settings of decoding."""

from pydantic import Field

from vltint.config.base import Settings


class DecodingSettings(Settings):
    beam: int = Field(default=1, ge=1, le=64)
    block_ngrams: int = Field(default=0, ge=0, le=20)
