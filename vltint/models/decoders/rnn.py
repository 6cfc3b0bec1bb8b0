"""MART's decoder (Lei et al. 2020): one gated memory cell per layer, updated after each event."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vltint.config.model import ModelSettings
from vltint.models.cpu import Dropout, Linear, gelu
from vltint.models.decoders.stack import Layer, LayerStack, View, appended
from vltint.models.layers import Attend, Residual, SelfAttention, layer_norm, masked_mean


class BareAttention(nn.Module):
    """Attention with no output projection."""

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.query = Linear(settings.feed_forward, settings.feed_forward)
        self.key_value = Linear(settings.feed_forward, 2 * settings.feed_forward)
        self.attend = Attend(settings)

    def forward(self, rows: Tensor, keys_values: Tensor, mask: Tensor) -> Tensor:
        return self.attend(self.query(rows), *keys_values.chunk(2, dim=-1), mask)


class RNNLayer(Layer):
    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        width = settings.feed_forward
        self.attention = SelfAttention(settings)
        self.expand = Linear(settings.width, width)
        self.start_shift = nn.Parameter(torch.zeros(1))
        self.start = nn.Sequential(Linear(width, width), layer_norm(width), Dropout(settings.dropout))
        self.read = BareAttention(settings)
        self.project = Linear(width, settings.width)
        self.output = Residual(settings.width, settings)
        self.summarise = BareAttention(settings)
        self.candidate = Linear(2 * width, width)
        self.gate = Linear(2 * width, width)

    def forward(self, rows: Tensor, view: View, state: dict[str, Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
        attended, past = self.attention(rows, view.mask, state.get("past"))
        inner = gelu(self.expand(attended))
        if "cell" not in state:
            state = {"cell": self.start(masked_mean(inner, view.real) + self.start_shift)[:, None]}
        if "readable" not in state:
            state = {**state, "readable": self.read.key_value(state["cell"])}
        readable = appended(state, "readable", self.read.key_value(inner))
        recalled = self.read(inner, readable, F.pad(view.mask, (1, 0), value=True))
        state = {**state, "past": past, "readable": readable, "inner": appended(state, "inner", inner)}
        return self.output(attended, self.project(recalled)), state

    def remember(self, state: dict[str, Tensor], real: Tensor) -> dict[str, Tensor]:
        cell = state["cell"]
        summary = self.summarise(cell, self.summarise.key_value(state["inner"]), real[:, None, None, :])
        both = torch.cat([cell, summary], dim=-1)
        keep = self.gate(both).sigmoid()
        return {"cell": (1 - keep) * self.candidate(both).tanh() + keep * cell}


class RNNDecoder(LayerStack):
    layer = RNNLayer
