import csv
import json
import re
import shutil
import subprocess

import pytest
from studies import load_study

from vltint.data.annotations import read_annotations, references_of
from vltint.metrics import METRICS
from vltint.reporting import formats, published
from vltint.reporting.escapes import escape_latex
from vltint.reporting.report import mark_repeats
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
        Row("paper", {"C": Cell(99), "R@4": Cell(1)}, "published", "published"),
    ],
)


def test_best_second_deviation_and_significance():
    rows = [
        [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[2:4]]
        for line in formats.markdown(TABLE).splitlines()[2:]
    ]
    assert rows[0] == ["C ↑", "R@4 ↓"]
    assert rows[2:] == [
        ["**30.00** ± 0.50", "<u>9.00</u>"],
        ["<u>20.00</u>†", "**4.00**"],
        ["10.00", "n/a"],
        ["99.00", "1.00"],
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


def test_the_gathered_tables_compile(built, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    (tmp_path / "nasty.tex").write_text(formats.latex_document([formats.latex(TABLE)] * 40))
    every_character = [escape_latex(f"a{chr(point)}b") for point in range(0x2300)]
    (tmp_path / "characters.tex").write_text(formats.latex_document(every_character))
    for source in (tmp_path / "nasty.tex", tmp_path / "characters.tex", built / "results/sample/tables/all.tex"):
        done = subprocess.run(["pdflatex", "-halt-on-error", source], cwd=tmp_path, capture_output=True)
        assert done.returncode == 0, done.stdout.decode("latin-1")


def test_repeated_phrases_are_marked():
    marked = mark_repeats(["A man hits the ball.", "then a man hits the net ."])
    assert [[word for word, repeated in words if repeated] for words in marked] == [[], ["a", "man", "hits", "the"]]


def test_the_report_needs_only_its_frames(built):
    report = (built / "results/sample/report.html").read_text()
    files = [each for each in re.findall(r'(?:src|href)="([^"]*)', report) if not each.startswith(("data:", "#"))]
    assert files and all(file.startswith("frames/") and (built / "results/sample" / file).exists() for file in files)
    assert "'self'" in re.search(r"img-src[^;]*", report)[0]  # or a browser shows none of them
    assert all(part in report for part in ("image/png", 'class="box kept"', 'class="box"', "<b>reference</b>"))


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
