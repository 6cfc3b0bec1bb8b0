"""Any table fits its page, and its marks tell the truth."""

import random
import re
from dataclasses import replace

import pytest
from pages import overfull_boxes

from vltint.reporting import Cell, Column, Row, Table, latex
from vltint.reporting.legend import captioned
from vltint.reporting.table import Look, Verbatim

NAMES = [
    "MART",
    "Transformer-XLRG",
    "W" * 30,
    "A_very_long_system_name_2026_x",
    "Environment + scene words, wide",
    "視覚言語モデル",
    Verbatim.of("λ = 0.5", r"$\lambda = 0.5$ \cite{a}"),
]
NOTES = ["", "", "", "published", "own events; 2456/2457 videos", "one reference, 2444 videos"]
METRICS = ["B@4", "M", "C", "R", "R@4", "Div@2", "AMetricWithQuiteALongName"]


def any_table(seed):
    draw = random.Random(seed)
    groups = draw.choice([[""], [""], ["ae-val", "ae-test"], ["ActivityNet Captions ae-test", "YouCook2 val", "Mine"]])
    metrics, decimals = METRICS[: draw.randint(1, 7)], draw.choice([1, 2, 2])
    columns = [
        Column(f"{group} {name}".strip(), decimals=decimals, group=group) for group in groups for name in metrics
    ]
    spread = draw.choice([{}, {"deviation": 10.5}, {"deviation": 0.2}, {"interval": (10.1, 99.9)}])
    texts, top = draw.choice([[], ["Venue"], ["Env.", "Agents", "Words"]]), draw.choice([40, 1000])

    def row(name):
        cells = {each.name: Cell(draw.uniform(0, top), p=draw.random() / 9, **spread) for each in columns}
        values = {text: draw.choice([True, False, "CVPR 2023"]) for text in texts if draw.random() < 0.9}
        group, cite = (
            draw.choice([None, None, "Earlier work on video paragraph captioning"]),
            draw.choice(["", "", "a"]),
        )
        return Row("x", cells, "ours", draw.choice(NOTES), {}, name, cite, group, draw.random() < 0.2, values)

    look = Look(draw.choice(["auto", "auto", "page", *["column"] * (len(texts) < 3 and len(groups) < 3)]))
    rows = [row(name) for name in draw.sample(NAMES, draw.randint(1, 3))]
    return Table("t", "Results", "", columns, rows, text_columns=texts, shows_names=draw.random() < 0.6, look=look)


def test_any_table_fits_without_scaling_or_small_type(tmp_path):
    tables = [any_table(seed) for seed in range(150)]
    written = list(map(latex, tables))
    assert not any(re.search(r"resizebox|scalebox|scriptsize|\\tiny", each) for each in written)
    for table, text in zip(tables, written, strict=True):
        assert table.look.width == "auto" or ("{table*}" in text) == (table.look.width == "page")
    assert overfull_boxes(written, tmp_path) == []


def test_the_papers_usual_table_takes_one_column():
    columns = [Column(name) for name in METRICS[:5]]
    rows = [
        Row(name, {each.name: Cell(30 + len(name)) for each in columns}) for name in ("Vanilla Transformer", "MART")
    ]
    assert r"\begin{table}" in latex(Table("t", "Results", "", columns, rows))


def test_a_caption_keeps_to_40_words_and_loses_no_mark():
    cells = [{"C": Cell(score, 1, 0.01), "R@4": Cell(0, is_fixed=True)} for score in (1, 2, 3)]
    rows = [Row(str(number), each, is_doubtful=True) for number, each in enumerate(cells)]
    title = "Ablation of the source of scene words on ActivityNet Captions (ae-test)"
    table = captioned(Table("t", title, "", [Column("C"), Column("R@4")], rows), True, "mart", [3], "VLTinT")
    assert len(f"Table 1: {title} {table.caption}".split()) <= 40 and table.caption.startswith("Synthetic")
    assert all(mark in " ".join([table.caption, *table.foot]) for mark in ("Bold", "±", "†", "‡", "§"))


@pytest.mark.parametrize("seed", range(30))
def test_no_mark_stands_on_a_number_that_a_comparable_row_beats(seed):
    draw, column = random.Random(seed), Column("C", ["higher", "lower"][seed % 2])
    kinds = draw.choices(["ours", "given", "control", "published"], k=6)
    rows = [Row(str(n), {"C": Cell(draw.randint(1, 9))}, kind) for n, kind in enumerate(kinds)]
    apart = [Row("far", {"C": Cell(score, league="coco protocol")}, "published") for score in (0, 10)]
    table, sign = Table("t", "", "", [column], [*apart, *rows]), -1 if seed % 2 else 1
    for row in rows:
        better = {each.cells["C"].mean for each in rows if sign * each.cells["C"].mean > sign * row.cells["C"].mean}
        assert table.rank(row, column) == {0: "best", 1: "second"}.get(len(better))
    assert [(table.rank(row, column), table.notes_on(row)) for row in apart] == [(None, ["not ranked"])] * 2
    assert [replace(table, rows=apart).rank(row, column) for row in apart][::sign] == [None, "best"]
