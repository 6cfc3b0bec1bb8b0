"""The CPU's own kernels against torch's."""

import subprocess
import sys

import pytest
import torch
import torch.nn.functional as F
from torch.utils.flop_counter import FlopCounterMode

from vltint.config.model import ModelSettings
from vltint.models import onednn
from vltint.models.cpu import Dropout, Linear, attend_within_tiny_sets
from vltint.models.layers import Attend

needs_onednn = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this torch has no oneDNN")


@pytest.fixture
def as_on_amd(monkeypatch):
    monkeypatch.setattr(onednn, "_is_faster_here", lambda: True)
    monkeypatch.setattr("os.environ", {})


@needs_onednn
@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("shape", [(130, 512), (70, 2, 512)])
def test_onednn_gives_torchs_values_and_gradients(as_on_amd, shape, bias):
    layer, rows = Linear(512, 640, bias=bias), torch.randn(shape, requires_grad=True)
    assert "_Linear" in layer(rows).grad_fn.next_functions[0][0].name()

    def derivatives(output):
        first = torch.autograd.grad(output.relu_().square().mean(), [rows, *layer.parameters()], create_graph=True)
        return output, first, torch.autograd.grad(first[0].square().sum(), layer.weight)

    ours, torchs = derivatives(layer(rows)), derivatives(F.linear(rows, layer.weight, layer.bias))
    for found, expected in zip(*([each[0], *each[1], *each[2]] for each in (ours, torchs)), strict=True):
        assert (found - expected).abs().max() < 1e-4 * expected.abs().max()


@needs_onednn
def test_operations_are_still_counted(as_on_amd):
    with FlopCounterMode(display=False) as counter:
        Linear(512, 512)(torch.randn(200, 512))
    assert counter.get_total_flops() == 2 * 200 * 512 * 512


@needs_onednn
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_stays_flat_over_500_shapes():
    program = """
import torch
from vltint.models import onednn
torch.set_num_threads(1)
rows, weight = torch.randn(700, 512), torch.randn(512, 512)
for count in range(700, 150, -1):
    onednn.linear(rows[:count], weight, None)
    if count in (651, 151):
        print(open("/proc/self/statm").read().split()[1])
"""
    early, late = map(int, subprocess.check_output([sys.executable, "-c", program]).split())
    assert (late - early) * 4096 < 30e6


def test_dropout_drops_its_share_and_scales_the_rest():
    rows = torch.ones(100_001, requires_grad=True)
    dropped = Dropout(0.2)(rows)
    dropped.sum().backward()
    assert set(dropped.tolist()) == {0, 1.25} and dropped.mean().item() == pytest.approx(1, abs=0.01)
    assert torch.equal(rows.grad, dropped)


@pytest.mark.parametrize("members", [1, 2])
@pytest.mark.parametrize("spread", [1, 100])
def test_tiny_sets_get_the_values_and_gradients_of_torchs_attention(members, spread):
    torch.manual_seed(0)
    projected = (spread * torch.randn(7, members, 3 * 12, dtype=torch.float64)).requires_grad_()
    ours = attend_within_tiny_sets(projected, heads=3)
    theirs = Attend(ModelSettings(width=12, heads=3, dropout=0))(*projected.chunk(3, dim=-1))
    torch.testing.assert_close(ours, theirs)
    gradient = torch.randn_like(ours)
    torch.testing.assert_close(*(torch.autograd.grad(each, projected, gradient) for each in (ours, theirs)))
