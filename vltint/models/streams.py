"""A batch's streams in one form, for any encoder."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import torch.nn.functional as F
from torch import nn

from vltint.config.base import STREAMS
from vltint.config.streams import Kind
from vltint.data.batch import ABSENT, Batch, Stream


@dataclass(frozen=True)
class StreamSize:
    """A stream of your own, of the kind `vector`, `set` or `words`."""

    name: str
    kind: Kind
    width: int  # of a vector, a member or a word's vector
    words: int = 0  # that it knows


def module_name(stream: str) -> str:
    """A stream may be named like an attribute of every module, such as `type`."""
    return stream if stream in STREAMS else f"stream_{stream}"


def built_in_streams(batch: Batch, names: Collection[str]) -> dict[str, Stream]:
    """The pool of `words` holds ids, each once."""
    streams = {}
    if "environment" in names:
        assert batch.environment is not None
        streams["environment"] = Stream(batch.environment)
    if "agents" in names:
        assert batch.agents is not None
        streams["agents"] = Stream(batch.agents, batch.agent_sets)
    if "words" in names:
        assert batch.scene_words is not None
        # ABSENT sorts first, as the empty snippet always holds it.
        distinct, uses = batch.scene_words.unique(return_inverse=True)
        streams["words"] = Stream(distinct[1:], uses - 1)
    return streams


class OwnStreams(nn.Module):
    """Gives the user's streams as vectors. Each stream of words has a table of its own."""

    def __init__(self, sizes: Sequence[StreamSize]) -> None:
        super().__init__()
        self.names = [size.name for size in sizes]
        self.tables = nn.ModuleDict(
            {module_name(size.name): nn.Embedding(size.words, size.width) for size in sizes if size.kind == "words"}
        )

    def forward(self, batch: Batch) -> dict[str, Stream]:
        streams = {name: batch.streams[name] for name in self.names}
        for name, (ids, sets) in streams.items():
            if module_name(name) in self.tables:
                assert sets is not None
                distinct, uses = ids.unique(return_inverse=True)
                members = F.pad(uses, (1, 0), value=ABSENT)[sets + 1]
                streams[name] = Stream(self.tables[module_name(name)](distinct), members)
        return streams
