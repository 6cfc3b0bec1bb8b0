import torch
from tiny import random_examples

from vltint.data.batch import collate
from vltint.features.loading import batches


def test_batches_from_workers_use_no_shared_memory():
    videos, groups = random_examples(), [[0, 1], [2, 3]]
    for group, batch in zip(groups, batches(videos, groups, torch.device("cpu"), workers=1), strict=True):
        tensors, expected = [], []
        batch._map(tensors.append)
        collate([videos[index] for index in group])._map(expected.append)
        assert tensors and all(map(torch.equal, tensors, expected)) and not any(each.is_shared() for each in tensors)
