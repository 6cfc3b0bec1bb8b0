"""A small training set is read once, and a large one does not fill the memory."""

from collections import Counter

from tiny import random_example

from vltint.features.remembering import Remembered, as_in_later_epochs


class Counted:
    def __init__(self):
        self.reads = Counter()

    def __len__(self):
        return 3

    def __getitem__(self, index):
        self.reads[index] += 1
        return random_example(index, 2)


def reads_in_two_epochs(**options):
    source = Counted()
    videos = Remembered(source, **options)
    for index in [*range(len(videos))] * 2:
        assert videos[index].sentence_ids == random_example(index, 2).sentence_ids
    return list(source.reads.values())


def test_a_small_set_is_read_once():
    assert reads_in_two_epochs() == [1, 1, 1]


def test_what_does_not_fit_is_read_each_time():
    assert reads_in_two_epochs(most_bytes=2500) == [1, 2, 2]  # an example has 1.5 to 2 kB


def test_a_timing_reads_ahead_only_what_a_training_would_keep(monkeypatch):
    source = Counted()
    videos = as_in_later_epochs(source)
    source.reads.clear()
    assert videos[2].sentence_ids == random_example(2, 2).sentence_ids and not source.reads
    monkeypatch.setattr("vltint.features.remembering._MOST_BYTES", 2500)
    assert as_in_later_epochs(source) is source
