"""Training on a metric."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from tiny import VOCABULARY, random_examples, tiny_model

from vltint import InputError
from vltint.config import DecodingSettings, LossSettings, TrainingSettings
from vltint.data import Vocabulary, collate
from vltint.losses import Objective, Reward
from vltint.metrics import Metric
from vltint.metrics.cider import Cider
from vltint.models import CaptionModel
from vltint.models.captioning import caption_batch
from vltint.training import Trainer

WORDS = Vocabulary(tuple("abcdefghijklmnopqrstuvwxyz"[: VOCABULARY - 7]))
EXAMPLES = [replace(each, sentences=list(map(WORDS.decode, each.words))) for each in random_examples()]
PARAGRAPHS = [" ".join(each.sentences) for each in EXAMPLES]


class Length(Metric):
    higher_is_better = False

    def statistics(self, corpus):
        return [len(prediction.split()) for prediction in corpus.predictions]


def model_with_words():
    model = tiny_model(spread=0)
    model.vocabulary = WORDS
    return model


def train(model, loss, reward=None, epochs=40, learning_rate=0.01):
    settings = TrainingSettings(epochs=epochs, patience=epochs, learning_rate=learning_rate)
    return Trainer(Objective(model, loss, 8, reward), settings, EXAMPLES, validate=lambda model: 0).run().history


def mean_reward(model, reward):
    """Of samples that no training has seen."""
    draws = (caption_batch(model.eval(), collate(EXAMPLES), DecodingSettings(temperature=1), n) for n in range(20))
    return np.mean([reward(model, written, [each.sentences for each in EXAMPLES]) for written in draws])


@pytest.mark.parametrize(("metric", "sign"), [(Cider(), 1), (Length(), -1)])
def test_it_betters_its_reward(metric, sign):
    model, reward = model_with_words(), Reward(metric, "mart", PARAGRAPHS)
    train(model, LossSettings(), epochs=60)
    before = mean_reward(model, reward)
    history = train(model, LossSettings(self_critical={"samples": 8}), reward, learning_rate=0.001)
    assert sign * (mean_reward(model, reward) - before) > 0.3 * before
    assert sign * (history[-1]["reward"] - history[0]["reward"]) > 0


def test_ciders_weights_come_from_the_training_split_and_not_from_the_batch():
    reward = Reward(Cider(), "mart", ["the cat sits", "the dog runs", "the fish swims"])
    common, rare = (reward(model_with_words(), [[said]], [["the cat sits"]])[0] for said in ("the x y", "x cat y"))
    assert common == 0 < rare


def test_any_models_loss_gives_each_videos_log_probability():
    model, batch = model_with_words(), collate(EXAMPLES)._of_videos([0, 0, 2, 3])
    ours, anys = (
        [sum(video) for video in batch.by_video(method(model, batch).tolist())]
        for method in (type(model)._sentence_losses, CaptionModel._sentence_losses)
    )
    assert anys == pytest.approx(ours, rel=1e-5) and ours[0] == pytest.approx(ours[1]) != ours[2]
    assert torch.equal(batch.text_tokens[0], collate(EXAMPLES).text_tokens[0])


def test_it_needs_a_reward():
    with pytest.raises(InputError, match="needs a reward"):
        Objective(model_with_words(), LossSettings(self_critical="C"), 8)
