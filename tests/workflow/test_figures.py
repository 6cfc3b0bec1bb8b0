"""The declared figures, through the workflow."""

import re

import pytest
import yaml
from pypdf import PdfReader
from studies import load_study
from workspaces import CUT_DOWN

from vltint import InputError

FIGURES = {
    "people": {"kind": "agents", "videos": ["test-0001", "train-0002"]},
    "seen": {"kind": "words", "videos": "val-0000", "events": 2},
    "said": {"kind": "paragraphs", "rows": ["vltint", "env"], "videos": "test-0001", "width": "page"},
    "learnt": {"kind": "curves", "rows": ["vltint", "env"]},
}


def page_of(checkout, name):
    (page,) = PdfReader(checkout / f"results/sample/figures/{name}.pdf").pages
    return page


def test_each_kind_is_drawn_at_its_printed_size(checkout):
    names = {"env": "Costs $5 and $6"}
    checkout.change_params(
        variants=["vltint", "env", "detector-words"], names=names, figures=FIGURES, metrics=["support"]
    )
    checkout.snakemake()
    pages = {name: page_of(checkout, name) for name in FIGURES}
    for name, page in pages.items():
        assert float(page.mediabox.width) == pytest.approx(72 * (6.875 if name == "said" else 3.25))
        assert {font["/Subtype"] for font in (each.get_object() for each in page["/Resources"]["/Font"].values())} == {
            "/Type0"
        }
        assert min(map(float, re.findall(rb"([\d.]+) Tf", page.get_contents().get_data()))) >= 7
    text = {name: "".join(page.extract_text().split()) for name, page in pages.items()}
    assert [len(page.images) for page in pages.values()][:2] == [4, 1] and len(pages["said"].images) > 1
    assert "test-0001(test)" in text["people"] and "train-0002(train)" in text["people"]
    assert "Vision-languagemodel:" in text["seen"] and "Detector:" in text["seen"]
    truth = checkout.json("data/sample/sample/usable/test.json")["videos"]["test-0001"]["events"][0][2]
    assert "".join(truth.split()).lower().rstrip(".") in text["said"].lower()
    assert all("Costs$5and$6" in text[name] for name in ("said", "learnt"))
    assert all("syntheticdata" in each.lower() for each in text.values())
    assert "support" in checkout.text("results/sample/tables/main.sample.test.mart.csv")

    checkout.change_params(figures={"learnt": {"y": "loss"}})
    assert checkout.snakemake().jobs == {"draw_figure/learnt"}
    checkout.change_params(figures={"said": {"videos": "nowhere"}})
    failed = checkout.snakemake("results/sample/figures/said.pdf", check=False)
    assert "figures.said: There is no usable video 'nowhere'" in failed.output
    assert not (checkout / "results/sample/figures/said.pdf").exists()


@pytest.mark.parametrize(
    ("figure", "message"),
    [
        ({"kind": "agents", "rows": "env"}, "'env' is not a variant of VLTinT that reads agents"),
        ({"kind": "curves", "videos": "a"}, "has no use for 'videos'"),
        ({"kind": "paragraphs", "rows": "vltnit"}, "Did you mean 'vltint'"),
        ({"kind": "words", "seed": 4}, "has no seed 4"),
        ({"kind": "words", "dataset": "smaple"}, "Did you mean 'sample'"),
    ],
)
def test_a_figure_that_the_study_cannot_give_is_refused_before_any_work(write, figure, message):
    with pytest.raises(InputError, match=message):
        load_study(write("params.yaml", yaml.safe_dump(CUT_DOWN | {"figures": {"mine": figure}})))
