from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tiny import random_example, tiny_model

from vltint.config.model import ModelSettings
from vltint.data.batch import collate
from vltint.data.events import Event, snippets_of
from vltint.models.cpu import Dropout, Linear
from vltint.models.ham import HybridAttention

SMALL = ModelSettings(width=4, heads=1, feed_forward=4, dropout=0)


def test_ham_keeps_the_members_that_stand_out():
    pool = torch.tensor([[5.0, 0, 0, 0], [-1, 0, 0, 0], [5.1, 0, 0, 0]])
    sets = torch.tensor([[0, 1, 2], [1, -1, -1], [-1, -1, -1]])
    fused, kept = HybridAttention(SMALL)(pool, sets, torch.ones(3, 4))
    assert kept.tolist() == [[True, False, True], [True, False, False], [False] * 3]
    assert not fused[2].any()


@pytest.mark.parametrize("size", range(1, 50))
def test_a_tie_keeps_someone(size):
    _, kept = HybridAttention(SMALL)(torch.ones(1, 4), torch.zeros(1, size, dtype=torch.long), torch.ones(1, 4))
    assert kept.any()


def test_a_video_with_no_agents_and_no_words_is_encoded():
    example = random_example(0, 2)
    nothing = {"agents": example.agents[:0], "agent_counts": 0 * example.agent_counts}
    batch = collate([replace(example, scene_words=np.full_like(example.scene_words, -1), **nothing)])
    assert tiny_model()(batch).logits.isfinite().all()


@pytest.mark.parametrize("stream", ["environment", "agents", "words"])
@pytest.mark.parametrize("on", [True, False])
def test_a_stream_matters_only_when_on(stream, on):
    model = tiny_model(streams=[name for name in ("environment", "agents", "words") if on or name != stream])
    example, field = random_example(0, 3), stream.replace("words", "scene_words")
    changed = replace(example, **{field: getattr(example, field)[::-1].copy()})
    assert torch.equal(model(collate([example])).logits, model(collate([changed])).logits) != on


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.1)(torch.ones(1001, 999))
    assert (dropped == 0).float().mean() == pytest.approx(0.1, abs=0.002)
    assert dropped.mean() == pytest.approx(1, abs=0.003)


def test_the_transposed_product_is_the_same_product():
    layer, rows = Linear(256, 7).eval(), torch.randn(2, 3, 256)
    torch.testing.assert_close(layer(rows), torch.nn.functional.linear(rows, layer.weight, layer.bias))


@given(st.floats(0, 1.2), st.floats(0, 1.2), st.floats(0.1, 1e4), st.integers(1, 3000), st.integers(2, 98))
def test_an_events_snippets_cover_it(a, b, duration, snippets, most):
    event = Event(min(a, b) * duration, max(a, b) * duration)
    chosen = snippets_of(event, duration, snippets, most)
    assert 1 <= len(chosen) <= most
    assert chosen[0] >= 0 and chosen[-1] < snippets and (np.diff(chosen) > 0).all()
    start, end = (min(time / duration * snippets, snippets) for time in (event.start, event.end))
    assert start - 2 <= chosen[0] <= start and end - 1 <= chosen[-1] <= end + 1
