from .decoders.tint import TinTDecoder
from .encoder import VLEncoder
from .ham import Fuse, HybridAttention
from .saved import SavedModel, load_model
from .streams import StreamSize
from .vltint import Outputs, Sizes, VLTinT

__all__ = [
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
