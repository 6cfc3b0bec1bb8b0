"""What an encoder of your own is built from. docs/extending.md walks through one."""

from vltint.data.batch import Stream
from vltint.models.own_encoder import Encoder

__all__ = ["Encoder", "Stream"]
