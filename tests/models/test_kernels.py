"""The CPU's own kernels against torch's."""

import os
import subprocess
import sys

import pytest
import torch
import torch.nn.functional as F
from tiny import random_example, random_examples, tiny_model
from torch.utils.flop_counter import FlopCounterMode

from vltint.config.model import ModelSettings
from vltint.config.training import LossSettings
from vltint.data.batch import collate
from vltint.losses import Objective, caption_losses
from vltint.models import Fuse, cpu, onednn
from vltint.models.cpu import Dropout, Linear, attend_within_tiny_sets
from vltint.models.layers import Attend

needs_onednn = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this torch has no oneDNN")
reads_proc = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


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
@pytest.mark.parametrize("reduce", [torch.sum, torch.norm])  # a sum's gradient is one number, expanded
def test_onednn_gives_torchs_gradients_through_folded_weights(as_on_amd, monkeypatch, reduce):
    torch.manual_seed(0)
    fuse, rows = Fuse(ModelSettings(width=512, heads=2, feed_forward=8)), torch.randn(130, 512)
    weights = fuse.mix.weight, fuse.block.attention.output.linear.weight
    found = torch.autograd.grad(reduce(cpu.linear(rows, *fuse.folded())), weights)
    monkeypatch.setattr(onednn, "_is_faster_here", lambda: False)
    expected = torch.autograd.grad(reduce(fuse.block.attention.output.linear(fuse.mix(rows))), weights)
    for ours, torchs in zip(found, expected, strict=True):
        assert (ours - torchs).abs().max() < 1e-4 * torchs.abs().max()


@needs_onednn
@pytest.mark.parametrize("shape", [(512,), (1, 512), (5, 3, 512)])
def test_decoding_takes_onednn_for_any_number_of_rows(as_on_amd, shape):
    layer, rows = Linear(512, 640), torch.randn(shape)
    with torch.no_grad():
        assert onednn.suits(rows, layer.weight)
        torch.testing.assert_close(layer(rows), F.linear(rows, layer.weight, layer.bias), atol=1e-4, rtol=0)


@needs_onednn
def test_operations_are_still_counted(as_on_amd):
    with FlopCounterMode(display=False) as counter:
        Linear(512, 512)(torch.randn(200, 512))
    assert counter.get_total_flops() == 2 * 200 * 512 * 512


def growth_over_500_shapes(start, operation):
    """In bytes, and in a new process, since oneDNN reads its limits once."""
    program = f"""
import torch
torch.set_num_threads(1)
{start}
rows, weight = torch.randn(700, 512), torch.randn(512, 512)
for count in range(700, 150, -1):
    {operation}
    if count in (651, 151):
        print(open("/proc/self/statm").read().split()[1])
"""
    inherited = {name: value for name, value in os.environ.items() if not name.endswith("CACHE_CAPACITY")}
    pages = subprocess.check_output([sys.executable, "-c", program], env=inherited)
    early, late = map(int, pages.split())
    return (late - early) * 4096


@needs_onednn
@reads_proc
def test_memory_stays_flat_over_500_shapes_of_products():
    assert (
        growth_over_500_shapes("from vltint.models import onednn", "onednn.linear(rows[:count], weight, None)") < 30e6
    )


@needs_onednn
@reads_proc
def test_memory_stays_flat_over_500_shapes_of_activations():
    step = "gelu(rows[:count, :8].clone().requires_grad_()).backward(rows[:count, :8].clone())"
    assert growth_over_500_shapes("from vltint.models.cpu import gelu", step) < 5e6


def test_gelu_gives_torchs_values_and_gradients_and_leaves_onednn_on():
    rows, weights = torch.randn(50, 8, requires_grad=True), torch.randn(50, 8)

    def derivatives(output):
        (first,) = torch.autograd.grad(output, rows, weights, create_graph=True)
        return output, first, *torch.autograd.grad(first, rows, weights)

    torch.testing.assert_close(derivatives(cpu.gelu(rows)), derivatives(F.gelu(rows)))
    assert torch.backends.mkldnn.enabled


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


