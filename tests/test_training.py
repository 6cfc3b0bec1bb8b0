import math
from dataclasses import replace

import pytest
import torch
import torch.distributed as dist
import torch.nn.functional as F
from tiny import random_example, random_examples, tiny_model

from vltint import JobError
from vltint._batch import collate
from vltint._config.components import LossSettings, TrainingSettings
from vltint._training.loop import Training
from vltint._training.objective import Objective, caption_losses
from vltint._training.optimiser import Optimiser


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


def test_the_rate_warms_up_then_decays():
    optimiser, rates = Optimiser(objective(), TrainingSettings(learning_rate=1), 100), []
    for optimiser.steps in range(100):
        rates.append(optimiser.learning_rate)
    assert [rates[0], rates[4], rates[54], rates[99]] == pytest.approx([0.05, 0.45, 45.5 / 90, 0.5 / 90])


def test_the_average_follows_the_weights():
    optimiser = Optimiser(objective(), TrainingSettings(learning_rate=0.1, warmup=0), 10)
    weight = optimiser.objective.model.head[0].weight
    before = weight.detach().clone()
    optimiser.step(collate(random_examples()))
    torch.testing.assert_close(optimiser.average.head[0].weight, 2 / 11 * before + 9 / 11 * weight.detach())


def test_the_first_gradient_is_not_swamped_by_the_empty_snippet():
    losses = objective(spread=None)
    losses(collate(random_examples()))["loss"].backward()
    assert torch.nn.utils.get_total_norm([p.grad for p in losses.parameters()]) < 1000


def test_a_nan_loss_stops_training():
    example = random_example(0, 2)
    with pytest.raises(JobError, match=r"NaN.*learning_rate"):
        Optimiser(objective(), TrainingSettings(), 10).step(
            collate([replace(example, environment=example.environment * math.nan)])
        )


def test_training_keeps_the_best_epoch_and_stops_without_gain(tmp_path):
    scores, weights = iter([1.0, 5.0, 2.0, 3.0, 9.0]), []

    def validate(model):
        weights.append(model.head[0].weight.clone())
        return next(scores)

    settings = TrainingSettings(epochs=10, patience=2)
    progress = Training("t", objective(), settings, random_examples(), 0, tmp_path / "c.pt", validate, len).run()
    assert (len(progress.history), progress.best_epoch) == (4, 2)
    assert torch.equal(progress.best_weights["head.0.weight"], weights[1])


def train_one_epoch(folder):
    # Five videos in batches of four: in the last batch one rank has no video of its own.
    videos = [*random_examples(), random_example(9, 2)]
    settings, losses = TrainingSettings(epochs=1, learning_rate=1e-3), objective()
    progress = Training("t", losses, settings, videos, 0, folder / "checkpoint.pt", lambda _: 0.0, len).run()
    return losses.state_dict(), progress.history[0]


def train_as_rank(rank, folder):
    dist.init_process_group("gloo", init_method=(folder / "rendezvous").as_uri(), rank=rank, world_size=2)
    torch.save(train_one_epoch(folder / "two"), folder / f"rank{rank}.pt")
    dist.destroy_process_group()


def test_two_processes_give_the_update_of_one(tmp_path):
    torch.multiprocessing.spawn(train_as_rank, (tmp_path,), nprocs=2)
    (expected, losses), start = train_one_epoch(tmp_path / "one"), objective().state_dict()
    assert (expected["model.head.0.weight"] - start["model.head.0.weight"]).abs().mean() > 5e-4
    for rank in range(2):
        weights, rank_losses = torch.load(tmp_path / f"rank{rank}.pt")
        torch.testing.assert_close(weights, expected, atol=2e-5, rtol=0)
        assert rank_losses == pytest.approx(losses, rel=1e-5)
