"""A tiny model and random videos for it."""

import numpy as np
import torch

from vltint.config.model import ModelSettings
from vltint.data.batch import Example
from vltint.models.vltint import Sizes, VLTinT

VOCABULARY, SNIPPETS, WIDTH = 30, 12, 10


def tiny_model(spread=0.3, **settings):
    """Weights are spread wider than at initialisation, so that every input visibly moves the output."""
    torch.manual_seed(0)
    defaults = {"width": 16, "heads": 2, "feed_forward": 24, "layers": 2, "dropout": 0, "max_words": 6}
    model = VLTinT(ModelSettings(**defaults | settings), Sizes(WIDTH, WIDTH, 8, VOCABULARY + 2, VOCABULARY))
    for parameter in model.parameters():
        if spread and parameter.ndim > 1:
            torch.nn.init.normal_(parameter, std=spread)
    return model.eval()


def random_example(seed, events):
    random = np.random.default_rng(seed)
    counts = random.integers(0, 4, SNIPPETS)
    starts = np.sort(random.choice(SNIPPETS - 4, events, replace=False))  # equal spans could not be told apart
    return Example(
        spans=[np.arange(start, start + random.integers(1, 5)) for start in starts],
        environment=random.standard_normal((SNIPPETS, WIDTH), np.float32),
        agents=random.standard_normal((counts.sum(), WIDTH), np.float32),
        agent_counts=counts,
        scene_words=random.integers(7, VOCABULARY + 2, (SNIPPETS, 5)),
        words=[random.integers(7, VOCABULARY, random.integers(2, 7)).tolist() for _ in range(events)],
        sentence_ids=[100 * seed + turn for turn in range(events)],
        sentence_vectors=random.standard_normal((events, 8), np.float32),
    )


def random_examples():
    return [random_example(seed, events) for seed, events in enumerate([2, 4, 1, 3])]
