import json
import math
import sys

import pytest
from manual import save_example

import vltint
from vltint.metrics import Metric

TRUTH = {f"v{n}": f"A dog runs on {'x' * (n + 1)}." for n in range(24)}
GOOD, POOR = dict(TRUTH), dict.fromkeys(TRUTH, "a cat")


class LengthRatio(Metric):
    higher_is_better = False

    def statistics(self, corpus):
        return [[len(said.split()), len(truths[0].split())] for said, truths in corpus.pairs]

    def reduce(self, totals):
        said, true = totals
        return said / true


def metric_giving(values):
    return type("Odd", (Metric,), {"statistics": lambda self, corpus: values})()


def test_score_and_compare_take_a_metric_with_its_own_reduction():
    assert vltint.score(POOR, TRUTH, metrics=["c", LengthRatio()]).keys() == {
        "C",
        "LengthRatio",
        "predicted",
        "videos",
        "signature",
    }
    test = vltint.compare(GOOD, POOR, TRUTH, metrics=[LengthRatio()])["LengthRatio"]
    assert (test["difference"], test["low"], test["high"]) == pytest.approx((0.6, 0.6, 0.6)) and test["p"] < 0.01


def test_built_in_metrics_are_known_as_people_write_them():
    usual = vltint.score(POOR, TRUTH, metrics=["CIDEr", "Bleu_4", "rouge-l"])
    assert usual == vltint.score(POOR, TRUTH, metrics=["C", "B@4", "R"])


def test_a_video_with_nan_does_not_count():
    assert vltint.score(POOR, TRUTH, metrics=[metric_giving([3, 5, *[math.nan] * 22])])["Odd"] == 4


@pytest.mark.parametrize(
    ("metrics", "message"),
    [
        (["SPICE"], "Unknown metric 'SPICE'"),
        (["Cider=recall:Recall"], "taken by 'C'"),
        ([], "at least one"),
        (["r4=recall:Recall"], "taken by 'R@4'"),
        ([metric_giving([1, 2])], r"shape \(2,\) for 24 videos"),
        ([metric_giving([[1, 2]] * 24)], "needs a method 'reduce'"),
        ([metric_giving([math.inf] * 24)], "not finite"),
    ],
)
def test_wrong_metrics_are_refused(metrics, message, tmp_path, monkeypatch):
    save_example(tmp_path, "recall.py")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(vltint.InputError, match=message):
        vltint.score(POOR, TRUTH, metrics=metrics)


def test_the_manuals_metric_ranks_files_with_intervals_and_daggers(cli, write, tmp_path, monkeypatch):
    save_example(tmp_path, "recall.py")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delitem(sys.modules, "recall", raising=False)
    files = [write(f"{name}.json", each) for name, each in (("poor", POOR), ("good", GOOD), ("truth", TRUTH))]
    status, table, _ = cli("score", *files[:2], "--references", files[2], "--metrics", "recall:Recall,B@4")
    assert status == 0 and table.index("| good") < table.index("| poor") and " 20.00† (20.0, 20.0)" in table
    assert "B@4: BLEU-4; in percent; Recall: percent of" in table
    tests = json.loads(
        cli("compare", *files[:2], "--references", files[2], "--metrics", "Rec=recall:Recall", "--json")[1]
    )
    assert tests["Rec"]["difference"] == pytest.approx(-80)


@pytest.mark.filterwarnings("ignore:.*encountered in divide")
def test_a_metric_that_some_resamples_cannot_have_gives_no_p():
    rare = type("Rare", (LengthRatio,), {"statistics": lambda self, corpus: [[1, 1], *[[0, 0]] * 23]})()
    with pytest.raises(vltint.InputError, match="not finite on some resamples"):
        vltint.compare(GOOD, POOR, TRUTH, metrics=[rare])
