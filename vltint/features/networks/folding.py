"""Folding a detector's frozen batch norms into its convolutions. Apart, each makes two more passes over its map."""

from itertools import pairwise

import torch
from torch import nn


@torch.no_grad()
def fold_frozen_norms(network: nn.Module, is_detector: bool) -> None:
    """In eval mode. torchvision gives a detector plain batch norms unless it fetches the weights itself."""
    for parent in list(network.modules()):
        for (first, convolution), (second, norm) in pairwise(list(parent.named_children())):
            # Each detector of transformers has a class of its own for these.
            is_frozen = type(norm).__name__.endswith("FrozenBatchNorm2d") or (
                is_detector and type(norm) is nn.BatchNorm2d
            )
            is_pair = type(convolution) is nn.Conv2d and is_frozen
            if is_pair and (type(parent) is nn.Sequential or _are_named_as_in_a_resnet(first, second)):
                assert isinstance(convolution, nn.Conv2d)
                _fold(convolution, norm)
                parent.add_module(second, nn.Identity())


def _are_named_as_in_a_resnet(convolution: str, norm: str) -> bool:
    """Only then do we know that the norm reads the convolution, and nothing else does."""
    return norm in (convolution.replace("conv", "bn"), convolution.replace("convolution", "normalization"))


def _fold(convolution: nn.Conv2d, norm: nn.Module) -> None:
    """The norm's line is read from its values at 0 and 1, since some classes do not tell their epsilon."""
    ends = torch.arange(2.0, dtype=torch.float64).view(2, 1, 1, 1).expand(2, convolution.out_channels, 1, 1)
    shift, at_one = norm.double()(ends).flatten(1)
    scale = at_one - shift
    bias = shift if convolution.bias is None else shift + scale * convolution.bias
    weight = convolution.weight * scale.view(-1, 1, 1, 1)
    convolution.weight = nn.Parameter(weight.to(torch.float32, memory_format=torch.channels_last))  # as pictures lie
    convolution.bias = nn.Parameter(bias.float())
