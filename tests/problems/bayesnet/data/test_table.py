import csv
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from problems.bayesnet.data.table import MISSING, Table


def states_of(cells, name="x", **options):
    table = Table.read({name: cells, "other": [i % 2 for i in range(len(cells))]}, **options)
    return dict(zip(table.names, table.states, strict=True)).get(name), kinds(table)


def kinds(table):
    return [decision.kind for decision in table.decisions]


def test_reference_tables_come_out_as_a_plain_read_gives_them(shared):
    for path in sorted((shared / "tables").glob("*.csv")):
        header, *rows = csv.reader(path.read_text().splitlines())
        table = Table.read(path, keep_missing=True)
        plain = [list(column) for column in zip(*rows, strict=True)]
        assert table.to_dict() == dict(zip(map(str.strip, header), plain, strict=True)), path
        assert table.sizes.tolist() == [len(set(column)) for column in plain]
        assert set(kinds(table)) <= {"constant", "ordered"}


def test_labels_stay_text(tmp_path):
    labels = ["None", "NA", "01", "1", "TRUE", "nan", "?", "1.10", "1.1"]
    (tmp_path / "t.csv").write_text("a,b\n" + "".join(f"{label},x\n" for label in labels * 2))
    assert Table.read(tmp_path / "t.csv", keep_missing=True).to_dict()["a"] == labels * 2


@pytest.mark.parametrize(
    ("cells", "states"),
    [
        (["Yes", "yes", "YES", "yes", "No", "no", "NO", "no"], ("no", "yes")),
        (["Y", "y", "y", "n", "N", "n"], ("n", "y")),
        (["New York", "New York", "new  york", "Oslo"], ("New York", "Oslo")),
        (["fine", "fine", "fine.", "\uff46ine", "bad"], ("bad", "fine")),
    ],
)
def test_spellings_of_one_word_are_merged(cells, states):
    assert states_of(cells) == (states, ["merged"])
    kept, decisions = states_of(cells, keep_spelling="x")
    assert (sorted(kept), decisions) == (sorted(set(cells)), [])


@pytest.mark.parametrize(
    "cells",
    [
        ["AA", "Aa", "aa"],
        ["AABB", "AaBb", "aabb"],
        ["A/A", "A/a", "a/a"],
        ["A", "a"],
        ["MW", "mW"],
        ["1.1", "1.10"],
    ],
)
def test_labels_whose_spelling_has_a_meaning_are_kept_apart(cells):
    assert states_of(cells) == (tuple(cells), ["kept apart"])
    assert len(states_of(cells, merge_spelling="x")[0]) == 1


def test_a_blank_is_unknown_until_the_user_says_otherwise():
    data = {"a": ["x", "", "?", "y", None], "b": [1, 2, 3, 1, 2]}
    assert Table.read(data).to_dict()["a"] == ["x", None, None, "y", None]
    assert Table.read(data, keep_missing="a").to_dict()["a"] == ["x", MISSING, "?", "y", MISSING]
    assert Table.read(data, keep_missing="b") == Table.read(data)
    assert Table.read(data, missing="?", keep_missing=True).states[0] == ("x", "y", MISSING)
    assert Table.read(data, states={"a": ["x", "y", "?"]}).codes[:, 0].tolist() == [0, -1, 2, 1, -1]
    dropped = Table.read(data, missing=["?", 2], drop_missing=True)
    assert dropped.to_dict() == {"a": ["x", "y"], "b": [1, 1]}
    assert "dropped 3 rows" in str(dropped.decisions[0])
    assert Table.read(data, exclude="a", drop_missing=True).rows == 5


def test_a_measurement_is_binned_by_quantiles():
    cells = [index / 4 for index in range(1, 41)]
    quartiles = ("(-inf, 2.5]", "(2.5, 5]", "(5, 7.5]", "(7.5, inf)")
    assert states_of(cells, bins=4) == (quartiles, ["binned"])
    assert states_of([str(cell).replace(".", ",") for cell in cells], bins=4)[0] == quartiles
    assert states_of([*cells, "n/a", ""], bins=4)[0] == quartiles
    assert states_of([*cells, "n/a", ""], keep_missing=True)[0] == (*quartiles, "n/a", MISSING)
    assert states_of(cells, bins=2)[0] == ("(-inf, 5]", "(5, inf)")
    assert states_of(cells, bins={"x": [99, 1]})[0] == ("(-inf, 1]", "(1, 99]", "(99, inf)")
    assert len(states_of(cells, categorical="x")[0]) == 40
    assert states_of([0] * 300 + cells, bins=4)[0] == ("(-inf, 0]", "(0, inf)")
    assert states_of([99] * 300 + cells, bins=4)[0] == ("(-inf, 10]", "(10, inf)")


