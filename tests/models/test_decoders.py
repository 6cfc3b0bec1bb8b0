"""The contract that every decoder keeps, the manual's example included."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from manual import example_blocks
from tiny import VOCABULARY, random_example, random_examples, tiny_model

from vltint.config.names import DECODERS
from vltint.config.training import LossSettings
from vltint.data.batch import collate
from vltint.data.vocabulary import EOS, Vocabulary
from vltint.features.text_store import Lexicon
from vltint.losses import Objective
from vltint.models.decoders.base import Rows, select, split_turns
from vltint.models.saved import SavedModel, load_model, save_model
from vltint.search import generate

CONFIGURATIONS = {
    **{name: {"decoder": name} for name in DECODERS},
    "tint-soft": {"attention": "soft"},
    "tint-hard": {"attention": "hard"},
    "manual": {"decoder": "summary_decoder:SummaryDecoder"},
}


@pytest.fixture(params=CONFIGURATIONS)
def settings(request, tmp_path, monkeypatch):
    (tmp_path / "summary_decoder.py").write_text(example_blocks("parts.md", "python")[1])
    monkeypatch.syspath_prepend(tmp_path)
    return CONFIGURATIONS[request.param]


@pytest.fixture
def model(settings):
    return tiny_model(**settings)


def event_logits(model, example):
    return model(collate([example])).logits.split([len(words) + 1 for words in example.words])


def assert_same(first, second):
    torch.testing.assert_close(first, second, atol=2e-4, rtol=0)


def test_no_future_word_leaks(model):
    example = replace(random_example(0, 3), words=[[7, 8, 9], [10, 11, 12, 13], [14, 15]])
    before = event_logits(model, example)
    after = event_logits(model, replace(example, words=[[7, 8, 9], [10, 11, 20, 21, 22], [14, 15]]))
    assert_same(before[0], after[0])
    assert_same(before[1][:3], after[1][:3])
    assert not torch.allclose(before[1][3], after[1][3], atol=1e-3)


def test_no_future_event_leaks(model):
    example = random_example(1, 4)
    shorter = replace(example, spans=example.spans[:2], words=example.words[:2])
    assert_same(event_logits(model, example)[:2], event_logits(model, shorter))


def test_earlier_events_matter_only_with_a_memory(model):
    example = random_example(2, 2)
    changed = replace(example, words=[[29, 28, 27], example.words[1]])
    unmoved = torch.allclose(event_logits(model, example)[1], event_logits(model, changed)[1], atol=1e-5)
    assert unmoved == (model.settings.decoder in ("no-memory", "vanilla"))


def test_logits_do_not_depend_on_the_batch(model):
    examples = random_examples()
    batch = collate(examples)
    alone = [event_logits(model, examples[index]) for index in batch.order]
    expected = [alone[place][turn] for turn, count in enumerate(batch.turns) for place in range(count)]
    assert_same(model(batch).logits, torch.cat(expected))


@pytest.mark.parametrize("decoding", [{}, {"beam": 3, "block_ngrams": 2}], ids=["greedy", "beam"])
def test_captions_depend_on_neither_the_batch_nor_the_references(model, decoding):
    examples = random_examples()
    alone = [generate(model, collate([replace(example, words=None)]), **decoding)[0] for example in examples]
    assert generate(model, collate(examples), **decoding) == alone
    assert any(sentence for paragraph in alone for sentence in paragraph)


def test_cached_rows_equal_teacher_forced_rows(model):
    batch = collate(random_examples())
    video, text = model.video_rows(batch), model.text_rows(batch.text_tokens)
    _, expected = model.decoder(video, text, batch.turns)
    stepped, cache = [], None
    for video_turn, text_turn in zip(split_turns(video, batch.turns), split_turns(text, batch.turns), strict=True):
        memory = model.decoder.remember(select(cache, slice(len(video_turn.real)))) if stepped else None
        _, cache = model.decoder.read(video_turn, memory)
        outputs = []
        for slot in range(text.real.shape[1]):
            output, cache = model.decoder.extend(Rows(*(part[:, slot : slot + 1] for part in text_turn)), cache)
            outputs.append(output)
        stepped.append(torch.cat(outputs, dim=1))
    assert_same(torch.cat(stepped)[text.real], expected[text.real])


def test_cached_decoding_equals_decoding_from_scratch(model):
    example = random_example(3, 3)
    with torch.no_grad():
        model.head[-1].bias[EOS] += 1  # so that some sentences end before the limit
    (paragraph,) = generate(model, collate([example]))
    # Teacher forcing on the written words recomputes everything, and must choose the same ones.
    batch = collate([replace(example, words=paragraph)])
    batch = replace(batch, text_tokens=batch.text_tokens[:, : model.settings.text_slots])
    logits = model(batch).logits
    logits[:, [token for token in range(7) if token != EOS]] = -torch.inf
    targets = batch.text_tokens[:, 1:]
    assert logits.argmax(1).tolist() == targets[targets != 0].tolist()


@pytest.mark.parametrize("streams", [["environment", "agents", "words"], ["agents"], ["words"], ["environment"]])
def test_every_parameter_gets_a_gradient(settings, streams):
    objective = Objective(tiny_model(streams=streams, **settings), LossSettings(), 8)
    objective(collate(random_examples()))["loss"].backward()
    assert [name for name, p in objective.named_parameters() if p.grad is None or not p.grad.any()] == []


def test_a_tiny_batch_is_memorised(settings):
    model, examples = tiny_model(spread=None, width=32, layers=1, **settings).train(), random_examples()[:3]
    batch, objective = collate(examples), Objective(model, LossSettings(), 8)
    adam = torch.optim.Adam(objective.parameters(), 4e-3)
    for _ in range(250):
        adam.zero_grad()
        objective(batch)["loss"].backward()
        adam.step()
    assert generate(model.eval(), batch) == [example.words for example in examples]


def test_save_and_load_agree(model, tmp_path):
    vocabulary = Vocabulary(tuple(f"w{index}" for index in range(VOCABULARY - 7)), ("frying pan", "wok"))
    lexicon = Lexicon(vocabulary, np.array([8, 9]), np.eye(2, 8, dtype=np.float32))
    save_model(tmp_path, SavedModel(model, lexicon, {"name": "light"}, {"name": "light"}, {}))
    loaded, batch = load_model(tmp_path, torch.device("cpu"), trust_code=True), collate(random_examples())
    assert torch.equal(loaded.model(batch).logits, model(batch).logits)
    assert (loaded.lexicon.vocabulary, loaded.extractors["name"]) == (vocabulary, "light")


def test_trains_in_bfloat16(model):
    objective, batch = Objective(model, LossSettings(), 8), collate(random_examples())
    with torch.autocast("cpu", torch.bfloat16):
        loss = objective(batch)["loss"]
    loss.backward()
    assert loss.item() == pytest.approx(objective(batch)["loss"].item(), rel=0.1)


@pytest.mark.parametrize(("decoder", "reaches"), [("xl", False), ("xlrg", True), ("tint", True), ("rnn", True)])
def test_gradient_through_the_memory(decoder, reaches):
    model, batch = tiny_model(decoder=decoder), collate([random_example(0, 2)])
    text = model.text_rows(batch.text_tokens)
    _, outputs = model.decoder(model.video_rows(batch), text, batch.turns)
    (gradient,) = torch.autograd.grad(outputs[1, 0, 0], text.values)
    assert bool(gradient[0].any()) == reaches
