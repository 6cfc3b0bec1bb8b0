"""Reading a small training set once, and not in every epoch."""

import numpy as np
import torch

from vltint.data.batch import Example
from vltint.features.loading import Examples

_MOST_BYTES = 128 * 2**20


class Remembered(torch.utils.data.Dataset):
    """Keeps the examples that are read first, until they fill `most_bytes`. The rest are read each time."""

    def __init__(self, examples: Examples, most_bytes: int = _MOST_BYTES) -> None:
        self._examples, self._room = examples, most_bytes
        self._kept: dict[int, Example] = {}

    def __len__(self) -> int:
        return len(self._examples)

    def __getitem__(self, index: int) -> Example:
        if index in self._kept:
            return self._kept[index]
        example = self._examples[index]
        if (size := _bytes_of(example)) <= self._room:
            self._kept[index], self._room = example, self._room - size
        return example


def as_in_later_epochs(examples: Examples) -> Examples:
    """For timing: already read, if all would be kept at the first one's size."""
    if len(examples) * _bytes_of(examples[0]) > _MOST_BYTES:
        return examples
    return [examples[index] for index in range(len(examples))]


def _bytes_of(example: Example) -> int:
    values = [*vars(example).values(), *example.spans, *example.streams.values(), *example.counts.values()]
    return sum({id(value): value.nbytes for value in values if isinstance(value, np.ndarray)}.values())
