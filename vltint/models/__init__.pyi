from .base import CaptionModel, Outputs, Sizes, StreamSize
from .decoders.tint import TinTDecoder
from .encoder import VLEncoder
from .ham import Fuse, HybridAttention
from .saved import SavedModel, load_model
from .vltint import VLTinT

__all__ = [
    "CaptionModel",
    "Fuse",
    "HybridAttention",
    "Outputs",
    "SavedModel",
    "Sizes",
    "StreamSize",
    "TinTDecoder",
    "VLEncoder",
    "VLTinT",
    "load_model",
]
