"""Sampling, and the log-probabilities of what was written."""

from collections import Counter
from dataclasses import replace

import pytest
import torch
from tiny import random_example, random_examples, tiny_model

from vltint import InputError
from vltint.data import collate
from vltint.data.vocabulary import EOS, PAD, SPECIAL_TOKENS
from vltint.search import generate

DECODERS = pytest.mark.parametrize("decoder", ["tint", "rnn"])


@DECODERS
@pytest.mark.parametrize("options", [{"top_k": 1}, {"top_p": 1e-6}, {"temperature": 1e-6}])
def test_the_narrowest_sampling_is_greedy(decoder, options):
    model, batch = tiny_model(decoder=decoder), collate(random_examples())
    assert generate(model, batch, **options) == generate(model, batch)


@DECODERS
def test_a_seed_repeats_the_samples_and_leaves_the_global_state_alone(decoder):
    model, batch = tiny_model(decoder=decoder), collate(random_examples())
    state = torch.get_rng_state()
    first, again, other = (generate(model, batch, temperature=1, seed=seed) for seed in (0, 0, 1))
    assert first == again != other and torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize(("options", "power"), [({"temperature": 2}, 0.5), ({"top_k": 3}, 1), ({"top_p": 0.5}, 1)])
def test_first_words_are_drawn_with_the_models_probabilities(options, power):
    model, example = tiny_model(max_words=1), random_example(0, 1)
    logits = model(collate([replace(example, words=[[]])])).logits[0].detach()
    logits[[index for index in range(len(SPECIAL_TOKENS)) if index != EOS]] = -torch.inf
    shares, words = (logits * power).softmax(0).sort(descending=True)
    kept = options.get("top_k") or int((shares.cumsum(0) < options.get("top_p", 2)).sum()) + 1
    expected = dict(zip(words[:kept].tolist(), (shares[:kept] / shares[:kept].sum()).tolist(), strict=True))
    drawn = Counter((words or [EOS])[0] for (words,) in generate(model, collate([example] * 4000), seed=0, **options))
    assert drawn.keys() <= expected.keys()
    assert {word: drawn[word] / 4000 for word in expected} == pytest.approx(expected, abs=0.025)


@DECODERS
@pytest.mark.parametrize("options", [{}, {"beam": 3}, {"temperature": 1, "seed": 0}])
def test_log_probabilities_are_those_of_each_video_alone_and_have_gradients(decoder, options):
    model, examples = tiny_model(decoder=decoder), random_examples()
    model.head[3].bias.data[EOS] += 2  # so that some sentences end, and others run out of slots
    paragraphs, scores = generate(model, collate(examples), log_probabilities=True, **options)
    for example, sentences, of_video in zip(examples, paragraphs, scores, strict=True):
        alone = collate([replace(example, words=sentences)])
        tokens = alone.text_tokens[:, : model.settings.text_slots]
        logits, targets = model(replace(alone, text_tokens=tokens)).logits, tokens[:, 1:][tokens[:, 1:] != PAD]
        expected = logits.log_softmax(1)[range(len(targets)), targets]
        torch.testing.assert_close(torch.cat(of_video), expected, atol=1e-4, rtol=0)
    scores[0][0].sum().backward()
    assert model.head[3].weight.grad.any()


@pytest.mark.parametrize("options", [{"beam": 2, "top_k": 5}, {"temperature": 0}, {"top_p": 1.5}, {"top-k": 2}])
def test_wrong_options_are_refused(options):
    with pytest.raises(InputError):
        generate(tiny_model(), collate(random_examples()), **options)
