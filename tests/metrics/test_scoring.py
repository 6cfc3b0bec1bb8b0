import json
import subprocess
from contextlib import nullcontext

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.meteor.meteor import Meteor as PackagedMeteor
from pycocoevalcap.rouge.rouge import Rouge

import vltint
from vltint.data.splits import References
from vltint.metrics.meteor import Meteor
from vltint.metrics.paraphrases import paraphrases_for
from vltint.metrics.scores import diversity, measure, percent, repetition
from vltint.metrics.significance import paired_bootstrap

TRUTH = {
    "v_dkYNq8G9Y": "A man slices an onion on a board. He fries it.",
    "other": "Two dogs run along the beach and swim.",
    "third": "The girl plays a red violin on stage.",
}
PERFECT = {name: [{"sentence": text}] for name, text in TRUTH.items()}
FILES = ["vltint_ae_test", "mart_ae_test", "vltint_youcook2_val", "svpc_partial_youcook2_val", "svpc_full"]


class NoMeteor:
    available = False


@pytest.fixture(scope="module")
def meteor(java):
    with Meteor() as scorer:
        yield scorer


@pytest.mark.parametrize("name", FILES)
def test_real_predictions_give_the_expected_figures(name, shared, meteor, cli, monkeypatch):
    monkeypatch.setattr("vltint.metrics.scoring.Meteor", lambda: nullcontext(meteor))  # one start for all
    folder = shared / "data/predictions"
    expected = json.loads((folder / "expected.json").read_text())[f"{name}.json"]
    references = [folder / path for path in expected.pop("references")]
    for protocol, figures in expected.items():
        scores = json.loads(
            cli("score", folder / f"{name}.json", "--references", *references, "--protocol", protocol, "--json")[1]
        )
        for metric, value in figures.items():
            assert scores[metric] == pytest.approx(value, abs=0.005 if metric in ("R@4", "Div@2") else 0.001), metric


def test_vltint_is_significantly_ahead_of_mart(shared, without_java):
    files = [shared / f"data/predictions/{name}_ae_test.json" for name in ("vltint", "mart")]
    bleu = vltint.compare(*files, sorted(shared.glob("data/activitynet/annotations/*_test_?.json")))["B@4"]
    assert bleu["difference"] == pytest.approx(2.67, abs=0.005)
    assert 0 < bleu["low"] < bleu["difference"] < bleu["high"] and bleu["p"] < 0.05


def test_a_file_does_not_differ_from_itself(write, cli, without_java):
    file = write("p.json", PERFECT | {"other": ["a dog swims"]})
    results = json.loads(cli("compare", file, file, "--references", write("r.json", TRUTH), "--json")[1])
    assert results.pop("M") is None
    assert list(results.values()) == [{"difference": 0, "low": 0, "high": 0, "p": 1}] * 5


def test_two_bleu_scores_of_zero_do_not_differ(write, without_java):
    a, b = (write(f"{n}.json", {name: [text] for name in TRUTH}) for n, text in enumerate(["the a the a on", "zebra"]))
    assert vltint.compare(a, b, write("r.json", TRUTH))["B@4"]["p"] == 1


def test_the_bootstrap_is_seeded_and_matches_the_normal_interval():
    values = np.random.default_rng(0).normal(0.01, 0.1, 2000)
    first, second = ([{"C": np.stack([v, np.ones(2000)], 1)}] for v in (values, 0 * values))
    result = paired_bootstrap(first, second)["C"]
    margin = 196 * values.std() / 2000**0.5
    assert [result["low"], result["high"]] == pytest.approx(
        [100 * values.mean() - margin, 100 * values.mean() + margin], abs=0.04
    )
    assert result == paired_bootstrap(first, second)["C"] != paired_bootstrap(first, second, seed=1)["C"]


@pytest.mark.parametrize("spell", [str, "v_{}".format, lambda name: name.removeprefix("v_")])
def test_a_perfect_file_is_perfect_under_any_spelling_of_ids(spell, write, without_java):
    scores = vltint.score(write("p.json", {spell(name): v for name, v in PERFECT.items()}), write("r.json", TRUTH))
    assert (scores["B@4"], scores["C"], scores["predicted"]) == pytest.approx((100, 1000, 3))


