import json
import shutil
import subprocess

import pandas as pd
import pytest

import vltint
from vltint.reporting.formats import latex_document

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


def test_the_latex_compiles(rank, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    rank("--table", tmp_path / "t.tex")
    (tmp_path / "page.tex").write_text(latex_document([(tmp_path / "t.tex").read_text()]))
    done = subprocess.run(["pdflatex", "-halt-on-error", "page.tex"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "Overfull" not in done.stdout


def test_no_input_is_overwritten(rank, tmp_path):
    status, _, error = rank("--per-video", tmp_path / "poor.json")
    assert status == 2 and "would overwrite" in error and "ball" in (tmp_path / "poor.json").read_text()
