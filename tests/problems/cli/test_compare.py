import json

import pytest

from problems.bayesnet import example_network
from problems.cli import main


@pytest.fixture
def files(tmp_path):
    truth = example_network()
    truth.save(tmp_path / "truth.bif.gz")
    edges = [edge for edge in truth.edges if edge != ("Usage", "Bill")] + [("Area", "Leaves")]
    (tmp_path / "guess.csv").write_text("From;To\n" + "".join(f"{a};{b}\n" for a, b in edges))
    return [str(tmp_path / "guess.csv"), str(tmp_path / "truth.bif.gz")]


def test_it_lists_the_edges_that_differ(files, capsys):
    assert main(["compare", *files]) == 0
    out = capsys.readouterr().out
    assert out.startswith("SHD 3: 1 extra, 1 missing, 1 directed differently; 14 the same\n")
    assert "guess.csv:\n  Area -> Leaves\n" in out
    assert "truth.bif.gz:\n  Usage -> Bill\n" in out
    assert "Bill -- Discount  (reference: Discount -> Bill)" in out


def test_json_is_one_object(files, capsys):
    assert main(["compare", *files, "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["shd"], report["precision"], report["directed_recall"]) == (3, 15 / 16, 14 / 16)
    assert report["extra"] == [["Area", "->", "Leaves"]]


def test_a_table_in_place_of_edges_is_one_clear_line(files, tmp_path, capsys):
    (tmp_path / "data.csv").write_text("a,b\nx,y\n")
    assert main(["compare", str(tmp_path / "data.csv"), files[1]]) == 1
    assert capsys.readouterr().err.endswith("needs the columns parent and child\n")
