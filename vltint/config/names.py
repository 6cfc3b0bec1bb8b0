"""The names that settings choose among. They stand apart from the schemas, so that adding one retrains nothing."""

import re
from typing import Literal, get_args

Protocol = Literal["mart", "vltint", "coco", "activitynet"]
PROTOCOL_NAMES: tuple[Protocol, ...] = get_args(Protocol)
Section = Literal["ours", "given", "control", "published"]  # of a table's rows
FieldRole = Literal["id", "text", "times", "start", "end", "records"]
Width = Literal["auto", "column", "page"]
Spread = Literal["auto", "beside", "below", "none"]  # where a table puts a deviation or an interval
CIDER = "C"
_SPELLINGS = {
    "B@4": ("b4", "bleu4"),
    "M": ("m", "meteor"),
    "C": ("c", "cider"),
    "R": ("r", "rougel"),
    "R@4": ("r4",),
    "Div@2": ("div2",),
    "support": ("support",),
}

DECODERS = {
    "tint": "vltint.models.decoders.tint:TinTDecoder",
    "rnn": "vltint.models.decoders.rnn:RNNDecoder",
    "no-memory": "vltint.models.decoders.no_memory:NoMemoryDecoder",
    "vanilla": "vltint.models.decoders.vanilla:VanillaDecoder",
    "xl": "vltint.models.decoders.xl:XLDecoder",
    "xlrg": "vltint.models.decoders.xl:XLRGDecoder",
}
SPEECH = "speech"  # the stream that is transcribed from the videos, where no files give it
PRETRAINED_LM, ZERO_SHOT = "pretrained-lm", "zero-shot"
ARCHITECTURES = {PRETRAINED_LM: "vltint.models.language.model:PretrainedLM"}
EXTRA_METRICS = {"support": "vltint.metrics.support:Support"}  # which are scored only when asked for
SYSTEMS = {"retrieval": "vltint.systems.retrieval:Retrieval", ZERO_SHOT: "vltint.systems.zero_shot:ZeroShot"}


def metric_named(typed: str) -> str:
    """The column's name for a built-in metric as people write it, such as CIDEr or Bleu_4. Any other name stays."""
    bare = re.sub(r"[\W_]", "", typed).lower()
    return next((name for name, spellings in _SPELLINGS.items() if bare in spellings), typed)
