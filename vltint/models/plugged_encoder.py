"""The interface of the user's encoder, and its place in the model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from torch import Tensor, nn

from vltint._base.errors import InputError
from vltint._base.plugins import load_subclass
from vltint.config.model import ModelSettings
from vltint.data.batch import Batch, Stream
from vltint.models.base import StreamSize
from vltint.models.encoder import Encoding
from vltint.models.streams import EmbedWords, WordTables


class Encoder(nn.Module, ABC):
    """Turns a snippet's streams into one vector. `widths` has the width of each stream that the variant reads."""

    def __init__(self, settings: ModelSettings, widths: Mapping[str, int]) -> None:
        super().__init__()

    @abstractmethod
    def forward(self, streams: Mapping[str, Stream]) -> Tensor:
        """Returns (S, D). The snippets of several videos come together, and row 0 is an empty one."""

    def relate(self, rows: Tensor, real: Tensor) -> Tensor:
        """For work along time: each event's snippets in order (N, L, D), and which are real (N, L) -> (N, L, D)."""
        return rows


def encoder_class(settings: ModelSettings) -> type[Encoder]:
    what = f"The encoder '{settings.encoder}'"
    return load_subclass(str(settings.encoder), Encoder, what, "vltint.encoders.Encoder", 2, settings.encoder_options)


class PluggedEncoder(nn.Module):
    """Gives the user's encoder the interface of VLEncoder."""

    def __init__(
        self, settings: ModelSettings, environment_width: int, agent_width: int, extra: Sequence[StreamSize]
    ) -> None:
        super().__init__()
        self.settings, self.own = settings, WordTables(extra)
        widths = {"environment": environment_width, "agents": agent_width, "words": settings.width}
        widths |= {size.name: size.width for size in extra}
        read = {name: widths[name] for name in settings.streams}
        self.part = encoder_class(settings)(settings, read, **settings.encoder_options)

    def forward(self, batch: Batch, embed_words: EmbedWords) -> Encoding:
        streams = self.own(batch, self.settings.streams)
        if words := streams.get("words"):
            streams["words"] = Stream(embed_words(words.values), words.sets)
        values, sets = next(iter(streams.values()))
        snippets, expected = self.part(streams), (len(values if sets is None else sets), self.settings.width)
        if (shape := tuple(getattr(snippets, "shape", ()))) != expected:
            raise InputError(
                f"The encoder '{self.settings.encoder}' gave the shape {shape}; expected {expected}, "
                "a row of settings.width for each snippet."
            )
        return Encoding(snippets, {})
