import csv
import gzip
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import networkx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edakit as ek
from problems.bayesnet import (
    Network,
    StructureLearning,
    Table,
    check_output,
    compare,
    example_table,
)
from problems.bayesnet.files import WRITTEN
from problems.bayesnet.formats.json_file import from_json, to_json

STORED = Path(__file__).with_name("network_v1.json")
NAMES = ["<script>x()</script>", 'say "a, b"', "$x$", "=1+1", "年齢", "a\\", "&lt;", "{{ 7 }}"]


def fitted(names, states=("<b>no</b>", "yes")):
    codes = [[row % len(states)] * len(names) for row in range(8)]
    parents = [[], *[[child] for child in range(len(names) - 1)]]
    return Network.fit(Table(names, [states] * len(names), codes), parents, "bic")


texts = st.lists(st.text(st.characters()), min_size=1, max_size=4, unique=True)


@given(texts, texts)
def test_json_keeps_any_names(tmp_path_factory, names, states):
    even = [1 / len(states)] * len(states)
    parents = [[], *[[0]] * (len(names) - 1)]
    tables = [even, *[[even] * len(states)] * (len(names) - 1)]
    network = Network(names, [states] * len(names), parents, tables)
    network.save(path := tmp_path_factory.getbasetemp() / "any.json")
    assert Network.read(path) == network


def test_json_keeps_what_the_data_said():
    data = {"a": ["Yes", "yes", "no"] * 4, "b": ["x", "x", "y"] * 4, "c": ["x", "y"] * 6}
    network = Network.fit(data, [[], [0], [1]], "aic", imposed=[(0, 1)])
    again = from_json(to_json(network))
    assert again == network
    assert again.findings.decisions
    assert (again.findings, again.edge_details) == (network.findings, network.edge_details)


def test_a_stored_version_1_file_opens():
    network = Network.read(STORED)
    assert network.edge_details == [("rain", "street", "imposed", 3.25, 0.9, 1.0)]
    assert network.probabilities("street", {"rain": "yes"}) == {"dry": 0.125, "wet": 0.875}
    assert (network.findings.score_name, network.findings.rows) == ("bic", 40)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 4', "format version 4"),
        ("edakit-network", "other", "not a network that edakit saved"),
        ('"edges":', '"edges"', "line 3: not valid JSON"),
        ('"states"', '"labels"', "no entry for 'states'"),
        ('"parents": []', '"parents": 3', "wrong type"),
        ('["rain"]', '["sun"]', "'sun', a parent of 'street', is no variable"),
        ("0.875", "0.5", "'street' must be probabilities"),
        ("0.125, 0.875", "1", "'street': a table is not a grid"),
        ('"parent": "rain"', '"parent": "sun"', "disagree"),
    ],
)
def test_damaged_json_is_refused(tmp_path, old, new, message):
    (tmp_path / "net.json").write_text(STORED.read_text().replace(old, new))
    with pytest.raises(ValueError, match=rf"net\.json.*{message}"):
        Network.read(tmp_path / "net.json")


@pytest.mark.parametrize("extension", WRITTEN)
def test_every_format_compresses_and_repeats_exactly(tmp_path, extension):
    plain, packed = tmp_path / f"a{extension}", tmp_path / f"B{extension.upper()}.gz"
    for path in (plain, packed):
        fitted(["a", "b"]).save(path)
    assert gzip.decompress(packed.read_bytes()) == plain.read_bytes()


def test_bad_outputs_are_refused(tmp_path):
    (table := tmp_path / "data.csv").write_text("a\n1\n")
    os.link(table, tmp_path / "alias.csv")
    for name, message in [
        ("net.pdf", "extension must be one of .html"),
        ("absent/net.json", "no folder"),
        ("data.csv", "is an input"),
        ("alias.csv", "is an input"),
    ]:
        with pytest.raises(ValueError, match=message):
            check_output(tmp_path / name, inputs=[table])


