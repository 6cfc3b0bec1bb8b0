"""Tables with published rows, and with columns of text, from their declarations."""

import json

import pytest
import yaml
from manual import example_blocks
from pages import overfull_boxes
from studies import load_study

from vltint import InputError
from vltint.reporting import csv, latex, markdown
from vltint.reporting.tables import score_table

TYPED = {"published": "PDVC", "source": "PDVC, Table 3", "protocol": "mart", "scores": {"CIDEr": 2000, "B@4": 0.001}}


@pytest.fixture
def declare(checkout, monkeypatch):
    """The sample's test split stands in for ae-test: it has that split's fingerprint, and all its training videos."""
    monkeypatch.chdir(checkout.root)
    for path in checkout.root.glob("results/sample/evaluations/sample/*/*/scores.test.json"):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"references": "4e740ad4"}))
    counts = checkout.json(coverage := "data/sample/sample/coverage.json")
    counts["splits"]["train"] |= {"usable": 10009, "videos": 10009}
    (checkout / coverage).write_text(json.dumps(counts))

    def table(settings, name="mine", **params):
        checkout.change_params(tables={name.split(".")[0]: {"splits": "test"} | settings}, **params)
        return score_table(load_study(checkout / "params.yaml"), name)

    return table


def from_the_manual(name):
    (declared,) = (
        each
        for block in example_blocks("tables.md", "yaml")
        if (each := yaml.safe_load(block).get("tables", {}).get(name))
    )
    return declared | {"splits": "test"}


def test_the_supplements_first_table_comes_from_one_declaration(declare, tmp_path):
    table = declare(from_the_manual("ham"))
    lines = [line for line in latex(table).splitlines() if line.endswith(r"\\")]
    assert lines[0].startswith(r"\raggedright Attention & B@4$\uparrow$")
    assert [line.partition(" & ")[2] for line in lines[1:]] == [
        r"\underline{14.34} & \underline{17.85} & \underline{30.69} & \textbf{36.74} & 6.50 \\",
        r"13.95 & 17.69 & \textbf{31.13} & 36.17 & \textbf{4.21} \\",
        r"\textbf{14.50} & \textbf{17.97} & \textbf{31.13} & \underline{36.56} & \underline{4.75} \\",
    ]
    assert "Protocol: vltint" in table.caption and "not measured here" in latex(table)
    assert overfull_boxes([latex(table)], tmp_path) == []


def test_a_comparison_has_groups_typed_rows_and_a_venue(declare, tmp_path):
    declared = from_the_manual("comparison")
    declared["rows"][1]["rows"][1]["row"] = "env"
    table = declare(declared)
    assert [(heading, len(rows)) for heading, rows in table.sections] == [("Earlier work", 3), ("Ours", 2)]
    assert [row.texts.get("Venue") for row in table.rows] == ["ACL 2020", "NeurIPS 2020", "AAAI 2023", None, None]
    assert [table.notes_on(row) for row in table.rows[1:3]] == [
        ["published"],
        ["published", "vltint protocol", "not ranked"],
    ]
    assert r"$\lambda=0.5$" in latex(table) and r"\cite{lei2020mart}" in latex(table) and "λ=0.5" in markdown(table)
    assert overfull_boxes([latex(table)], tmp_path) == []


@pytest.mark.parametrize(
    ("protocol", "ranks"), [("mart", ["best", None]), ("coco", [None, None]), ("unknown", [None, None])]
)
def test_a_typed_row_is_ranked_under_the_tables_protocol_alone(declare, protocol, ranks):
    table = declare({"rows": [TYPED | {"protocol": protocol}, "vltint"], "metrics": "C"})
    assert [table.rank(row, table.columns[0]) for row in table.rows] == ranks
    assert "PDVC, Table 3" in table.paragraph and "PDVC, Table 3" in csv(table)


def test_published_rows_take_the_marks_in_the_main_table(declare):
    table = declare({}, "main.sample.test.mart")
    for column in table.columns[:5]:  # Div@2 was not published
        scored = [row for row in table.rows if row.cells.get(column.name)]
        best = (max if column.better == "higher" else min)(scored, key=lambda row: row.cells[column.name].mean)
        assert table.rank(best, column) == "best"
    assert any(table.rank(row, column) for row in table.rows if row.kind == "published" for column in table.columns)


def test_columns_come_from_settings_or_by_hand_and_stay_text(declare):
    columns = [
        {"name": "Agents", "setting": "model.streams", "tick": "agents"},
        {"name": "Width", "setting": "model.width"},
        {"name": "$5", "values": {"env": "✓", "vltint": r"\bad"}},
    ]
    table = declare({"rows": ["vltint", "env"], "columns": columns, "names": False, "metrics": "C", "decimals": 0})
    assert [list(row.texts.values()) for row in table.rows] == [[True, "16", r"\bad"], [False, "16", True]]
    assert r"\checkmark & 16 & {\textbackslash}bad" in latex(table) and "Environment" not in latex(table)
    assert table.columns[0].decimals == 0


def test_an_optional_table_takes_no_row_of_the_users_from_the_main_one(checkout):
    from vltint.reporting import catalogue

    systems = {name: {"sample": {"test": "file.json"}} for name in ("A", "B")}
    checkout.change_params(systems=systems, tables={"mine": {"rows": ["A", "B"], "optional": True}})
    study = load_study(checkout / "params.yaml")
    assert {"A", "B"} <= {line.row for line in catalogue.lines(study, catalogue.plans(study)["main.sample.test.mart"])}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rows": ["mart-coot"]}, "write {published: mart-coot}"),
        ({"rows": [{"published": "mrat"}]}, "Did you mean 'mart'"),
        ({"rows": [{"published": "textkg"}]}, "No scores of 'textkg' were published against the references"),
        ({"rows": [TYPED | {"source": None}]}, "source: ..., protocol"),
        ({"rows": [TYPED | {"scores": {"SPICE": 1}}]}, "no metric 'SPICE'"),
        ({"rows": [TYPED | {"scores": {"tset": {"C": 1}}}]}, "Did you mean 'test'"),
        ({"rows": [TYPED], "splits": ["val", "test"]}, "by split"),
        ({"rows": "env", "columns": {"name": "L", "setting": "model.layer"}}, "Did you mean 'model.layers'"),
        ({"rows": "env", "columns": {"name": "L", "values": {"evn": 1}}}, "Did you mean 'env'"),
        ({"rows": "env", "caption": {"latex": "see \ref{a}"}}, "single quotes"),
        ({"rows": "env", "caption": {"latex": "5% more"}}, "hide the rest"),
    ],
)
def test_a_wrong_declaration_names_its_cause(declare, settings, message):
    with pytest.raises(InputError) as raised:
        declare(settings)
    assert message in str(raised.value)
