"""The Vanilla Transformer (Zhou et al. 2018): an encoder and a decoder, with each event by itself."""

import torch
from torch import Tensor, nn

from vltint.config.model import ModelSettings
from vltint.models.cpu import Linear
from vltint.models.decoders.base import Decoder, Rows, State, causal_mask
from vltint.models.layers import Attend, Block, FeedForward, Residual, SelfAttention


class CrossLayer(nn.Module):
    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.attention = SelfAttention(settings)
        self.query = Linear(settings.width, settings.width)
        self.attend = Attend(settings)
        self.output = Residual(settings.width, settings)
        self.feed_forward = FeedForward(settings)

    def forward(
        self, rows: Tensor, mask: Tensor, past: Tensor | None, video: Tensor, video_mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        rows, new_past = self.attention(rows, mask, past)
        rows = self.output(rows, self.attend(self.query(rows), *video.chunk(2, dim=-1), video_mask))
        return self.feed_forward(rows), new_past


class VanillaDecoder(Decoder):
    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        depths = range(settings.layers)
        self.video_layers = nn.ModuleList(Block(settings) for _ in depths)
        self.video_key_values = nn.ModuleList(Linear(settings.width, 2 * settings.width) for _ in depths)
        self.text_layers = nn.ModuleList(CrossLayer(settings) for _ in depths)

    def read(self, video: Rows, memory: State) -> tuple[Tensor, State]:
        rows, mask = video.values, video.real[:, None, None, :]
        for layer in self.video_layers:
            rows, _ = layer(rows, mask)
        return rows, {
            "video": [project(rows) for project in self.video_key_values],
            "video_mask": mask,
            "real": video.real[:, :0],
            "past": [None for _ in self.text_layers],
        }

    def extend(self, text: Rows, cache: State) -> tuple[Tensor, State]:
        real = torch.cat([cache["real"], text.real], dim=1)
        rows, mask, pasts = text.values, causal_mask(real, text.real.shape[1]), []
        for layer, past, video in zip(self.text_layers, cache["past"], cache["video"], strict=True):
            rows, past = layer(rows, mask, past, video, cache["video_mask"])
            pasts.append(past)
        return rows, {**cache, "real": real, "past": pasts}
