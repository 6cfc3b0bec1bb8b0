"""What a decoder of your own is built from. docs/extending.md walks through one."""

from vltint._config.components import ModelSettings
from vltint._models.blocks import Block
from vltint._models.decoders.base import Decoder, Rows, causal_mask

__all__ = ["Block", "Decoder", "ModelSettings", "Rows", "causal_mask"]
