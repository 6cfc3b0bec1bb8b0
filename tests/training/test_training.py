import itertools
import math
import os
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.distributed as dist
from tiny import random_example, random_examples, tiny_model

from vltint import JobError
from vltint.config.training import LossSettings, TrainingSettings
from vltint.data.batch import collate
from vltint.losses import Objective
from vltint.search import generate
from vltint.training import trainer
from vltint.training.optimiser import Optimiser
from vltint.training.order import epoch_batches, sizes_of
from vltint.training.trainer import Trainer
from vltint.training.validation import validation_decoding


def objective(**model):
    return Objective(tiny_model(**model), LossSettings(), 8)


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
    progress = Trainer(objective(), settings, random_examples(), validate=validate, checkpoint=tmp_path / "c.pt").run()
    assert (len(progress.history), progress.best_epoch) == (4, 2)
    assert torch.equal(progress.best_weights["head.0.weight"], weights[1])


def train_one_epoch(folder):
    # Five videos in batches of four: in the last batch one rank has no video of its own.
    videos = [*random_examples(), random_example(9, 2)]
    settings, losses = TrainingSettings(epochs=1, learning_rate=1e-3), objective()
    progress = Trainer(losses, settings, videos, validate=lambda _: 0.0, checkpoint=folder / "checkpoint.pt").run()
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


def resume_as_rank(rank, folder):
    dist.init_process_group("gloo", init_method=(folder / "rendezvous").as_uri(), rank=rank, world_size=2)
    trainer._SECONDS_BETWEEN_SAVES, trainer._STEPS_BETWEEN_LOOKS = 0, 1

    def history(checkpoint, stop_at=None):
        losses, steps = Objective(tiny_model(dropout=0.3), LossSettings(contrastive_weight=0), 8), itertools.count(1)
        losses.register_forward_pre_hook(lambda *_: sys.exit() if next(steps) == stop_at else None)
        settings = TrainingSettings(epochs=2, batch_size=2)
        return Trainer(losses, settings, random_examples(), validate=lambda _: 0.0, checkpoint=checkpoint).run().history

    with pytest.raises(SystemExit):
        history(folder / "c.pt", stop_at=2)
    dist.barrier()
    assert torch.load(folder / "c.pt")["optimiser"]["steps"] == 1
    assert history(folder / "c.pt") == history(None)
    dist.destroy_process_group()


def test_each_process_resumes_its_own_dropout_within_an_epoch(tmp_path):
    torch.multiprocessing.spawn(resume_as_rank, (tmp_path,), nprocs=2)


def test_batches_by_size_hold_every_video_once_and_pad_less():
    videos = [random_example(seed, 1 + seed % 6) for seed in range(403)]

    def padded_events(groups):
        return sum(len(group) * max(len(videos[index].spans) for index in group) for group in groups)

    plain = epoch_batches(403, 4, np.random.default_rng(0), None)
    first, second = (epoch_batches(403, 4, np.random.default_rng(seed), sizes_of(videos)) for seed in (0, 1))
    assert sorted(index for group in first for index in group) == list(range(403))
    assert len(first) == len(plain) and sorted(first) != sorted(second)
    assert padded_events(first) < 1.05 * sum(len(video.spans) for video in videos) < padded_events(plain)


def test_the_trainer_batches_by_size():
    losses, turns = objective(), []
    losses.register_forward_pre_hook(lambda module, inputs: turns.append(inputs[0].turns))
    videos = [random_example(seed, 1 + seed % 3) for seed in range(12)]
    Trainer(losses, TrainingSettings(epochs=1, batch_by_size=True), videos, validate=lambda model: 0).run()
    assert sorted(turns) == [[4], [4, 4], [4, 4, 4]]


@pytest.mark.parametrize("wanted", [False, True])
def test_deterministic_kernels_hold_for_the_training_alone(wanted, monkeypatch):
    monkeypatch.setattr("os.environ", dict(os.environ))
    seen = []

    def validate(model):
        seen.append(torch.are_deterministic_algorithms_enabled())
        return float(len(generate(model, collate(random_examples()), beam=2)))

    Trainer(objective(), TrainingSettings(epochs=1, deterministic=wanted), random_examples(), validate=validate).run()
    assert seen == [wanted] and not torch.are_deterministic_algorithms_enabled()


def test_standardising_makes_a_model_blind_to_its_streams_offset_and_scale():
    def trained(change):
        examples = [
            replace(each, environment=change(each.environment), agents=change(each.agents))
            for each in random_examples()
        ]
        model = tiny_model(standardise=True)
        settings = TrainingSettings(epochs=1, learning_rate=1e-9)
        progress = Trainer(Objective(model, LossSettings(), 8), settings, examples, validate=lambda _: 0.0).run()
        model.load_state_dict(progress.best_weights)
        return model.eval()(collate(examples)).logits

    offsets = np.linspace(-50, 50, 10, dtype=np.float32)
    torch.testing.assert_close(trained(lambda rows: 3 * rows + offsets), trained(lambda rows: rows), atol=1e-3, rtol=0)


@pytest.mark.parametrize(("decodes", "expected"), [(("beam", "cpu_bf16"), {"cpu_bf16": True}), (("beam",), {})])
def test_validation_has_the_trainings_precision_if_the_model_can_decode_in_it(decodes, expected):
    model = tiny_model()
    model.decodes = decodes
    assert validation_decoding(model, TrainingSettings(cpu_bf16=True)).model_dump(exclude_defaults=True) == expected
    assert validation_decoding(model, TrainingSettings()).model_dump(exclude_defaults=True) == {}
