"""Transformer-XL (Dai et al. 2019): each layer also attends to the previous event, by relative position."""

import torch
from torch import Tensor, nn

from vltint.config.model import ModelSettings
from vltint.models.cpu import Linear
from vltint.models.decoders.stack import Layer, LayerStack, View, appended
from vltint.models.layers import Attend, FeedForward, Residual, sinusoids


class XLLayer(Layer):
    recurrent_gradient = False

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        width = settings.width
        self.query = Linear(width, width)
        self.key_value = Linear(width, 2 * width)
        self.distance = Linear(width, width, bias=False)
        self.content_bias = nn.Parameter(torch.zeros(width))
        self.distance_bias = nn.Parameter(torch.zeros(width))
        self.attend = Attend(settings)
        self.output = Residual(width, settings)
        self.feed_forward = FeedForward(settings)

    def forward(self, rows: Tensor, view: View, state: dict[str, Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
        past = appended(state, "past", self.key_value(rows))
        earlier = state.get("earlier_real", view.real[:, :0])
        seen_earlier = earlier[:, None, None, :].expand(-1, -1, view.mask.shape[2], -1)
        mask = torch.cat([seen_earlier, view.mask], dim=-1)
        queries = self.query(rows)
        scores = self._distance_scores(queries, torch.cat([earlier, view.real], dim=1))
        attended = self.attend(queries + self.content_bias, *past.chunk(2, -1), scores.masked_fill(~mask, -torch.inf))
        state = {**state, "past": past, "inputs": appended(state, "inputs", rows)}
        return self.feed_forward(self.output(rows, attended)), state

    def _distance_scores(self, queries: Tensor, real: Tensor) -> Tensor:
        """(B, H, Q, K). Distances count real rows only, so padding changes nothing."""
        count, keys = queries.shape[1], real.shape[1]
        positions = real.cumsum(1)
        distances = positions[:, -count:, None] - positions[:, None, :]  # from 1 - Q to K
        table = sinusoids(torch.arange(-count, keys + 1, device=real.device), queries.shape[-1])
        by_head = self.attend.split_heads(self.distance(table.to(queries.dtype))[None])[0]
        scores = torch.einsum("bhqd,hpd->bhqp", self.attend.split_heads(queries + self.distance_bias), by_head)
        picked = scores.gather(-1, (distances + count)[:, None].expand(-1, self.attend.heads, -1, -1))
        return picked * by_head.shape[-1] ** -0.5

    def remember(self, state: dict[str, Tensor], real: Tensor) -> dict[str, Tensor]:
        inputs = state["inputs"] if self.recurrent_gradient else state["inputs"].detach()
        return {"past": self.key_value(inputs), "earlier_real": real}


class XLRGLayer(XLLayer):
    recurrent_gradient = True


class XLDecoder(LayerStack):
    layer: type[Layer] = XLLayer
    absolute_positions = False


class XLRGDecoder(XLDecoder):
    layer = XLRGLayer
