import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from problems.sheets import clean, read_sheet, write_sheet

texts = st.text("ab1=+-@'\",;\t\n é中<", min_size=1, max_size=5).map(clean).filter(bool)


@settings(max_examples=150)
@given(
    header=st.lists(texts, min_size=3, max_size=3, unique=True),
    rows=st.lists(st.tuples(texts, texts, texts), min_size=1, max_size=3),
    name=st.sampled_from(["t.csv", "t.tsv", "t.CSV.gz"]),
)
def test_what_is_written_reads_back_the_same(tmp_path_factory, header, rows, name):
    path = tmp_path_factory.getbasetemp() / name
    write_sheet(path, header, rows)
    sheet = read_sheet(path)
    assert (sheet.header, sheet.rows) == (tuple(header), rows)


def test_a_formula_is_written_as_text_and_a_number_as_a_number(tmp_path):
    cells = ["=1+1", "@SUM(A1)", "-2+3", "+cmd", " =A1", "a;=1", -1.5, "+/-", None]
    write_sheet(tmp_path / "t.csv", ["=name", "b"], [(cell, "x") for cell in cells])
    lines = (tmp_path / "t.csv").read_text().splitlines()
    assert [row[0] for row in csv.reader(lines)] == [
        *["'=name", "'=1+1", "'@SUM(A1)", "'-2+3", "'+cmd", "' =A1"],
        *["a;=1", "-1.5", "+/-", ""],
    ]
    assert '"a;=1",x' in lines


def test_only_a_file_with_accents_gets_a_byte_order_mark(tmp_path):
    write_sheet(tmp_path / "t.csv", ["a", "b"], [])
    assert (tmp_path / "t.csv").read_bytes() == b"a,b\n"
    write_sheet(tmp_path / "t.csv", ["a"], [["é"]])
    assert (tmp_path / "t.csv").read_bytes() == "a\né\n".encode("utf-8-sig")


def test_another_format_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"saved as \.csv"):
        write_sheet(tmp_path / "t.xlsx", ["a"], [["x"]])
