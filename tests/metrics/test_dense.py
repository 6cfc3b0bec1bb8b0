import json
from itertools import combinations

import numpy as np
import pytest

import vltint
from vltint.metrics.dense.soda import best_matching

FIRST, SECOND = "a cook rinses a leek under the tap", "the boy rides down a narrow lane"
TRUTH = {"a": {"timestamps": [[0, 10], [10, 20]], "sentences": [FIRST, SECOND]}}
KEYS = {"M": "METEOR", "C": "CIDEr", "B@4": "Bleu_4", "precision": "Precision", "recall": "Recall", "SODA_c": "SODA_c"}


def dense(events, truth=TRUTH, **conventions):
    said = {"a": [{"timestamp": [start, end], "sentence": text} for start, end, text in events]}
    return vltint.score(said, truth, task="dense", conventions=conventions)


@pytest.mark.parametrize("name", ["pdvc_yc2_200.json", "bmt_anet_200.json"])
def test_real_predictions_get_the_figures_of_the_fields_scripts(name, shared, cli, without_java):
    folder = shared / "data/dense"
    expected = json.loads((folder / "expected.json").read_text())[name]
    references = [folder / path for path in expected["references"]]
    options = ["--task", "dense", "--convention", "soda_missing=skip", "--json"]
    scores = json.loads(cli("score", folder / name, "--references", *references, *options)[1])
    assert {key: scores[key] for key in KEYS} == pytest.approx({k: expected["mean"][n] for k, n in KEYS.items()})
    assert list(scores)[:7] == ["M", "C", "B@4", "precision", "recall", "F1", "SODA_c"]


def test_only_soda_and_the_events_notice_misses_and_duplicates():
    whole = dense([(10, 20, SECOND), (0, 10, FIRST)])
    assert [whole[key] for key in ("M", "B@4", "F1", "SODA_c")] == pytest.approx([100] * 4)
    thrice = dense([(0, 10, FIRST)] * 3)
    assert [thrice[key] for key in ("M", "precision", "recall", "F1", "SODA_c")] == pytest.approx(
        [100, 100, 50, 200 / 3, 40]
    )


def test_an_exact_half_falls_short_of_its_threshold():
    assert dense([(0, 5, FIRST)])["precision"] == 25 and dense([(0, 5.01, FIRST)])["precision"] == 50


def test_each_convention_changes_its_score_and_the_signature():
    other = {"timestamps": [[0, 10]], "sentences": [FIRST]}
    two_videos, two_files = TRUTH | {"b": other}, [TRUTH, {"a": other}]
    one, near = [(0, 10, FIRST)], [(0, 6, FIRST)]
    for conventions, events, truth, metric, by_default, changed in [
        ({"missing": "skip"}, one, two_videos, "M", 50, 100),
        ({"intervals": "ordered"}, [(10, 0, FIRST)], TRUTH, "precision", 0, 100),
        ({"tiou": [0.5]}, near, TRUTH, "precision", 50, 100),
        ({"limit": 1}, [*one, (50, 60, SECOND)], TRUTH, "precision", 50, 100),
        ({"soda": "best"}, one, two_files, "SODA_c", 250 / 3, 100),
        ({"soda": "merged"}, one, two_files, "SODA_c", 250 / 3, 50),
        ({"f1": "threshold"}, [*one, *one, (10, 16, SECOND)], TRUTH, "F1", 1500 / 19, 550 / 7),
        ({"garbage": 2021}, [(50, 60, "abc123!@#")], TRUTH, "M", 100, 0),
    ]:
        before, after = dense(events, truth), dense(events, truth, **conventions)
        assert (before[metric], after[metric]) == pytest.approx((by_default, changed)), conventions
        assert before["signature"] != after["signature"]


def test_giving_up_on_a_video_does_not_raise_soda():
    truth = TRUTH | {"b": TRUTH["a"]}
    good, bad = [vltint.Event(0, 10, FIRST), vltint.Event(10, 20, SECOND)], [vltint.Event(0, 10, "a cook")]
    tried, *given_up = (vltint.score({"a": good} | hard, truth, task="dense") for hard in ({"b": bad}, {}, {"b": []}))
    assert tried["SODA_c"] > 50 and [each["SODA_c"] for each in given_up] == pytest.approx([50, 50])
    for conventions in ({"soda_missing": "skip"}, {"missing": "skip"}):
        skipped = vltint.score({"a": good}, truth, task="dense", conventions=conventions)
        assert skipped["SODA_c"] == pytest.approx(100) and skipped["signature"] != tried["signature"]


def test_f1_can_be_taken_video_by_video():
    said = {"a": [vltint.Event(0, 10, FIRST)], "b": [vltint.Event(0, 10, FIRST), vltint.Event(50, 60, FIRST)]}
    truth = TRUTH | {"b": {"timestamps": [[0, 10]], "sentences": [FIRST]}}
    scores = [vltint.score(said, truth, task="dense", conventions={"f1": f1})["F1"] for f1 in ("overall", "video")]
    assert scores == pytest.approx([75, 200 / 3])


def test_the_matching_is_the_best_that_keeps_the_order():
    for worth in np.random.default_rng(0).random((20, 4, 5)) ** 3:
        choices = ((r, c) for n in range(1, 5) for r in combinations(range(4), n) for c in combinations(range(5), n))
        assert best_matching(worth) == pytest.approx(max(worth[rows, columns].sum() for rows, columns in choices))


def test_no_events_score_zero_and_over_a_thousand_are_read():
    assert [dense([])[key] for key in KEYS] == [0] * 6
    assert dense([(50, 60, "a")] * 1000 + [(0, 10, FIRST)])["recall"] == 0


@pytest.mark.parametrize(
    ("predictions", "truth", "conventions", "message"),
    [
        ({"a": [FIRST]}, TRUTH, {}, "needs a 'timestamp'"),
        (TRUTH, {"a": FIRST}, {}, "this is a paragraph"),
        (TRUTH, TRUTH, {"mising": "skip"}, "Did you mean 'missing'"),
        (TRUTH, TRUTH, {"soda": "all"}, "each, merged, best"),
        (TRUTH, TRUTH, {"tiou": "30,50"}, "below 1"),
    ],
)
def test_faults_are_named(predictions, truth, conventions, message):
    with pytest.raises(vltint.InputError, match=message):
        vltint.score(predictions, truth, task="dense", conventions=conventions)
