"""A batch's streams as vectors, for any encoder."""

from collections.abc import Callable, Sequence

import torch.nn.functional as F
from torch import Tensor, nn

from vltint.config.base import STREAMS
from vltint.data.batch import ABSENT, Batch, Stream
from vltint.models.base import StreamSize


def module_name(stream: str) -> str:
    """A stream may be named like an attribute of every module, such as `type`."""
    return stream if stream in STREAMS else f"stream_{stream}"


class WordTables(nn.Module):
    """Each extra stream of words has a table. Scene words share the captions'."""

    def __init__(self, sizes: Sequence[StreamSize]) -> None:
        super().__init__()
        self.tables = nn.ModuleDict(
            {module_name(size.name): nn.Embedding(size.words, size.width) for size in sizes if size.kind == "words"}
        )

    def forward(self, batch: Batch, names: Sequence[str]) -> dict[str, Stream]:
        """Each word stands once in its pool. Scene words stay ids."""
        streams = {name: batch.streams[name] for name in names}
        for name, (ids, sets) in streams.items():
            if ids.ndim == 1 and sets is not None:
                distinct, uses = ids.unique(return_inverse=True)
                pool = distinct if name == "words" else self.tables[module_name(name)](distinct)
                streams[name] = Stream(pool, F.pad(uses, (1, 0), value=ABSENT)[sets + 1])
        return streams


EmbedWords = Callable[[Tensor], Tensor]  # from word ids (P,) to rows (P, D), as `VLTinT.embed_words` does
