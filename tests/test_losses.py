import math
from dataclasses import replace

import torch
import torch.nn.functional as F
from tiny import random_example, tiny_model

from vltint.config.training import LossSettings
from vltint.data.batch import collate
from vltint.losses import Objective, caption_losses


def objective(**model):
    return Objective(tiny_model(**model), LossSettings(), 8)


def test_caption_loss_by_hand():
    logits, targets = torch.randn(6, 12), torch.tensor([[7, 8, 7, 9], [8, 5, 0, 0]])
    p = logits.softmax(1)
    earlier = [[], [7], [8], [7, 8], [], [8]]  # distinct, within the sentence, and not the target
    penalty = torch.tensor([-sum(math.log(1 - p[row, word]) for word in words) for row, words in enumerate(earlier)])
    entropy = F.cross_entropy(logits, targets[targets > 0], label_smoothing=0.1, reduction="none")
    torch.testing.assert_close(caption_losses(logits, targets, LossSettings()), entropy + 0.1 * penalty)


def test_the_contrastive_term_reaches_the_encoder_from_real_events():
    losses = objective()
    batch = collate([random_example(0, 3), random_example(1, 3)])  # equal lengths: no padding event exists
    losses(batch)["contrastive_loss"].backward()
    assert all(parameter.grad.any() for parameter in losses.model.encoder.parameters())


def test_contrastive_loss_by_hand_with_twins_left_out():
    losses = objective()
    batch = collate([replace(random_example(0, 3), sentence_ids=[1, 2, 1])])
    events = losses.event_projection(losses.model(batch).events)
    logits = F.cosine_similarity(events[:, None], batch.sentence_vectors, dim=-1) / 0.07
    rivals = [[0, 1], [0, 1, 2], [1, 2]]
    expected = sum(logits[row, columns].logsumexp(0) - logits[row, row] for row, columns in enumerate(rivals)) / 3
    torch.testing.assert_close(losses(batch)["contrastive_loss"], expected)
