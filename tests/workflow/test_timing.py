"""The cost table's times. They depend on the machine, so none is asserted."""

import re
import statistics

import pandas as pd
import pytest

from vltint._workflow.steps.time_variants import typical
from vltint.data.events import Event, Video

TIMING = "results/sample/evaluations/sample/.timing.json"


def test_the_cost_table_shows_the_rounds_of_the_timing_job(built):
    table = pd.read_csv(built / "results/sample/tables/cost.sample.csv", index_col="model")
    rounds = built.json(TIMING)["rounds"]
    assert list(rounds) == list(table.index) == ["vltint", "env"]
    for name, turns in rounds.items():
        epochs, videos = ([turn[key] for turn in turns] for key in ("seconds_per_epoch", "seconds_per_video"))
        assert len(set(epochs)) == len(set(videos)) == 3
        assert table.loc[name, "Training (s/epoch)"] == pytest.approx(statistics.mean(epochs), rel=1e-3)
        assert table.loc[name, "Decoding (ms/video)"] == pytest.approx(1000 * statistics.mean(videos), rel=1e-3)


def test_other_decoding_is_timed_again_with_every_core_held_and_the_models_untouched(checkout):
    models = checkout.files("results/sample/models")
    checkout.change_params(decoding={"beam": 2})
    plan = checkout.run("snakemake", TIMING, "--cores", "7", "--dry-run").output
    assert re.search(r"rule time_variants:.*threads: 7\n", plan, re.DOTALL)
    assert checkout.snakemake(TIMING).jobs == {"time_variants/sample"}
    assert checkout.json(TIMING)["device"] == "CPU, 1 thread(s)"
    assert checkout.files("results/sample/models") == models


@pytest.mark.parametrize(("count", "events"), [(4, [1, 1, 1, 9]), (99, [1] * 30 + [9] * 10)])
def test_the_timed_videos_have_the_splits_mix_of_lengths(count, events):
    videos = [Video(str(n), 1, (Event(0, 1, "a"),) * (9 if n < 10 else 1)) for n in range(40)]
    assert sorted(len(video.events) for video in typical(videos, count)) == events
