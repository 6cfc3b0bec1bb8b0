"""A frozen batch norm that is folded away leaves every output as it was."""

import pytest
import timm
import torch
import transformers
from torch import nn
from torchvision import models
from torchvision.ops import FrozenBatchNorm2d
from transformers.models.detr.modeling_detr import replace_batch_norm

from vltint.config import ExtractorSettings
from vltint.features import build_extractors
from vltint.features.networks.folding import fold_frozen_norms


def as_in_detr(backbone):
    with torch.no_grad():
        replace_batch_norm(backbone)
    return backbone


def frozen_norms(network):
    return [module for module in network.modules() if "Frozen" in type(module).__name__]


NETWORKS = {
    "torchvision": lambda: models.resnet18(norm_layer=FrozenBatchNorm2d),
    "timm": lambda: as_in_detr(timm.create_model("resnet26")),
    "transformers": lambda: as_in_detr(
        transformers.ResNetModel(transformers.ResNetConfig(hidden_sizes=[8, 16], depths=[1, 1], return_dict=False))
    ),
    "with a bias": lambda: nn.Sequential(nn.Conv2d(3, 6, 3, groups=3), FrozenBatchNorm2d(6, eps=0.5)),
}


@pytest.mark.parametrize("name", NETWORKS)
def test_every_norm_goes_and_the_outputs_stay(name):
    torch.manual_seed(0)
    network, pixels = NETWORKS[name]().eval(), torch.randn(2, 3, 48, 64)
    assert frozen_norms(network)
    for norm in frozen_norms(network):
        for statistic in norm.buffers():
            statistic.uniform_(0.5, 1.5)
    expected = network(pixels)
    fold_frozen_norms(network, is_detector=False)
    assert not frozen_norms(network)
    torch.testing.assert_close(network(pixels), expected, atol=1e-4, rtol=1e-4)


def test_a_norm_that_may_read_something_else_stays():
    block = nn.ModuleDict({"shortcut": nn.Conv2d(3, 3, 1), "bn1": FrozenBatchNorm2d(3), "conv1": nn.Conv2d(3, 3, 1)})
    fold_frozen_norms(block, is_detector=True)
    assert frozen_norms(block)


def test_a_detector_from_local_weights_keeps_no_batch_norm(tmp_path):
    torch.manual_seed(0)
    plain = models.get_model("fasterrcnn_resnet50_fpn", weights=None, weights_backbone=None).eval()
    torch.save(plain.state_dict(), tmp_path / "w.pth")
    folded = (
        build_extractors(ExtractorSettings(weights={"detector": str(tmp_path / "w.pth")})).network("detector").module
    )
    norms = [sum(isinstance(each, nn.BatchNorm2d) for each in network.modules()) for network in (plain, folded)]
    with torch.no_grad():
        found, expected = (each.cpu().backbone(torch.ones(1, 3, 64, 64))["0"] for each in (folded, plain))
    assert norms == [53, 0] and (found - expected).norm() < 1e-3 * expected.norm()
