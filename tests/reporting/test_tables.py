import csv
import json
import re

import pytest
from pages import compile_latex, overfull_boxes
from studies import load_study

from vltint.config.shipped import CITATIONS
from vltint.data.annotations import read_annotations, references_of
from vltint.metrics import METRICS
from vltint.reporting import formats, published
from vltint.reporting.escapes import escape_latex
from vltint.reporting.examples import mark_repeats
from vltint.reporting.table import Cell, Column, Row, Table
from vltint.reporting.tables import score_table

AE_TEST = "4e740ad4"
NASTY = r"=[x] 50% & $a_b$ #1 \input{/dev/null} ~^ <b>|é視"
TABLE = Table(
    "t",
    NASTY,
    "Caption.",
    [Column("C"), Column("R@4", "lower")],
    [
        Row("first", {"C": Cell(30, 0.5), "R@4": Cell(9)}),
        Row(NASTY, {"C": Cell(20, p=0.01), "R@4": Cell(4, p=0.2)}, "given"),
        Row("[third]", {"C": Cell(10), "R@4": None}),
        Row("paper", {"C": Cell(99, league="coco"), "R@4": Cell(5)}, "published", "published"),
    ],
)


def test_best_second_deviation_and_significance():
    rows = [
        [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[2:4]]
        for line in formats.markdown(TABLE).splitlines()[2:]
    ]
    assert rows[0] == ["C ↑", "R@4 ↓"]
    assert rows[2:] == [
        ["**30.00** ± 0.50", "9.00"],
        ["<u>20.00</u>†", "**4.00**"],
        ["10.00", "n/a"],
        ["99.00", "<u>5.00</u>"],
    ]


def test_a_mean_of_one_run_lines_up_with_the_means_of_several():
    cells = [line.split(" & ")[-2:] for line in formats.latex(TABLE).splitlines() if line.endswith(r"\\")][1:]
    assert [r"\hphantom" in cider for cider, _ in cells] == [False, True, True, True]
    assert not any(r"\hphantom" in repetition for _, repetition in cells)


def test_names_stay_text():
    assert "<b>|" not in formats.html(TABLE) and r"\input{" not in formats.latex(TABLE)
    rows = list(csv.DictReader(formats.csv(TABLE).splitlines()))
    assert (rows[1]["model"], rows[0]["C sd"], rows[2]["R@4"]) == ("'" + NASTY, "0.5", "")


def test_latex_spells_dashes_and_accents_and_numbers_the_rest():
    assert (
        escape_latex("2019–2023 Łódź α 視 ---")
        == r"2019{\textendash}2023 {\L}\'od\'z \ensuremath{\alpha} (U+8996) -{}-{}-"
    )


def test_every_character_compiles(tmp_path):
    every_character = [escape_latex(f"a{chr(point)}b") for point in (*range(0x2300), *range(0x2713, 0x2719))]
    assert overfull_boxes([formats.latex(TABLE), "\n\n".join(every_character)], tmp_path) == []


def test_every_table_of_a_study_fits_the_page_and_they_compile_together(built, tmp_path):
    folder = built / "results/sample/tables"
    tables = [file.read_text() for file in folder.glob("*.tex") if file.stem != "all"]
    assert len(tables) > 10 and overfull_boxes(tables, tmp_path) == []
    assert "Overfull" not in compile_latex(folder / "all.tex", tmp_path)
    assert "Models were trained on all 14" in (folder / "notes/main.sample.val.mart.tex").read_text()
    assert "also picked the epoch" in (folder / "main.sample.val.mart.tex").read_text()


def test_repeated_phrases_are_marked():
    marked = mark_repeats(["A man hits the ball.", "then a man hits the net ."])
    assert [[word for word, repeated in words if repeated] for words in marked] == [[], ["a", "man", "hits", "the"]]


def test_the_report_needs_only_its_frames(built):
    report = (built / "results/sample/report.html").read_text()
    files = [each for each in re.findall(r'(?:src|href)="([^"]*)', report) if not each.startswith(("data:", "#"))]
    assert files and all(file.startswith("frames/") and (built / "results/sample" / file).exists() for file in files)
    assert "'self'" in re.search(r"img-src[^;]*", report)[0]  # or a browser shows none of them
    assert all(part in report for part in ("image/png", 'class="box kept"', 'class="box"', "<b>Reference</b>"))


@pytest.mark.parametrize(
    ("references", "trained_on", "total", "quoted"),
    [
        (AE_TEST, 9900, 10009, True),
        (AE_TEST, 9000, 10009, False),
        (AE_TEST, 14, 14, False),
        ("other", 10009, 10009, False),
    ],
)
def test_published_rows_need_the_real_data_nearly_whole(checkout, monkeypatch, references, trained_on, total, quoted):
    monkeypatch.chdir(checkout.root)
    scores, coverage = (
        "results/sample/evaluations/sample/vltint/seed0/scores.test.json",
        "data/sample/sample/coverage.json",
    )
    (checkout / scores).write_text(json.dumps(checkout.json(scores) | {"references": references}))
    counts = checkout.json(coverage)
    counts["splits"]["train"] |= {"usable": trained_on, "videos": total}
    (checkout / coverage).write_text(json.dumps(counts))
    study = load_study(checkout / "params.yaml")
    shown = {
        p: {row.name for row in score_table(study, f"main.sample.test.{p}").rows if row.kind == "published"}
        for p in ("mart", "vltint")
    }
    assert ("mart" in shown["mart"], "vltint" in shown["vltint"]) == (quoted, quoted)
    assert "vltint" not in shown["mart"] and "mart" not in shown["vltint"]


def test_published_figures_match_their_source(shared):
    def fingerprint(pattern, split=None):
        return references_of(
            read_annotations(path, split) for path in sorted(shared.glob(f"data/*/annotations/{pattern}"))
        ).fingerprint

    splits = {
        "ae-test": fingerprint("*_test_?.json"),
        "ae-val": fingerprint("anet_*_val_?.json"),
        "val": fingerprint("*trainval.json", "val"),
    }
    expected = {
        (splits[row["split"]], row["protocol"], row["system"]): {m: float(row[m]) for m in METRICS if row.get(m)}
        for row in csv.DictReader((shared / "published.csv").read_text().splitlines())
    } | {(splits["val"], "mart", "textkg"): {"C": 75.9}}  # from its paper's Table 1, which that file lacks
    assert {
        (each.references, each.protocol, name): row.scores
        for each in published.built_in()
        for name, row in each.rows.items()
    } == expected


def test_every_built_in_citation_is_in_the_bibliography():
    cited = {row.cite for each in published.built_in() for row in each.rows.values()}
    assert cited <= set(re.findall(r"@\w+\{(\w+),", CITATIONS.read_text()))
