"""How often a GPU's host would wait, in a training step and in the search."""

import pytest
import torch
from tiny import random_example, random_examples, tiny_model
from waits import counted_waits

from vltint import search
from vltint.config.names import DECODERS
from vltint.config.training import LossSettings, TrainingSettings
from vltint.data.batch import collate
from vltint.data.vocabulary import EOS
from vltint.losses import Objective
from vltint.models.decoders import search as loops
from vltint.models.decoders import tint_lockstep, tint_writer
from vltint.training.optimiser import Optimiser


@pytest.mark.parametrize(
    "wait",
    [
        lambda x: x.tolist(),
        lambda x: int(x[0]),
        lambda x: bool(x.all()),
        lambda x: x[x > 1],
        lambda x: x.nonzero(),
        lambda x: x.unique(),
        lambda x: x.bincount(),
        lambda x: x.repeat_interleave(x),
        lambda x: torch.tensor([1], device=x.device),
    ],
)
def test_the_counter_sees(wait):
    with counted_waits() as waits:
        wait(torch.arange(4))
    assert len(waits) == 1


@pytest.mark.parametrize(
    ("settings", "most"),
    [
        # One for each HAM, and for the distinct scene words, TinT's rows, the targets and the losses.
        ({}, 2 + 3 + 4),
        ({"attention": "soft"}, 2 + 3 + 4),
        ({"attention": "hard"}, 4),
        *(({"decoder": name, "streams": ["environment"]}, 2) for name in DECODERS if name != "tint"),
    ],
)
def test_waits_in_a_training_step(settings, most):
    objective = Objective(tiny_model(layers=3, dropout=0.1, **settings), LossSettings(), 8)
    optimiser, batch = Optimiser(objective, TrainingSettings(), 10), collate(random_examples())
    with counted_waits() as waits:
        optimiser.step(batch)
    assert 0 < len(waits) <= most, waits


@pytest.fixture
def as_on_a_gpu(monkeypatch):
    between = loops._words_between_looks(torch.device("cuda"))
    may_wait = tint_writer.may_wait(torch.device("cuda"))

    def switch():
        monkeypatch.setattr(loops, "_words_between_looks", lambda device: between)
        for module in (tint_lockstep, tint_writer):
            monkeypatch.setattr(module, "may_wait", lambda device: may_wait)

    return switch


@pytest.mark.parametrize("attention", ["hybrid", "soft", "hard"])
def test_sentences_written_at_once_share_their_waits_and_are_the_same_on_a_gpu(as_on_a_gpu, attention):
    model, batch = tiny_model(max_words=22, attention=attention), collate(random_examples())

    def end_some(module, inputs, logits):
        logits[:, EOS] = torch.where(logits[:, 7] * 100 % 8 < 1, 50, -50)

    model.head.register_forward_hook(end_some)
    expected = search.generate(model, batch)
    assert len({len(words) for paragraph in expected for words in paragraph}) > 3
    as_on_a_gpu()
    assert search.generate(model, batch) == expected
    counts = []
    for words in (6, 46):
        model = tiny_model(max_words=words, attention=attention)
        with torch.no_grad():
            model.head[-1].bias[EOS] = -100
        with counted_waits() as waits:
            search.generate(model, batch)
        counts.append(len(waits))
    assert counts[1] - counts[0] == 40 // 4


@pytest.mark.parametrize("decoder", DECODERS)
@pytest.mark.parametrize("beam", [1, 3])
def test_the_search_waits_once_in_four_words(as_on_a_gpu, decoder, beam):
    as_on_a_gpu()
    counts = []
    for words in (6, 46):
        model = tiny_model(decoder=decoder, max_words=words, attention="soft")
        with torch.no_grad():
            model.head[-1].bias[EOS] = -100
        batch = collate([random_example(0, 2)])
        with counted_waits() as waits:
            search.generate(model, batch, beam=beam, block_ngrams=6)
        counts.append(len(waits))
    assert counts[1] - counts[0] == 2 * 40 // 4


@pytest.mark.parametrize("decoder", DECODERS)
@pytest.mark.parametrize("beam", [1, 3])
def test_a_gpu_writes_the_same_and_stops_soon_after_the_last_word(as_on_a_gpu, decoder, beam):
    model, batch = tiny_model(decoder=decoder, max_words=40), collate(random_examples())
    steps = []
    with torch.no_grad():
        model.head[-1].bias[EOS] += 3
    with model.head.register_forward_hook(lambda module, inputs, logits: steps.append(len(logits))):
        expected = search.generate(model, batch, beam=beam, block_ngrams=1)
        on_a_cpu = len(steps)
        as_on_a_gpu()
        assert search.generate(model, batch, beam=beam, block_ngrams=1) == expected
    assert len(steps) - on_a_cpu <= on_a_cpu + 3 * len(batch.turns) < 41 * len(batch.turns)