def test_awkward_text_scores_as_in_pycocoevalcap_even_in_a_german_java(write, java, monkeypatch):
    packaged = PackagedMeteor()
    truths = {name: [text.lower().replace(".", " .")] for name, text in TRUTH.items()} | {"exact": ["a cat sits"]}
    said = {"v_dkYNq8G9Y": ["man slices"], "other": [""], "third": ["the girl plays a fiddle"], "exact": ["a cat sits"]}
    expected = 100 * packaged.compute_score(truths, said)[0]
    del packaged
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Duser.language=de -Duser.country=DE")
    monkeypatch.setenv("LC_ALL", "de_DE.UTF-8")
    awkward = said | {"other": ["", " "], "third": ["the girl\nplays ||| a\r\nfiddle"]}
    scores = vltint.score(write("p.json", awkward), write("r.json", TRUTH | {"exact": "a cat sits"}), protocol="vltint")
    assert scores["M"] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("predictions", "truth", "options", "message"),
    [
        ({"other": ["a dog"]}, TRUTH, [], "covers 1 of 3 videos"),
        (PERFECT, {"other": "a dog"}, [], "CIDEr means nothing"),
        (PERFECT, TRUTH, ["--protocol", "vltint"], "expects 'runs .'"),
        (PERFECT, TRUTH, [], "apt install"),
    ],
)
def test_warnings_go_to_standard_error(predictions, truth, options, message, write, cli, without_java):
    status, printed, warned = cli(
        "score", write("p.json", predictions), "--references", write("r.json", truth), *options
    )
    assert status == 0 and message in warned
    assert "M         missing" in printed and "signature protocol:" in printed


def test_no_id_in_common_is_an_error(write, cli):
    status, printed, error = cli("score", write("p.json", {"x": ["a"]}), "--references", write("r.json", TRUTH))
    assert (status, printed) == (2, "") and "no video in common" in error


def test_many_runs_start_java_once(java, monkeypatch):
    starts, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: starts.append(a[0]) or start(*a, **k))
    with Meteor() as scorer:
        scores = {
            percent(measure({"a": [text]}, References({"a": ["a dog runs"]}), "mart", scorer))["M"]
            for text in ("a dog", "a")
        }
    assert len(scores) == 2 and sum("-jar" in command for command in starts) == 1


def test_the_references_share_of_the_paraphrases_gives_the_same_counts(meteor, tmp_path):
    pairs = [
        ("a lot of people are at the united states", "Many people visit the U.S. today."),
        ("he cannot put it in the oven", "He can't place it into the well-known oven"),
        ("a couple of kids speak with each other", "Two children (a boy & a girl) talk to one another"),
    ]
    table = paraphrases_for([reference for _, reference in pairs], tmp_path)
    with Meteor(table) as quick:
        counts = np.stack([quick.statistics(said, [reference]) for said, reference in pairs])
    np.testing.assert_array_equal(counts, [meteor.statistics(said, [reference]) for said, reference in pairs])
    assert counts[:, 16:20].any(1).all() and table.stat().st_size < 10**7  # each pair has a paraphrase match


def test_diversity_by_hand():
    sentences = ["A man runs fast, again.", "a man runs fast ."]
    assert repetition(sentences) == pytest.approx(1 / 3) and diversity(sentences) == pytest.approx(4 / 9)
    assert repetition(["two words"]) == diversity([""]) == 0


texts = st.lists(st.sampled_from(["a", "man", "dog", "runs", "the", "ball"]), min_size=1, max_size=12).map(" ".join)


@settings(max_examples=60)
@given(st.lists(st.tuples(texts | st.just(""), st.lists(texts, min_size=1, max_size=2)), min_size=2, max_size=6))
def test_metrics_equal_pycocoevalcaps_in_any_order(videos):
    said = {str(index): [text] for index, (text, _) in enumerate(videos)}
    truths = {str(index): references for index, (_, references) in enumerate(videos)}
    scores = percent(measure(said, References(dict(reversed(truths.items()))), "mart", NoMeteor()))
    assert scores["B@4"] == pytest.approx(100 * Bleu(4).compute_score(truths, said, verbose=0)[0][3], abs=1e-9)
    assert scores["C"] == pytest.approx(100 * Cider().compute_score(truths, said)[0])
    assert scores["R"] == pytest.approx(100 * Rouge().compute_score(truths, said)[0])
    assert 0 <= scores["R@4"] < 100 and 0 <= scores["Div@2"] < 100


def test_dicts_score_as_their_files_do(write, without_java):
    said = {"a": [vltint.Event(5, 9, "he stops"), vltint.Event(0, 4, "a man runs")], "b": ("a dog sits down",)}
    truth = {"a": "A man runs fast. He stops.", "b": "A dog sits."}
    files = write("p.json", {"a": ["a man runs", "he stops"], "b": ["a dog sits down"]})
    expected = vltint.score(files, write("r.json", {"a": "A man runs fast. He stops.", "b": "A dog sits."}))
    assert vltint.score(said, truth) == vltint.score({"results": said}, [truth]) == expected and expected["C"] > 0
    with pytest.raises(vltint.InputError, match="dict of predictions, video a"):
        vltint.score({"a": 3}, truth)
