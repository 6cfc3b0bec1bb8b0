"""Decoders whose video rows and text rows pass through the same layers."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import torch
from torch import Tensor, nn

from vltint.config.model import ModelSettings
from vltint.models.decoders.base import Decoder, Rows, State, causal_mask


class View(NamedTuple):
    """What Q new rows can see of the K rows of their event so far, themselves included."""

    real: Tensor  # (B, K)
    mask: Tensor  # broadcasts to (B, 1, Q, K)
    needed: Tensor  # (B, Q)


class Layer(nn.Module, ABC):
    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()

    @abstractmethod
    def forward(self, rows: Tensor, view: View, state: dict[str, Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
        """An event's first state is what `remember` gave, or empty."""

    def remember(self, state: dict[str, Tensor], real: Tensor) -> dict[str, Tensor]:
        return {}


class LayerStack(Decoder):
    layer: type[Layer]

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        self.layers = nn.ModuleList(self.layer(settings) for _ in range(settings.layers))

    def read(self, video: Rows, memory: State) -> tuple[Tensor, State]:
        view = View(video.real, video.real[:, None, None, :], video.needed)
        return self._advance(video.values, view, memory or [{} for _ in self.layers])

    def extend(self, text: Rows, cache: State) -> tuple[Tensor, State]:
        real = torch.cat([cache["real"], text.real], dim=1)
        view = View(real, causal_mask(real, text.real.shape[1]), text.needed)
        return self._advance(text.values, view, cache["layers"])

    def remember(self, cache: State) -> State:
        layers: list[Layer] = list(self.layers)  # type: ignore[arg-type]
        return [layer.remember(state, cache["real"]) for layer, state in zip(layers, cache["layers"], strict=True)]

    def _advance(self, rows: Tensor, view: View, states: State) -> tuple[Tensor, State]:
        new_states = []
        for layer, state in zip(self.layers, states, strict=True):
            rows, state = layer(rows, view, state)
            new_states.append(state)
        return rows, {"real": view.real, "layers": new_states}


def appended(state: dict[str, Tensor], name: str, rows: Tensor) -> Tensor:
    return torch.cat([state[name], rows], dim=1) if name in state else rows
