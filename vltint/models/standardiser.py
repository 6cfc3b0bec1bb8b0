"""Gives each dimension of a stream's vectors mean 0 and variance 1, as measured on the training videos.

A network's vectors share a large mean, which LayerNorm leaves in. At a high learning rate that mean drowns what tells
videos apart, and a model without the contrastive term then learns to ignore the video.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import torch
from torch import Tensor, nn

from vltint.data.batch import Batch, Stream
from vltint.models.streams import module_name

_VARIANCE_FLOOR = 0.01  # as a share of the mean variance, so that a dimension which never moved is not blown up


class _Moments(nn.Module):
    mean: Tensor
    scale: Tensor
    rows: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))
        self.register_buffer("rows", torch.zeros(1, dtype=torch.long))  # that were measured

    def forward(self, stream: Stream) -> Stream:
        values = (stream.values - self.mean) * self.scale
        # Row 0 of a stream of vectors is the empty snippet, which stays empty.
        return Stream(values if stream.sets is not None else torch.cat([stream.values[:1], values[1:]]), stream.sets)


class Standardiser(nn.Module):
    """`widths` has the streams of numbers. Until `measure` is called, it changes nothing."""

    def __init__(self, widths: Mapping[str, int]) -> None:
        super().__init__()
        self.names = list(widths)
        self.streams = nn.ModuleDict({module_name(name): _Moments(width) for name, width in widths.items()})

    def forward(self, batch: Batch) -> Batch:
        done = {name: self._moments(name)(batch.streams[name]) for name in self.names}
        return replace(batch, streams={**batch.streams, **done})

    def measure(self, batches: Iterable[Batch]) -> None:
        """A stream that was measured before, as in a saved model, keeps the moments that its weights expect."""
        waiting = {name: each for name in self.names if not (each := self._moments(name)).rows}
        totals = {name: torch.zeros(3, len(each.mean), dtype=torch.float64) for name, each in waiting.items()}
        for batch in batches if waiting else ():
            for name, total in totals.items():
                values, sets = batch.streams[name]
                rows = (values if sets is not None else values[1:]).double()
                total += torch.stack([torch.ones_like(rows).sum(0), rows.sum(0), rows.square().sum(0)])
        for name, (count, sums, squares) in totals.items():
            variance = (squares / count - (sums / count).square()).clamp(min=0)
            if variance.mean() > 0:  # and not NaN, as it is where no video has a member
                waiting[name].mean.copy_(sums / count)
                waiting[name].scale.copy_((variance + _VARIANCE_FLOOR * variance.mean()).rsqrt())
                waiting[name].rows.fill_(int(count[0]))

    def _moments(self, name: str) -> _Moments:
        moments = self.streams[module_name(name)]
        assert isinstance(moments, _Moments)
        return moments
