"""What an encoder of your own is built from. docs/extending.md walks through one."""

from vltint.data.batch import Stream
from vltint.models.plugged_encoder import Encoder

__all__ = ["Encoder", "Stream"]