@given(
    st.lists(st.floats(-1e30, 1e30), min_size=2, max_size=40),
    st.integers(2, 6),
)
def test_bins_are_ordered_never_empty_and_code_their_own_data_again(values, bins):
    table = Table.read({"x": values}, bins={"x": bins})
    codes = table.codes[np.argsort(values), 0]
    assert (np.diff(codes) >= 0).all()
    assert len(set(codes)) == table.sizes[0] <= bins
    assert Table.read({"x": values}, like=table) == table


@pytest.mark.parametrize(
    ("name", "cells", "size", "kind"),
    [
        ("x", list(range(63)) * 8, 0, []),
        ("x", list(range(1, 13)) * 8, 0, []),
        ("x", [f"disease{index}" for index in range(63)] * 3, 63, []),
        ("x", [f"{index:05}" for index in range(0, 900, 30)] * 5, 30, []),
        ("x", [0.5, 1, 2.5] * 9, 3, []),
        ("age", list(range(18, 70)) * 5, 0, []),
        ("income", list(range(20_000, 90_000, 777)), 0, []),
        ("paid", list(range(100, 900, 7)) * 2, 0, []),
        ("x", list(range(100, 200)), None, ["identifier"]),
        ("x", [f"R{index}" for index in range(30)], None, ["identifier"]),
        ("phone", list(range(790_000_000, 791_000_000, 9973)), None, ["identifier"]),
        ("patientID", list(range(100, 900, 7)) * 3, None, ["subject", "identifier"]),
        ("site_id", [3, 5, 8] * 9, 3, []),
        ("x", ["same"] * 9, 1, ["constant"]),
    ],
)
def test_each_sort_of_column_is_recognised(name, cells, size, kind):
    states, decided = states_of(cells, name)
    assert (None if states is None else len(states), decided) == (size, kind)
    assert len(states_of(cells, name, categorical=name)[0]) == len(set(cells))


def test_a_doubtful_mark_in_a_measurement_is_told_and_can_be_settled():
    data = {"x": ["900", *(f"{index}.000" for index in range(1, 30))], "y": ["2,5", "3,5"] * 15}
    assert kinds(Table.read(data)) == ["decimal mark"]
    assert Table.read(data, decimal=",", bins=2).states[0] == ("(-inf, 14000]", "(14000, inf)")


def test_states_are_in_their_natural_order():
    assert states_of(["10", "", "b", "9", "-1", "a"], keep_missing=True)[0] == (
        "-1",
        "9",
        "10",
        "a",
        "b",
        MISSING,
    )


def test_columns_are_chosen_and_states_declared():
    data = {"a": ["low", "High", ""], "b": [1.0, 2.0, 1.0], "c": list("xyz")}
    table = Table.read(
        data,
        columns=["b", "a"],
        states={"a": ["low", "mid", "high"], "b": [2, 1]},
        keep_missing=True,
    )
    assert table.names == ("b", "a")
    assert table.states == (("2", "1"), ("low", "mid", "high", MISSING))
    assert table.codes.tolist() == [[1, 0], [0, 2], [1, 3]]
    assert Table.read(table, exclude="b").states == table.states[1:]
    assert Table.read(table, drop_missing=True).to_dict() == {"b": [1, 2], "a": ["low", "high"]}
    assert MISSING not in Table.read(table, drop_missing=True).states[1]


def test_counts_give_what_the_repeated_rows_would(tmp_path):
    values, counts = np.arange(30) / 2, np.arange(30) % 7 * np.arange(30)
    table = Table.read({"x": values, "n": counts}, counts="n")
    repeated = Table.read({"x": np.repeat(values, counts)})
    assert (table.rows, table.to_dict()) == (counts.sum(), repeated.to_dict())
    table.write(tmp_path / "t.csv")
    assert Table.read(tmp_path / "t.csv") == repeated


def test_every_kind_of_source_gives_the_same_table(tmp_path):
    data = {"a": [1, None, 2, 1], "b": ["x ", "y", None, "x"], "c": [True, False, True, None]}
    (tmp_path / "t.csv").write_text("a,b,c\n1,x,True\n,y,False\n2,,True\n1,x,\n")
    rows = list(zip(*data.values(), strict=True))
    sources = [
        data,
        pd.DataFrame(data, index=[9, 3, 3, 1]),
        pd.DataFrame(data).convert_dtypes(),
        pd.DataFrame(data).astype({"a": "category"}),
        pd.DataFrame(data).assign(a=np.array([1, pd.NA, "2", 1.0], object)),
        pl.DataFrame(data),
        pl.DataFrame(data).cast({"a": pl.Float32, "b": pl.Categorical}),
        [dict(zip(data, row, strict=True)) for row in rows],
    ]
    expected = Table.read(tmp_path / "t.csv")
    for source in sources:
        assert Table.read(source) == expected
    assert Table.read(rows, names=list(data)) == expected
    assert pickle.loads(pickle.dumps(expected)) == expected


