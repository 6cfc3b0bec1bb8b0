"""The inner transformer alone: each event stands by itself."""

from torch import Tensor

from vltint.config.model import ModelSettings
from vltint.models.decoders.stack import Layer, LayerStack, View
from vltint.models.layers import Block


class InnerLayer(Layer):
    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        self.inner = Block(settings)

    def forward(self, rows: Tensor, view: View, state: dict[str, Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
        rows, past = self.inner(rows, view.mask, state.get("past"))
        return rows, {"past": past}


class NoMemoryDecoder(LayerStack):
    layer = InnerLayer
