"""What training makes again in the backward pass, to save memory, must change no gradient."""

import weakref

import pytest
import torch
import torch.nn.functional as F
from torch import nn

from vltint.models import cpu, onednn
from vltint.models.layers import take_in_turn


@pytest.fixture(autouse=True)
def at_any_size(monkeypatch):
    monkeypatch.setattr(cpu, "_WORTH_RECOMPUTING", 0)
    torch.manual_seed(0)


@pytest.mark.parametrize("bf16", [False, True])
@pytest.mark.parametrize("on_amd", [False, True])
@pytest.mark.parametrize("shape", [(8, 512), (2, 4, 512), (70, 2, 512)])  # few rows are multiplied transposed
def test_a_linear_layer_lets_go_of_a_norms_output_and_gets_the_same_gradients(monkeypatch, shape, on_amd, bf16):
    monkeypatch.setattr(onednn, "_is_faster_here", lambda: on_amd and torch.backends.mkldnn.is_available())
    norm, layer, rows = nn.LayerNorm(512), cpu.Linear(512, 640), torch.randn(shape, requires_grad=True)

    def gradients(normalise):
        with torch.autocast("cpu", enabled=bf16):
            normed = normalise(rows)
            loss, storage = layer(normed).float().square().sum(), weakref.ref(normed.untyped_storage())
        del normed
        return storage() is not None, torch.autograd.grad(loss, [rows, *norm.parameters(), *layer.parameters()])

    (was_kept, expected), (is_kept, found) = gradients(norm), gradients(lambda rows: cpu.cheaply(norm, rows))
    assert all(map(torch.equal, found, expected))
    assert not is_kept and (was_kept or bf16)  # autocast keeps its own copy


def test_an_output_that_was_changed_in_place_is_not_made_again():
    layer, rows = cpu.Linear(8, 4), torch.randn(5, 8, requires_grad=True)
    found, expected = (layer(gelu(rows).mul_(3)).square().sum() for gelu in (cpu.gelu, F.gelu))
    torch.testing.assert_close(*(torch.autograd.grad(loss, [rows, layer.weight]) for loss in (found, expected)))


def test_rows_taken_in_turn_get_the_gradient_of_indexing():
    rows, portions = torch.randn(6, 3, requires_grad=True), torch.tensor([[0, 0, 5], [5, 2, 0], [1, 1, 1]])
    passed_on, loss = rows * 2, 0
    for portion in portions:
        taken, passed_on = take_in_turn(passed_on, portion)
        loss += taken.square().sum()
    torch.testing.assert_close(
        *(torch.autograd.grad(each, rows) for each in (loss, (rows * 2)[portions].square().sum()))
    )
