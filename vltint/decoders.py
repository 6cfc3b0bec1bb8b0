"""What a decoder of your own is built from. docs/parts.md walks through one."""

from vltint.config.model import ModelSettings
from vltint.models.decoders.base import Decoder, Rows, causal_mask
from vltint.models.layers import Block, initialise

__all__ = ["Block", "Decoder", "ModelSettings", "Rows", "causal_mask", "initialise"]
