"""The names that settings choose among. They stand apart from the schemas, so that adding one retrains nothing."""

from typing import Literal, get_args

Protocol = Literal["mart", "vltint", "coco", "activitynet"]
PROTOCOL_NAMES: tuple[Protocol, ...] = get_args(Protocol)
Section = Literal["ours", "given", "control", "published"]  # of a table's rows
CIDER = "C"

DECODERS = {
    "tint": "vltint.models.decoders.tint:TinTDecoder",
    "rnn": "vltint.models.decoders.rnn:RNNDecoder",
    "no-memory": "vltint.models.decoders.no_memory:NoMemoryDecoder",
    "vanilla": "vltint.models.decoders.vanilla:VanillaDecoder",
    "xl": "vltint.models.decoders.xl:XLDecoder",
    "xlrg": "vltint.models.decoders.xl:XLRGDecoder",
}
