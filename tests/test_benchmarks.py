"""The speed benchmark's plumbing. No time is asserted."""

import json

from contest import RATIOS, compare
from speed import median_ratios
from workload import Workload


def test_each_variant_is_measured_in_every_round(tmp_path):
    video = {"duration": 100, "timestamps": [[0, 2], [2, 3]], "sentences": ["A man runs.", "He stops."]}
    annotations = tmp_path / "train.json"
    annotations.write_text(json.dumps({f"v_{number}": video for number in range(4)}))
    workload = Workload(annotations)

    sides = compare(workload.batch(0), workload.vocabulary_size, peer=None, threads=1, rounds=2)

    assert list(sides) == ["vltint", "released"]
    for figures in sides.values():
        assert len(figures["train_times_s"]) == len(figures["decode_times_s"]) == 2
        assert "train" not in figures  # no ratio without the authors' model
    assert sides["released"]["kept"] == {"agents": 1, "words": 1, "memory": 1}
    assert 0 < sides["vltint"]["kept"]["words"] < 1
    assert sides["vltint"]["forward_gflop"] < sides["released"]["forward_gflop"]


def test_the_ratios_are_medians_over_the_batches():
    batches = [
        {"theirs": {}, "vltint": dict.fromkeys(RATIOS, 10 * ratio), "released": dict.fromkeys(RATIOS, ratio)}
        for ratio in (9, 1, 2)
    ]
    assert median_ratios(batches) == dict.fromkeys(RATIOS, 20) | {f"released_{name}": 2 for name in RATIOS}
