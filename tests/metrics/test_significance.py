import numpy as np
import pytest

import vltint
from vltint.metrics.registry import BUILT_IN
from vltint.metrics.significance import paired_bootstrap, resample


def run(values, **options):
    return resample({"C": np.column_stack([values, np.ones(len(values))])}, BUILT_IN, **options)


def test_the_bootstrap_is_seeded_and_matches_the_normal_interval():
    values = np.random.default_rng(0).normal(0.01, 0.1, 2000)

    def test(**options):
        return paired_bootstrap([run(values, **options)], [run(0 * values, **options)])["C"]

    margin = 196 * values.std() / 2000**0.5
    expected = [100 * values.mean() - margin, 100 * values.mean() + margin]
    assert [test()["low"], test()["high"]] == pytest.approx(expected, abs=0.04)
    assert test() == test() != test(seed=1)


@pytest.mark.parametrize(("videos", "differing", "is_significant"), [(8, 8, False), (500, 5, False), (20, 20, True)])
def test_a_handful_of_videos_is_never_significant(videos, differing, is_significant):
    better = np.arange(videos) < differing
    assert (paired_bootstrap([run(better)], [run(0 * better)])["C"]["p"] < 0.05) == is_significant


def test_two_bleu_scores_of_zero_do_not_differ():
    truth = {str(number): f"the man is on a boat {'again ' * number}" for number in range(25)}
    assert vltint.compare(dict.fromkeys(truth, "the a the a on"), dict.fromkeys(truth, "zebra"), truth)["B@4"]["p"] == 1


@pytest.mark.parametrize("seeds", [2, 3, 5])
def test_the_luck_of_training_is_seldom_taken_for_a_gain(seeds):
    random, videos = np.random.default_rng(seeds), np.linspace(0, 1, 30)

    def share_significant(gain):
        def side(mean):
            return [run(videos + luck, resamples=250) for luck in random.normal(mean, 0.02, seeds)]

        return np.mean([paired_bootstrap(side(gain), side(0))["C"]["p"] < 0.05 for _ in range(100)])

    assert share_significant(0) <= 0.1 and share_significant(0.25) > 0.8
