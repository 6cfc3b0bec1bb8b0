"""The visual-linguistic (VL) encoder: one vector per snippet from up to three streams."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from vltint.config.model import ModelSettings
from vltint.data.batch import ABSENT, Batch
from vltint.models.ham import Fuse, HybridAttention, ragged_mean
from vltint.models.layers import Project


class Encoding(NamedTuple):
    snippets: Tensor  # (S, D)
    kept: dict[str, Tensor]  # per stream, the members (S, M) that were fused


class VLEncoder(nn.Module):
    """Picks each snippet's main agents and scene words with HAM, and fuses them with its environment."""

    def __init__(self, settings: ModelSettings, environment_width: int, agent_width: int) -> None:
        super().__init__()
        self.streams, self.width = settings.streams, settings.width
        if "environment" in self.streams:
            self.environment = Project(environment_width, settings)
        if "agents" in self.streams:
            self.agents = Project(agent_width, settings)
        # HAM needs the environment as its reference. Without it, sets are averaged.
        attended = self.streams[1:] if "environment" in self.streams else ()
        self.attention = nn.ModuleDict({stream: HybridAttention(settings) for stream in attended})
        if self.streams:
            self.m2rf = Fuse(settings)

    def forward(self, batch: Batch, embed_words: Callable[[Tensor], Tensor]) -> Encoding:
        """`embed_words` turns word ids (P,) into rows (P, D), as `VLTinT.embed_words` does."""
        if not self.streams:
            return Encoding(batch.slot_snippets.new_zeros(int(batch.slot_snippets.max()) + 1, self.width).float(), {})
        vectors = [self.environment(batch.environment)] if "environment" in self.streams else []
        kept = {}
        for stream, (pool, sets) in self._sets(batch, embed_words).items():
            if stream in self.attention:
                vector, kept[stream] = self.attention[stream](pool, sets, vectors[0])
            else:
                vector, kept[stream] = ragged_mean(pool, sets), sets != ABSENT
            vectors.append(vector)
        return Encoding(self.m2rf(torch.stack(vectors, dim=1)), kept)

    def _sets(self, batch: Batch, embed_words: Callable[[Tensor], Tensor]) -> dict[str, tuple[Tensor, Tensor]]:
        sets = {}
        if "agents" in self.streams:
            assert batch.agent_sets is not None
            sets["agents"] = (self.agents(batch.agents), batch.agent_sets)
        if "words" in self.streams:
            assert batch.scene_words is not None
            # Each distinct word is projected once. ABSENT sorts first, as the empty snippet always holds it.
            distinct, uses = batch.scene_words.unique(return_inverse=True)
            sets["words"] = (embed_words(distinct[1:]), uses - 1)
        return sets