def test_saving_never_overwrites_the_table_that_was_learned_from(tmp_path):
    (table := tmp_path / "data.csv").write_text("a,b\nx,y\ny,x\n")
    with pytest.raises(ValueError, match="is an input"):
        Network.fit(table, [[], [0]]).save(table)
    assert table.read_text() == "a,b\nx,y\ny,x\n"


def test_edge_csv_has_no_formulas_and_reads_back(tmp_path):
    network = fitted(NAMES)
    network.save(path := tmp_path / "edges.csv")
    rows = list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))
    assert {row["parent"] for row in rows} == {*NAMES[:3], "'=1+1", *NAMES[4:-1]}
    assert float(rows[0]["strength"]) == pytest.approx(network.edge_details[0].strength)
    assert compare(path, network).shd == 0


def test_no_edge_is_taken_for_a_row_of_totals_or_units(tmp_path):
    edges = [("(kg)", "(m)"), ("a", "b"), ("b", "c"), ("c", "d"), ("Total", "d")]
    rows = [f"{parent},{child},{n}" for (parent, child), n in zip(edges, "-1236", strict=True)]
    (tmp_path / "edges.csv").write_text("\n".join(["parent,child,strength", *rows]))
    assert compare(tmp_path / "edges.csv", edges).shd == 0


def test_graphml_keeps_names(tmp_path):
    notices = fitted([*NAMES, "two\nlines", "bell\a"]).save(tmp_path / "net.graphml")
    graph = networkx.read_graphml(tmp_path / "net.graphml")
    assert list(graph) == [*NAMES, "two\nlines", "bell\\x07"]
    assert json.loads(graph.nodes["$x$"]["states"]) == ["<b>no</b>", "yes"]
    assert graph.edges["$x$", "=1+1"]["strength"] > 0
    assert len(notices) == 1


def test_dot_quotes_names(tmp_path):
    fitted(NAMES).save(tmp_path / "net.dot")
    text = (tmp_path / "net.dot").read_text(encoding="utf-8")
    quoted = r'("(?:[^"\\]|\\.)*")'
    edges = [
        tuple(map(json.loads, ends)) for ends in re.findall(rf"(?m)^  {quoted} -> {quoted}", text)
    ]
    assert edges == fitted(NAMES).edges
    assert text.count("dir=none") == len(edges)
    assert 'label="&amp;lt;"' in text


def test_graphviz_draws_the_names(tmp_path):
    if shutil.which("dot") is None:
        pytest.skip("there is no Graphviz on PATH")
    names = [*NAMES, "% smokers", "%3", "\\N", "node"]
    fitted(names).save(tmp_path / "net.dot")
    drawn = subprocess.run(["dot", "-Tsvg", tmp_path / "net.dot"], capture_output=True, check=True)
    texts = ElementTree.fromstring(drawn.stdout).findall(".//{*}text")
    assert sorted(text.text for text in texts) == sorted(names)


def test_svg_and_the_notebook_keep_names_as_text(tmp_path):
    network = fitted([*NAMES, "bell\a"])
    network.save(tmp_path / "net.svg")
    root = ElementTree.parse(tmp_path / "net.svg").getroot()
    assert {*NAMES, "bell\\x07"} <= {text.text for text in root.findall(".//{*}text")}
    assert "<svg" in network._repr_html_()
    assert "<script" not in network._repr_html_()


def test_the_report_has_decisions_and_convergence(tmp_path):
    data = {**example_table(200).to_dict(), "Weight": [None, *(row / 7 for row in range(199))]}
    result = ek.optimize(StructureLearning(data), ek.pbil(), generations=3, seed=1)
    result.best.save(tmp_path / "net.html", history=result.history)
    page = (tmp_path / "net.html").read_text(encoding="utf-8")
    assert "<li>Weight: " in page
    assert "best so far" in page
    assert f"{result.value:,.2f}" in page
    assert not re.search(r'(src|href)="(?!#)', page)