def test_typed_columns():
    frame = pd.DataFrame(
        {
            0: pd.Categorical(["high", "low"] * 2, ["low", "unused", "high"], ordered=True),
            "q": pd.qcut([1, 2, 30, 40], 2),
            "f": np.array([0.1, 0.2, np.nan, np.nan], np.float32),
            "day": pd.to_datetime(["2024-01-31", None] * 2),
        }
    )
    table = Table.read(frame)
    assert dict(zip(table.names, table.states, strict=True)) == {
        "0": ("low", "high"),
        "q": ("(0.999, 16.0]", "(16.0, 40.0]"),
        "f": ("0.1", "0.2"),
        "day": ("2024-01-31",),
    }
    enum = pl.DataFrame({"e": pl.Series(["a", "z"], dtype=pl.Enum(["z", "a"]))})
    assert Table.read(enum).states == (("z", "a"),)
    assert Table.read(np.array([[5, 0], [7, 1]])).to_dict() == {"X0": [5, 7], "X1": [0, 1]}
    assert states_of(pd.Categorical(list(range(100, 130)) * 2))[1] == []


def test_other_data_is_coded_against_known_states_and_bins():
    known = Table.read(
        {"x": np.arange(1, 41) / 4, "y": ["yes", "no"] * 20, "g": ["AA", "Aa"] * 20}, bins=4
    )
    new = {"extra": [1, 2], "g": ["Aa", "AA"], "y": ["YES", "no"], "x": [2.5, 1e9]}
    assert Table.read(new, like=known).codes.tolist() == [[0, 1, 1], [3, 0, 0]]
    assert Table.read(Table.read(new), like=known) == Table.read(new, like=known)
    assert Table.read({"x": [6]}, like=known, unknown=["y", "g"]).codes.tolist() == [[2, -1, -1]]
    with pytest.raises(ValueError, match="no column 'y'"):
        Table.read({"x": [6]}, like=known)
    with pytest.raises(ValueError, match="row 2: 'aa' in column 'g' is none of its states"):
        Table.read(new | {"g": ["AA", "aa"]}, like=known)
    assert Table.read(new | {"x": [None, 1]}, like=known).codes[:, 0].tolist() == [-1, 0]


@pytest.mark.parametrize("name", ["t.csv", "t.tsv.gz"])
def test_a_written_table_reads_back(tmp_path, name):
    table = Table.read({"=a": ["=1+1", 'say "hi", é', None], "b": ["(1, 2]", "-x", None]})
    table.write(tmp_path / name)
    assert Table.read(tmp_path / name) == table


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ({"a": []}, {}, "no rows"),
        ({}, {}, "no columns"),
        ({"a": [1, 2], "b": [1]}, {}, "column 'b' has 1 rows"),
        ([[1, 2], [1]], {}, "row 2: 1 cells"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), {}, "duplicate name 'a'"),
        (np.zeros(3), {}, "must be 2-D"),
        (np.zeros((3, 2)), {"names": ["a"]}, "names has 1 entries"),
        ({"a": [[1], [2]]}, {}, "one plain value"),
        (7, {}, "a table is a path"),
        ({"age": [1]}, {"columns": "Age"}, "no column 'Age' .* did you mean 'age'"),
        ({"a": [1]}, {"exclude": "a"}, "no column is left"),
        ({"a": [1]}, {"bins": 1}, "bins must be"),
        ({"a": [1]}, {"bins": {"a": [np.nan]}}, "finite numbers"),
        ({"a": ["x"]}, {"bins": {"a": 2}}, "holds no numbers"),
        ({"a": [1]}, {"bins": {"a": 2}, "categorical": "a"}, "both bins and categorical"),
        ({"a": ["x"]}, {"states": {"a": ["x", "x"]}}, "different labels"),
        ({"a": [1], "n": [1.5]}, {"counts": "n"}, "row 1: a count in column 'n'"),
        ({"a": [1], "n": [None]}, {"counts": "n"}, "row 1: a count in column 'n'"),
        ({"a": [1], "n": [0]}, {"counts": "n"}, "every count is 0"),
        ({"a": [1, 1, None], "b": [None, None, 1]}, {"drop_missing": True}, "most often in 'b'"),
        ({"a": np.arange(33_000)}, {"categorical": "a"}, "the limit is 32,767"),
        ({"a": [1]}, {"sheet": "x"}, "for files only"),
    ],
)
def test_bad_input_is_refused_with_its_cause(source, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Table.read(source, **options)


@pytest.mark.parametrize("codes", [[[2]], [[-2]], [[0.5]], [[65_536]], [[0, 0]]])
def test_a_table_checks_its_codes(codes):
    with pytest.raises(ValueError, match="code"):
        Table(["a"], [["x", "y"]], codes)


@pytest.mark.parametrize(("odd", "told"), [(-99, True), (999, True), (-1, True), (99, False)])
def test_a_likely_code_for_a_missing_measurement_is_pointed_out(odd, told):
    _, found = states_of([*range(18, 90), odd] * 3, "age")
    assert ("lone value" in found) == told
