"""The visual-linguistic (VL) encoder: one vector per snippet from its streams."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from vltint.config.model import ModelSettings
from vltint.data.batch import ABSENT, Batch
from vltint.models.base import StreamSize
from vltint.models.ham import Fuse, HybridAttention, ragged_mean
from vltint.models.layers import Project
from vltint.models.streams import EmbedWords, WordTables, module_name


class Encoding(NamedTuple):
    snippets: Tensor  # (S, D)
    kept: dict[str, Tensor]  # per stream, the members (S, M) that were fused


class VLEncoder(nn.Module):
    """Picks each snippet's main agents and scene words with HAM, and fuses them with its environment.

    `own` describes any further streams. A vector joins the fusion, and a set or words go through HAM as agents do.
    """

    def __init__(
        self, settings: ModelSettings, environment_width: int, agent_width: int, own: Sequence[StreamSize] = ()
    ) -> None:
        super().__init__()
        self.streams, self.width = settings.streams, settings.width
        if "environment" in self.streams:
            self.environment = Project(environment_width, settings)
        if "agents" in self.streams:
            self.agents = Project(agent_width, settings)
        self.own = WordTables(own)  # saved weights have this name
        self.project = nn.ModuleDict({module_name(size.name): Project(size.width, settings) for size in own})
        vectors = {"environment", *(size.name for size in own if size.kind == "vector")}
        # HAM needs a vector as its reference. Without one, sets are averaged.
        attended = [stream for stream in self.streams if stream not in vectors] if vectors & set(self.streams) else []
        self.attention = nn.ModuleDict({module_name(stream): HybridAttention(settings) for stream in attended})
        if self.streams:
            self.m2rf = Fuse(settings)

    def forward(self, batch: Batch, embed_words: EmbedWords) -> Encoding:
        """`embed_words` turns word ids (P,) into rows (P, D), as `VLTinT.embed_words` does."""
        if not self.streams:
            return Encoding(batch.slot_snippets.new_zeros(int(batch.slot_snippets.max()) + 1, self.width).float(), {})
        streams = self.own(batch, self.streams)
        projected = {
            name: (embed_words if name == "words" else self._projection(name))(values)
            for name, (values, _) in streams.items()
        }
        vectors = [projected[name] for name, (_, sets) in streams.items() if sets is None]
        kept = {}
        for name, (_, sets) in streams.items():
            if sets is None:
                continue
            if module_name(name) in self.attention:
                vector, kept[name] = self.attention[module_name(name)](projected[name], sets, vectors[0])
            else:
                vector, kept[name] = ragged_mean(projected[name], sets), sets != ABSENT
            vectors.append(vector)
        return Encoding(self.m2rf(torch.stack(vectors, dim=1)), kept)

    def _projection(self, stream: str) -> nn.Module:
        return self.project[module_name(stream)] if module_name(stream) in self.project else getattr(self, stream)
