import itertools
from dataclasses import replace

import pytest
import torch
from tiny import random_example, random_examples, tiny_model

from vltint.data.batch import collate
from vltint.data.vocabulary import EOS, PAD
from vltint.models import TinTDecoder
from vltint.search import generate


def repeats(paragraph, size):
    ngrams = [tuple(words[i : i + size]) for words in paragraph for i in range(len(words) - size + 1)]
    return len(ngrams) - len(set(ngrams))


@pytest.mark.parametrize("beam", [1, 3])
@pytest.mark.parametrize("size", [1, 2, 3])
def test_blocking_removes_repeats_across_the_paragraph(beam, size):
    model, batch = tiny_model(), collate(random_examples())
    assert any(repeats(p, size) for p in generate(model, batch, beam=beam))
    assert not any(repeats(p, size) for p in generate(model, batch, beam=beam, block_ngrams=size))


def test_no_special_token_is_written_and_length_is_capped():
    model = tiny_model()
    with torch.no_grad():
        model.head[-1].bias[:7] = 100
        model.head[-1].bias[EOS] = -100
    paragraphs = generate(model, collate(random_examples()))
    assert {len(words) for paragraph in paragraphs for words in paragraph} == {model.settings.max_words + 1}


@pytest.mark.parametrize("seed", range(5))
def test_a_wide_beam_finds_the_best_sentence(seed):
    model, example = tiny_model(max_words=2), random_example(seed, 1)
    with torch.no_grad():
        model.head[-1].bias[10:] = -50  # leaves three words, so that every sentence can be tried

    def mean_log_probability(words):
        targets = [*words, EOS][:3]
        logits = model(collate([replace(example, words=[words[:2]])])).logits
        return logits.log_softmax(1)[range(len(targets)), targets].mean().item()

    sentences = [list(words) for length in range(4) for words in itertools.product([7, 8, 9], repeat=length)]
    assert generate(model, collate([example]), beam=64) == [[max(sentences, key=mean_log_probability)]]


class PlainTinT(TinTDecoder):
    """A subclass goes through `read`, `extend` and `remember`."""


def written_with_uneven_endings(model, batch, **decoding):
    """The logits of each step, and the paragraphs."""
    steps = []

    def end_some(module, inputs, logits):
        steps.append(logits.clone())
        logits[:, EOS] = torch.where((torch.arange(len(logits)) + len(steps)) % 4 == 0, 50, -50)

    with model.head.register_forward_hook(end_some):
        return steps, generate(model, batch, **decoding)


@pytest.mark.parametrize("attention", ["hybrid", "soft", "hard"])
@pytest.mark.parametrize("layers", [1, 2, 3])
@pytest.mark.parametrize("beam", [1, 3])
def test_tints_own_writer_gives_the_decoders_logits(monkeypatch, attention, layers, beam):
    monkeypatch.setattr("vltint.models.decoders.tint_writer._ROWS_AT_ONCE", 16)
    model = tiny_model(attention=attention, layers=layers)
    batch = collate([*random_examples(), random_example(9, 7)])
    fast, words = written_with_uneven_endings(model, batch, beam=beam, block_ngrams=2)
    model.decoder.__class__ = PlainTinT
    plain, expected = written_with_uneven_endings(model, batch, beam=beam, block_ngrams=2)
    assert words == expected
    assert len({len(sentence) for paragraph in words for sentence in paragraph}) > 1
    steps = slice(None) if beam == 1 else slice(1)  # later, ended beams have rows that nothing reads
    torch.testing.assert_close(fast[steps], plain[steps], atol=1e-4, rtol=0)


@pytest.mark.parametrize("attention", ["hybrid", "soft", "hard"])
@pytest.mark.parametrize("layers", [1, 2, 3])
@pytest.mark.parametrize("as_on_a_gpu", [False, True])
def test_sentences_written_at_once_have_the_logits_of_teacher_forcing(monkeypatch, attention, layers, as_on_a_gpu):
    monkeypatch.setattr("vltint.models.decoders.tint_writer._ROWS_AT_ONCE", 16)
    monkeypatch.setattr("vltint.models.decoders.tint_lockstep.may_wait", lambda device: not as_on_a_gpu)
    model = tiny_model(attention=attention, layers=layers, max_words=20)
    examples = [*random_examples(), random_example(9, 7)]
    steps, paragraphs = written_with_uneven_endings(model, collate(examples))
    batch = collate([replace(example, words=words) for example, words in zip(examples, paragraphs, strict=True)])
    has_target = batch.text_tokens[:, 1:] != PAD
    slots = has_target.nonzero()[:, 1]
    assert len(steps) == has_target.shape[1] and not has_target.all()
    logits = model(batch).logits
    torch.testing.assert_close(steps, [logits[slots == slot] for slot in range(len(steps))], atol=1e-4, rtol=0)


@pytest.mark.parametrize("attention", ["hybrid", "soft", "hard"])
def test_beams_that_share_their_recall_have_the_logits_of_those_that_do_not(monkeypatch, attention):
    model, batch = tiny_model(attention=attention, layers=2), collate([*random_examples(), random_example(9, 7)])
    shared, words = written_with_uneven_endings(model, batch, beam=4)
    monkeypatch.setattr("vltint.models.decoders.tint_writer.may_wait", lambda device: False)
    apart, expected = written_with_uneven_endings(model, batch, beam=4)
    assert words == expected
    torch.testing.assert_close(shared, apart, atol=1e-4, rtol=0)


@pytest.mark.parametrize("decoder", ["tint", "rnn", "no-memory", "vanilla", "xl", "xlrg"])
@pytest.mark.parametrize("beam", [1, 3])
def test_decoding_in_bfloat16_has_nearly_float32s_logits(monkeypatch, decoder, beam):
    monkeypatch.setattr("vltint._base.cuda.has_bf16", lambda device: True)
    model, batch = tiny_model(decoder=decoder, layers=2), collate(random_examples())
    (exact, *_), _ = written_with_uneven_endings(model, batch, beam=beam)
    (rounded, *_), _ = written_with_uneven_endings(model, batch, beam=beam, cpu_bf16=True)
    assert rounded.dtype == torch.bfloat16
    assert torch.cosine_similarity(rounded.float(), exact).median() > 0.999


@pytest.mark.parametrize("decoder", ["tint", "rnn"])
def test_an_ended_sentence_leaves_the_batch(decoder):
    model = tiny_model(decoder=decoder, max_words=20)  # room for every sentence to end
    steps, paragraphs = written_with_uneven_endings(model, collate(random_examples()))
    lengths = [len(words) for paragraph in paragraphs for words in paragraph]
    assert len(set(lengths)) > 1
    assert sum(map(len, steps)) == sum(length + 1 for length in lengths)
