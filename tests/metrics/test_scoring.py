import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

import vltint
from vltint.data.splits import References
from vltint.metrics import diversity, repetition
from vltint.metrics.paragraphs import evaluate_sentences
from vltint.metrics.registry import BUILT_IN

TRUTH = {
    "v_dkYNq8G9Y": "A man slices an onion on a board. He fries it.",
    "other": "Two dogs run along the beach and swim.",
    "third": "The girl plays a red violin on stage.",
}
PERFECT = {name: [{"sentence": text}] for name, text in TRUTH.items()}
FILES = ["vltint_ae_test", "mart_ae_test", "vltint_youcook2_val", "svpc_partial_youcook2_val", "svpc_full"]


@pytest.mark.parametrize("name", FILES)
def test_real_predictions_give_the_expected_figures(name, shared, cli, without_java):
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
    assert (
        list(results.values())
        == [{"difference": 0, "low": 0, "high": 0, "p": 1, "wins": 0, "losses": 0, "ties": 3}] * 6
    )


@pytest.mark.parametrize(
    "spell", [str, "v_{}".format, lambda name: name.removeprefix("v_"), "{}.MP4".format, "/data/v_{}.mkv".format]
)
def test_a_perfect_file_is_perfect_under_any_spelling_of_ids(spell, write, without_java):
    scores = vltint.score(write("p.json", {spell(name): v for name, v in PERFECT.items()}), write("r.json", TRUTH))
    assert (scores["B@4"], scores["C"], scores["predicted"]) == pytest.approx((100, 1000, 3))


@pytest.mark.parametrize(
    ("predictions", "truth", "options", "message"),
    [
        ({"other": ["a dog"]}, TRUTH, [], "covers 1 of 3 videos"),
        (PERFECT, {"other": "a dog"}, [], "CIDEr means nothing"),
        (PERFECT, TRUTH, ["--protocol", "vltint"], "expects 'runs .'"),
        (dict.fromkeys(TRUTH, "a dog runs " * 12), TRUTH, [], "no full stops"),
        (PERFECT, TRUTH | {"other": "Deux chiens à la plage"}, [], "drops letters"),
    ],
)
def test_warnings_go_to_standard_error(predictions, truth, options, message, write, cli, without_java):
    status, printed, warned = cli(
        "score", write("p.json", predictions), "--references", write("r.json", truth), *options
    )
    assert status == 0 and message in warned
    assert "signature protocol:" in printed


def test_no_id_in_common_is_an_error(write, cli):
    status, printed, error = cli("score", write("p.json", {"x": ["a"]}), "--references", write("r.json", TRUTH))
    assert (status, printed) == (2, "") and "no video in common" in error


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
    scores = evaluate_sentences(said, References(dict(reversed(truths.items()))), "mart", BUILT_IN).figures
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


def test_one_string_scores_as_its_sentences_do():
    sentences = ["Mr. Fox cuts an onion, e.g. a red one.", "He cuts an onion!", "he cuts an onion .", "It fries"]
    listed = vltint.score(dict.fromkeys(TRUTH, sentences), TRUTH)
    for joined in (" ".join(sentences), ["\n".join(sentences)], [" ".join(sentences[:2]), *sentences[2:]]):
        assert vltint.score(dict.fromkeys(TRUTH, joined), TRUTH) == listed
    assert diversity(["Mr. Fox runs"]) == pytest.approx(2 / 3) and diversity(["Go. Fox runs"]) == pytest.approx(1 / 3)


def test_text_that_shows_no_sentences_is_not_compared_on_diversity():
    sentences = ["a man cuts an onion"] * 8
    results = vltint.compare(dict.fromkeys(TRUTH, sentences), dict.fromkeys(TRUTH, " ".join(sentences)), TRUTH)
    assert results["R@4"] is results["Div@2"] is None and results["C"]["difference"] == 0


@pytest.mark.parametrize("options", [[], ["--task", "dense"]])
def test_references_that_a_protocol_empties_are_refused(options, write, cli):
    texts = {"a": "Повар режет лук на доске", "b": "Собака бежит по пляжу, OK"}
    file = write("r.json", {name: {"timestamps": [[0, 5]], "sentences": [text]} for name, text in texts.items()})
    status, _, error = cli("score", file, "--references", file, *options)
    assert status == 2 and "empties 2 of 2" in error and "--protocol coco" in error
    scores = json.loads(cli("score", file, "--references", file, *options, "--protocol", "coco", "--json")[1])
    assert scores["B@4"] == pytest.approx(100)


def test_a_systems_own_events_are_marked(write, cli):
    def file(name, spans, **more):
        return write(
            name, {**more, "results": {"a": [{"sentence": "a man runs", "timestamp": span} for span in spans]}}
        )

    truth = write("r.json", {"a": {"timestamps": [[0, 4.2], [4.2, 9]], "sentences": ["a man runs", "he stops"]}})
    rounded, own = file("rounded.json", [[4, 9], [0, 4]]), file("own.json", [[0, 6], [6, 9]])
    declared = file("declared.json", [[0, 4.2]], events="automatic")
    assert "events:own" not in vltint.score(rounded, truth)["signature"]
    for each in (own, declared):
        _, printed, warned = cli("score", each, "--references", truth)
        assert "|events:own" in printed and "events of its own" in warned
    assert "not the annotated ones: B" in cli("compare", rounded, own, "--references", truth)[1]
    assert "own (own events)" in cli("score", rounded, own, "--references", truth)[1]