@pytest.mark.parametrize("members", [1, 2])
def test_tiny_sets_take_the_short_cut_on_any_device_and_draw_their_dropout_there(members, monkeypatch):
    monkeypatch.setattr(F, "scaled_dot_product_attention", None)
    fuse, state = Fuse(ModelSettings(width=12, heads=3, dropout=0.5)).to("meta"), torch.get_rng_state()
    assert fuse(torch.empty(5, members, 12, device="meta")).shape == (5, 12)
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize("members", [1, 2])
def test_tiny_sets_drop_each_weight_apart_and_keep_its_mean(members):
    torch.manual_seed(0)
    projected = torch.randn(1, members, 3, members)
    projected[0, :, 2] = torch.eye(members)  # so that the outputs are the weights
    projected = projected.flatten(2)
    weights = attend_within_tiny_sets(projected, heads=1).flatten()
    dropped = attend_within_tiny_sets(projected.expand(40_000, -1, -1), 1, 0.25).flatten(1)
    kept = (dropped > 0).float()
    torch.testing.assert_close(dropped, kept * weights / 0.75)
    together = torch.full((members**2,) * 2, 0.75**2).fill_diagonal_(0.75)
    torch.testing.assert_close(kept.T @ kept / len(kept), together, atol=0.01, rtol=0)


@pytest.mark.parametrize("mask", [None, torch.ones(5, 7).tril(2) > 0, torch.arange(35.0).view(5, 7).log()])
def test_attention_with_dropout_is_torchs_attention_with_weights_dropped(mask):
    torch.manual_seed(0)
    queries, keys, values = torch.randn(300, 2, 5, 7), torch.randn(300, 2, 7, 7), torch.eye(7).expand(300, 2, 7, 7)
    weights = F.scaled_dot_product_attention(queries, keys, values, mask)
    dropped = cpu.attend_with_dropout(queries, keys, values, mask, 0.25)
    torch.testing.assert_close(dropped, (dropped > 0) * weights / 0.75)
    assert (dropped > 0).sum() / (weights > 0).sum() == pytest.approx(0.75, abs=0.02)


def test_an_empty_set_fuses_to_zeros_under_dropout():
    fuse = Fuse(ModelSettings(width=8, heads=2, dropout=0.2))
    fused = fuse(torch.randn(2, 3, 8), torch.tensor([[False] * 3, [True, True, False]]))
    fused.sum().backward()
    assert not fused[0].any() and all(parameter.grad.isfinite().all() for parameter in fuse.parameters())


def gradients_and_saved_bytes(model, loss_of):
    saved = {}

    def count(tensor):
        saved[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    torch.manual_seed(1)
    with torch.autograd.graph.saved_tensors_hooks(count, lambda tensor: tensor):
        loss = loss_of(collate([*random_examples(), random_example(9, 7)]))
    return torch.autograd.grad(loss, list(model.parameters())), sum(saved.values())


@pytest.mark.parametrize(
    ("limit", "value", "dropout"), [("_NUMBERS_AT_ONCE", 16 * 6, 0), ("_WORTH_RECOMPUTING", 0, 0.2)]
)
def test_large_sets_get_the_same_gradients_in_portions_and_recomputed(monkeypatch, limit, value, dropout):
    objective = Objective(tiny_model(dropout=dropout, attention="soft"), LossSettings(), 8).train()
    expected, whole = gradients_and_saved_bytes(objective, lambda batch: objective(batch)["loss"])
    monkeypatch.setattr(cpu, limit, value)
    found, saved = gradients_and_saved_bytes(objective, lambda batch: objective(batch)["loss"])
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)
    assert saved < 0.85 * whole or not dropout


@pytest.mark.parametrize("contrastive_weight", [0, 1])
def test_long_events_attend_one_by_one_with_the_same_gradients(monkeypatch, contrastive_weight):
    objective = Objective(tiny_model(dropout=0), LossSettings(contrastive_weight=contrastive_weight), 8)
    expected, on_grid = gradients_and_saved_bytes(objective, lambda batch: objective(batch)["loss"])
    monkeypatch.setattr(cpu, "_LONG_LINE", 0)
    found, saved = gradients_and_saved_bytes(objective, lambda batch: objective(batch)["loss"])
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)
    assert saved < on_grid


@pytest.mark.parametrize("attention", ["hybrid", "soft", "hard"])
@pytest.mark.parametrize("layers", [1, 2, 3])
def test_the_caption_loss_alone_skips_rows_and_changes_no_gradient(attention, layers):
    model, settings = tiny_model(attention=attention, layers=layers), LossSettings(contrastive_weight=0)
    expected, whole = gradients_and_saved_bytes(
        model, lambda batch: caption_losses(model(batch).logits, batch.text_tokens[:, 1:], settings).mean()
    )
    found, saved = gradients_and_saved_bytes(model, lambda batch: Objective(model, settings, 8)(batch)["loss"])
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)
    assert saved < whole
