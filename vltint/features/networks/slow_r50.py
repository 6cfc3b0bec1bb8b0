"""SlowOnly-R50 (Feichtenhofer et al. 2019), the paper's backbone.

PyTorchVideo publishes its Kinetics-400 weights but is no longer kept up, so the layers are here, under the names that
those weights have.
"""

from collections import OrderedDict

import torch
from torch import Tensor, nn

from vltint.features.networks.base import Network, Source, View, views, with_weights
from vltint.features.networks.framing import Framing

_ADDRESS = "https://dl.fbaipublicfiles.com/pytorchvideo/model_zoo/kinetics/SLOW_8x8_R50.pyth"
# Per stage: blocks, their inner width, the frames that each spans, and the first one's stride.
_STAGES = ((3, 64, 1, 1), (4, 128, 1, 2), (6, 256, 3, 2), (3, 512, 3, 2))


def _named(**layers: nn.Module) -> nn.Sequential:
    return nn.Sequential(OrderedDict(layers))


def _convolution(inputs: int, outputs: int, frames: int = 1, side: int = 1, stride: int = 1) -> nn.Conv3d:
    padding = (frames // 2, side // 2, side // 2)
    return nn.Conv3d(inputs, outputs, (frames, side, side), (1, stride, stride), padding, bias=False)


class _Bottleneck(nn.Module):
    def __init__(self, inputs: int, inner: int, frames: int, stride: int) -> None:
        super().__init__()
        outputs, widens = 4 * inner, inputs != 4 * inner
        self.branch1_conv = _convolution(inputs, outputs, stride=stride) if widens else nn.Identity()
        self.branch1_norm = nn.BatchNorm3d(outputs) if widens else nn.Identity()
        self.branch2 = _named(
            conv_a=_convolution(inputs, inner, frames=frames),
            norm_a=nn.BatchNorm3d(inner),
            act_a=nn.ReLU(),
            conv_b=_convolution(inner, inner, side=3, stride=stride),
            norm_b=nn.BatchNorm3d(inner),
            act_b=nn.ReLU(),
            conv_c=_convolution(inner, outputs),
            norm_c=nn.BatchNorm3d(outputs),
        )

    def forward(self, maps: Tensor) -> Tensor:
        return (self.branch1_norm(self.branch1_conv(maps)) + self.branch2(maps)).relu()


class SlowR50(nn.Module):
    """(B, 3, frames, height, width) -> (B, 2048, frames, height / 32, width / 32)"""

    def __init__(self) -> None:
        super().__init__()
        stem = _named(
            conv=_convolution(3, 64, side=7, stride=2),
            norm=nn.BatchNorm3d(64),
            activation=nn.ReLU(),
            pool=nn.MaxPool3d((1, 3, 3), (1, 2, 2), (0, 1, 1)),
        )
        self.blocks, width = nn.Sequential(stem), 64
        for count, inner, frames, stride in _STAGES:
            later = [_Bottleneck(4 * inner, inner, frames, 1) for _ in range(count - 1)]
            self.blocks.append(_named(res_blocks=nn.Sequential(_Bottleneck(width, inner, frames, stride), *later)))
            width = 4 * inner
        self.blocks.append(_named(proj=nn.Linear(width, 400)))  # never run, but in the file

    def forward(self, clips: Tensor) -> Tensor:
        return self.blocks[:-1](clips)


class SlowR50Network(Network):
    kind = "video model"
    frames = 8

    def __init__(self, source: Source, device: torch.device) -> None:
        super().__init__(source, device)
        if source.settings.name != "slow_r50":
            raise source.error("is unknown. Of PyTorchVideo's models, only 'slow_r50' is built in.")

    def build(self) -> nn.Module:
        if self.source.weights:
            return with_weights(SlowR50(), self.source.weights)
        module = SlowR50()
        stored = torch.hub.load_state_dict_from_url(_ADDRESS, map_location="cpu", progress=False, weights_only=True)
        module.load_state_dict(stored["model_state"], strict=True)
        return module

    def trained_framing(self) -> Framing:
        return Framing((256, 256), (0.45,) * 3, (0.225,) * 3)

    def forward(self, pixels: Tensor) -> list[View]:
        feature_maps = self.module(pixels).mean(2)
        return views(feature_maps.mean((2, 3)), feature_maps)
