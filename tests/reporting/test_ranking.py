import json

import pandas as pd
import pytest
from pages import overfull_boxes

import vltint

THINGS = [
    f"{colour} {thing}"
    for colour in ("red", "blue", "old", "wet", "big")
    for thing in ["cup", "hat", "dog", "car", "egg"]
]
TRUTH = {f"={thing}": f"A man holds the {thing}. He drops it." for thing in THINGS}
SYSTEMS = {
    "poor": dict.fromkeys(TRUTH, ("a man holds the ball .",)),
    "R&D_50%": {f"={thing}": [f"a man holds the {thing} .", "he eats it ."] for thing in THINGS},
    "prose": {f"={thing}": f"A man holds the {thing}. He eats it." for thing in THINGS},
}


@pytest.fixture
def rank(write, cli):
    files = [write(f"{name}.json", said) for name, said in SYSTEMS.items()]
    return lambda *options: cli("score", *files, "--references", write("truth.json", TRUTH), *options)


def test_systems_are_ranked_with_the_figures_of_score_and_compare(rank, tmp_path):
    rank("--table", tmp_path / "t.csv", "--per-video", tmp_path / "v.csv")
    table, videos = pd.read_csv(tmp_path / "t.csv", index_col="model"), pd.read_csv(tmp_path / "v.csv")
    assert list(table.index) == ["R&D_50%", "prose", "poor"]
    assert table.loc["poor", "M"] == pytest.approx(vltint.score(SYSTEMS["poor"], TRUTH)["M"])
    assert table.loc["poor", "C p"] == pytest.approx(
        vltint.compare(SYSTEMS["poor"], SYSTEMS["R&D_50%"], TRUTH)["C"]["p"]
    )
    assert table.loc["poor", "C p"] < 0.05 < table.loc["prose", "C p"]
    assert table.loc["prose", "M low"] <= table.loc["prose", "M"] <= table.loc["prose", "M high"]
    assert videos.groupby("system")["C"].mean().to_dict() == pytest.approx(table["C"].to_dict())
    assert videos["video"].str.startswith("'=").all()


def test_a_table_tokenises_free_text_and_says_so(rank, tmp_path):
    scores = json.loads(rank("--protocol", "vltint", "--json", "--table", tmp_path / "t.md")[1])
    assert (
        scores["prose"]["C"] == scores["R&D_50%"]["C"] > vltint.score(SYSTEMS["prose"], TRUTH, protocol="vltint")["C"]
    )
    caption = (tmp_path / "t.md").read_text()
    assert "The text of prose was tokenised" in caption and "does not cover the luck of training" in caption


def test_the_latex_fits_and_takes_names(rank, tmp_path):
    rank("--table", tmp_path / "t.tex", "--names", "A guess", "Ours", "Prose")
    rank("--table", tmp_path / "u.tex", "--width", "column", "--decimals", "1", "--intervals", "none")
    named, narrow = ((tmp_path / name).read_text() for name in ("t.tex", "u.tex"))
    assert "A guess &" in named and "poor" not in named and "table*" not in narrow and "100.00" not in narrow
    assert "Signature" in (tmp_path / "t.notes.tex").read_text()
    assert "give 3 different names" in rank("--names", "A", "A", "B")[2]
    assert overfull_boxes([named, narrow], tmp_path) == []


def test_compare_counts_wins_and_shows_where_each_side_is_best(write, cli, tmp_path):
    truth = {name: f"a man holds the {name} and then he drops it" for name in ("cup", "hat", "dog", "egg")}
    a = truth | {"dog": "fish swim fish swim fish swim fish swim"}
    b = truth | {"cup": "birds \x1b[2J fly", "hat": "a man holds the hat"}
    files = [write("a.json", a), write("b.json", b), "--references", write("truth.json", truth)]
    printed = cli("compare", *files, "--per-video", tmp_path / "each.csv", "--show", "1")[1]
    results = vltint.compare(a, b, truth)
    assert [[results[m][key] for key in ("wins", "losses", "ties")] for m in ("R", "R@4")] == [[2, 1, 1], [0, 1, 3]]
    assert "cup: A is better" in printed and "dog: B is better" in printed and "hat:" not in printed
    assert "fish swim" in printed and truth["dog"] in printed and "\x1b" not in printed
    each = pd.read_csv(tmp_path / "each.csv", index_col="video")
    assert each["C difference"].mean() == pytest.approx(results["C"]["difference"])
    assert "would overwrite" in cli("compare", *files, "--per-video", tmp_path / "a.json")[2]


def test_no_input_is_overwritten(rank, tmp_path):
    status, _, error = rank("--per-video", tmp_path / "poor.json")
    assert status == 2 and "would overwrite" in error and "ball" in (tmp_path / "poor.json").read_text()
