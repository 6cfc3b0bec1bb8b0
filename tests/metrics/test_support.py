import pandas as pd
import pytest
from ratings import rated_scores
from scipy.stats import pearsonr

import vltint

TRUTH = {
    "a": "A man slices an onion on a board. He fries it in butter. He serves the soup.",
    "b": "A man walks a dog in a park. The dog finds a bicycle.",
    "c": "A man paints a fence.",
}


def support(said, video="a"):
    return len(TRUTH) * vltint.score({video: said}, TRUTH, metrics="support")["support"]


def test_the_reference_has_all_of_it_and_invention_none():
    assert support(TRUTH["a"]) == pytest.approx(100)
    assert support("Zebras dance.") == support("It is on the") == 0


def test_a_rare_wrong_word_costs_more_than_a_common_one():
    assert support("Dogs and men paint fences.", "c") < support("A man paints a fence.", "c")
    assert support("A zebra paints a fence.", "c") < support("A dog paints a fence.", "c")


def test_forms_and_true_synonyms_count():
    assert support("A man is painting fences.", "c") == pytest.approx(100)
    assert support("A bike.", "b") == support("A bicycle.", "b") > support("A car.", "b")


def test_a_story_in_the_wrong_order_has_less():
    assert support("He serves the soup. He fries it in butter. A man slices an onion on a board.") < 80


def test_repeating_a_true_word_hides_no_false_one():
    assert support("onion " * 30 + "zebra") <= support("onion zebra") + 1


def test_it_is_a_column_for_each_video(cli, write, tmp_path):
    files = write("said.json", TRUTH | {"b": "Zebras."}), "--references", write("truth.json", TRUTH)
    cli("score", *files, "--metrics", "Support", "--per-video", tmp_path / "each.csv")
    assert pd.read_csv(tmp_path / "each.csv")["support"].round().tolist() == [100, 0, 100]


@pytest.mark.parametrize(
    ("name", "files", "least"),
    [("activitynet", "anet_entities_test_?.json", 0.46), ("youcook2", "*val_anet_format.json", 0.52)],
)
def test_it_agrees_with_peoples_ratings(shared, name, files, least):
    references = sorted((shared / f"data/{name}/annotations").glob(files))
    ratings, scores = rated_scores(shared / f"data/ratings/{name}.json", references)
    assert pearsonr(ratings.ravel(), scores["support"].ravel()).statistic >= least
