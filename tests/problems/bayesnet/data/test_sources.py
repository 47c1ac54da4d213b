import gzip
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from problems.bayesnet import Table, TableWarning
from problems.sheets import reading

WALK = {"rain": ["no", "yes", None, "no"] * 5, "hours": [1.5 + i for i in range(20)]}


@pytest.mark.parametrize(
    "save",
    [
        lambda frame, path: frame.set_axis(list("abcd") * 5).to_parquet(path),
        lambda frame, path: frame.to_feather(path),
        lambda frame, path: frame.astype({"rain": "category"}).to_stata(path, write_index=False),
        lambda frame, path: frame.astype({"rain": "category"}).to_stata(
            path, write_index=False, version=118
        ),
        lambda frame, path: pyreadstat.write_sav(frame, path),
        lambda frame, path: pyreadstat.write_xport(frame, path),
    ],
)
def test_a_typed_file_is_known_by_its_content(tmp_path, save):
    save(pd.DataFrame(WALK), path := tmp_path / "walk.csv")
    assert Table.read(path) == Table.read(WALK)
    with pytest.raises(ValueError, match="takes no delimiter"):
        Table.read(path, delimiter=";")


def test_value_labels_are_states_and_declared_gaps_are_unknown(tmp_path):
    frame = pd.DataFrame(
        {"mood": [3, 1, 2, 9] * 6, "age": [*range(20, 66, 2), 99], "rating": [1, 2, 3, 4, 5, 5] * 4}
    )
    labels = {
        "mood": {1: "low", 2: "fair", 3: "high", 9: "refused"},
        "age": {99: "refused"},
        "rating": {1: "poor", 5: "good"},
    }
    pyreadstat.write_sav(
        frame,
        tmp_path / "t.sav",
        variable_value_labels=labels,
        missing_ranges={"mood": [9], "age": [99]},
        variable_measure={"mood": "ordinal"},
    )
    table = Table.read(tmp_path / "t.sav")
    assert table.states == (("low", "fair", "high"), (), ("1 poor", "2", "3", "4", "5 good"))
    assert table.ordered == (0, 2)
    assert table.to_dict()["mood"][:4] == ["high", "low", "fair", None]
    assert np.isnan(table.numbers(1)[-1])


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
@pytest.mark.parametrize(
    ("labels", "unknown"),
    [
        ({98: "Refused"}, [98]),
        ({-9: "-9. Refused", -1: "Inapplicable", 41: "Not asked"}, [-9, -1, 41]),
        ({0: "None", 90: "90 or more", 99: "Don't know"}, [99]),
        ({0: "Cold", 50: "Neutral", 100: "Warm", 998: "Don't know"}, [998]),
    ],
)
def test_a_labelled_code_among_measurements_is_unknown(tmp_path, write, labels, unknown):
    hours = [*range(2, 62, 2), *labels]
    write(pd.DataFrame({"x": hours}), path := tmp_path / "t", variable_value_labels={"x": labels})
    with pytest.warns(TableWarning, match="as unknown, as the file labels their codes"):
        table = Table.read(path)
    np.testing.assert_equal(table.numbers(0), [np.nan if x in unknown else x for x in hours])


def test_a_list_of_codes_that_lacks_some_labels_stays_a_category(tmp_path):
    labels = {"job": {code: f"trade {code}" for code in range(20)}}
    frame = pd.DataFrame({"job": [*range(35)] * 3})
    pyreadstat.write_sav(frame, path := tmp_path / "t.sav", variable_value_labels=labels)
    table = Table.read(path)
    assert (table.sizes.tolist(), table.is_complete, table.ordered) == ([35], True, ())


def test_a_missing_code_matches_behind_a_label_and_in_a_short_float(tmp_path):
    frame = pd.DataFrame({"said": [1, 2, 9] * 7, "x": np.float32([-99.9, *range(0, 40, 2)])})
    labels = {"said": {1: "yes", 2: "no", 9: "refused"}}
    frame.to_stata(path := tmp_path / "t.dta", write_index=False, value_labels=labels)
    table = Table.read(path, missing=[9, -99.9])
    assert table.states == (("yes", "no"), ())
    assert (table.codes < 0).sum(axis=0).tolist() == [7, 1]


@pytest.mark.parametrize("catalog", ["walk", "formats", "unrelated"])
def test_sas_labels_come_from_the_catalog_beside_the_file(tmp_path, catalog):
    """ReadStat wrote the two stored files, as pyreadstat cannot."""
    for name, suffix in (("walk", "sas7bdat"), (catalog, "sas7bcat")):
        stored = Path(__file__).with_name(f"walk.{suffix}.gz").read_bytes()
        (tmp_path / f"{name}.{suffix}").write_bytes(gzip.decompress(stored))
    table = Table.read(tmp_path / "walk.sas7bdat")
    if catalog == "unrelated":
        assert table.states == (("1", "2"), ())
    else:
        assert (table.states, np.nanmax(table.numbers(1))) == ((("wet", "dry"), ()), 38)


def test_a_column_of_lists_or_records_is_left_out(tmp_path):
    nested = {"tags": [["a"], []] * 10, "place": [{"x": 1}] * 20}
    pq.write_table(pa.table(WALK | nested), path := tmp_path / "t.parquet")
    for source in (path, pd.read_parquet(path), pl.read_parquet(path)):
        with pytest.warns(TableWarning, match="tags: left out, as its cells are lists"):
            assert Table.read(source) == Table.read(WALK)
        assert Table.read(source, exclude=list(nested)) == Table.read(WALK)


def test_nanoseconds_need_no_pandas(tmp_path):
    ticks = np.arange(20) * 10**10 + 7
    kinds = {"at": pa.timestamp("ns", "UTC"), "clock": pa.time64("ns"), "wait": pa.duration("ns")}
    times = {name: pa.array(ticks).cast(kind) for name, kind in kinds.items()}
    pq.write_table(pa.table(WALK | times), path := tmp_path / "t.parquet")
    script = f"""
import sys
class NoPandas:
    def find_spec(name, *_):
        if name == "pandas":
            raise ModuleNotFoundError(name=name)
sys.meta_path.insert(0, NoPandas)
from problems.bayesnet import Table
table = Table.read({str(path)!r})
print(*table.names, table.numbers(2)[-1])"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stdout.split() == ["rain", "hours", "wait", "190.0"], run.stderr


@pytest.mark.parametrize("ordered", [False, True])
def test_parquet_keeps_a_category_of_numbers(tmp_path, ordered):
    frame = pd.DataFrame({"shop": pd.Categorical([*range(29, -1, -1)] * 3, ordered=ordered)})
    frame.iloc[4] = np.nan
    frame.to_parquet(path := tmp_path / "t.parquet", row_group_size=40)
    assert Table.read(path) == Table.read(frame)
    assert Table.read(path).sizes.tolist() == [30]


@pytest.mark.parametrize(
    "rows", ["'2024-01-01 10:00',wet,{5}\n?,dry\n", "{0 '2024-01-01 10:00'}, {5}\n{0 ?,1 dry}\n"]
)
def test_arff_has_dates_and_weights(tmp_path, rows):
    top = """@relation r\n@attribute 'a date' DATE "yyyy-MM-dd HH:mm"\n@attribute\tdate {wet,dry}"""
    (path := tmp_path / "t.arff").write_text(f"{top}\n@data\n{rows}")
    assert Table.read(path).to_dict() == {
        "a date": ["2024-01-01 10:00"] * 5 + [None],
        "date": ["wet"] * 5 + ["dry"],
    }
    assert Table.read(path, exclude="{weight}").rows == 2
    path.write_text(path.read_text().replace("{5}", "{0.5}"))
    assert Table.read(path).weights.tolist() == [0.5, 1]


ARFF = """% made up
@RELATION walk
@attribute 'the path' {'très sec', wet, unused}
@attribute code {10,20,30}
@data
'très sec',10
?,30
wet,20
"""


def test_arff_gives_its_declared_states(tmp_path):
    (path := tmp_path / "t.arff").write_text(ARFF, "utf-8-sig")
    assert Table.read(path).to_dict() == {
        "the path": ["très sec", None, "wet"],
        "code": ["10", "30", "20"],
    }


def test_a_missing_library_is_named(tmp_path, monkeypatch):
    (path := tmp_path / "t.arff").write_text(ARFF, "utf-8")
    monkeypatch.setitem(sys.modules, "arff", None)
    with pytest.raises(ValueError, match=r"an ARFF file.* pip install liac-arff"):
        Table.read(path)


def test_other_frames_and_their_types():
    expected = Table.read(WALK)
    assert Table.read(pa.table(WALK)) == Table.read(pl.LazyFrame(WALK)) == expected
    digits = pl.DataFrame({"x": [str(i) for i in range(30)] * 3}).cast(pl.Categorical)
    assert Table.read(digits).states == (tuple(map(str, range(30))),)
    short = pd.DataFrame({"x": pd.array([0.1, 0.2, None] * 3, "float32[pyarrow]")})
    assert Table.read(short).states == (("0.1", "0.2"),)
    waits = pd.DataFrame({"wait": pd.to_timedelta(np.arange(30) * 90, "s")})
    assert Table.read(waits).numbers(0).tolist() == list(range(0, 2700, 90))
    large = pl.DataFrame({"x": [2**60, 2**60 + 1, None] * 2})
    assert Table.read(large).labels == ((2**60, 2**60 + 1),)


def test_labels_keep_their_types():
    data = {"n": [1, 2, None], "flag": [True, False, True], "text": ["1", "2", "1"]}
    for source in (data, pl.DataFrame(data), pd.DataFrame(data).convert_dtypes()):
        labels = Table.read(Table.read(source), missing="x").labels
        assert repr(labels) == "((1, 2), (False, True), ('1', '2'))"


def test_a_merge_and_a_column_left_out_are_warned_of():
    data = {"metal": ["Co", "CO", "Ni"] * 10, "name": [f"n{i}" for i in range(30)]}
    with pytest.warns(TableWarning, match=r"(?s)name: left out.*merged 'CO', 'Co'"):
        Table.read(data)


def test_a_given_encoding_takes_the_byte_order_mark_off(tmp_path):
    (path := tmp_path / "t.csv").write_text('"a","b"\nx,y\n', "utf-8-sig")
    assert Table.read(path, encoding="utf-8").names == ("a", "b")


def test_row_names_are_left_out_and_an_index_of_groups_is_not(tmp_path):
    frame = pd.DataFrame({"tree": ["ash", "elm"] * 20}, index=np.arange(40) * 37 % 400)
    frame.to_csv(path := tmp_path / "t.csv")
    assert Table.read(path).names == ("tree",)
    frame.set_axis(list("aabb") * 10).to_csv(path)
    assert Table.read(path).names == ("column 1", "tree")


def test_a_measurement_has_one_unit():
    weights = [f"{50 + i * 1.5} kg" for i in range(30)]
    assert Table.read({"w": weights}).numbers(0)[1] == 51.5
    with pytest.raises(ValueError, match="row 31: '140 lb' in column 'w' is not in kg"):
        Table.read({"w": [*weights, "140 lb"]})
    assert Table.read({"w": ["1 day", "2 days", "1 week"] * 9}).sizes.tolist() == [3]


def test_rows_know_their_subject_and_line():
    data = {"who": ["a", "b", None, "a", None], "x": [1, None, 2, 1, 2]}
    table = Table.read(data, subject="who", drop_missing=True)
    assert (table.names, table.lines.tolist()) == (("x",), [1, 3, 4, 5])
    assert np.unique(table.subjects, return_inverse=True)[1].tolist() == [0, 1, 0, 2]


ODD_CELLS = ["", "NA", "nan", "refused", " 7", "007", "1.234", "1,5", "-99", "inf", '"3"', "1e3"]


@settings(max_examples=150)
@given(
    delimiter=st.sampled_from(";\t"),
    style=st.sampled_from(["{:.4f}", "{:.3f}", "{:.0f}", "{:.1f}"]),
    mark=st.sampled_from(".,"),
    odd=st.dictionaries(st.integers(5, 129), st.sampled_from(ODD_CELLS), max_size=2),
    options=st.sampled_from(
        [{}, {"keep_missing": True}, {"missing": -99}, {"categorical": "x"}, {"drop_missing": True}]
    ),
)
def test_a_long_file_is_read_as_a_short_one_is(
    tmp_path_factory, delimiter, style, mark, odd, options
):
    numbers = np.random.default_rng(1).uniform(1, 900, 130)
    cells = [odd.get(at, style.format(x).replace(".", mark)) for at, x in enumerate(numbers)]
    path = tmp_path_factory.getbasetemp() / "long.csv"
    rows = [f"{cell}{delimiter}{'ab'[at % 2]}\n" for at, cell in enumerate(cells)]
    path.write_text(f"x{delimiter}y\n" + "".join(rows))
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(action="ignore"):
        short = Table.read(path, **options)
        patch.setattr(reading, "BULK_BYTES", 0)
        long = Table.read(path, **options)
    assert (long, long.decisions) == (short, short.decisions)


def test_the_collected_faulty_tables(shared):
    rows = {"qualtrics": 60, "qualtrics_short": 15, "surveymonkey_many": 40, "wide_semicolons": 70}
    rows |= dict.fromkeys(["surveymonkey_single", "surveymonkey_checkbox"], 60)
    rows |= dict.fromkeys(["counts", "missing_na", "missing_mark", "row_names", "units"], 300)
    for path in (shared / "faults" / "tables").iterdir():
        if path.stem.startswith("no_header"):
            with pytest.raises(ValueError, match="header_line to 0"):
                Table.read(path)
            assert Table.read(path, header_line=0).rows == 40
        else:
            assert Table.read(path).rows == rows.get(path.stem, 80), path


def test_a_measurement_has_one_currency():
    with pytest.raises(ValueError, match=r"row 21: '€61' in column 'x' is not in \$"):
        Table.read({"x": [*(f"${price * 7}.5" for price in range(20)), "€61"]})


def test_true_is_one_and_false_is_zero_in_new_rows():
    truths, bits = {"x": [True, False]}, {"x": [1, 0]}
    for known, new in ((truths, bits), (bits, truths)):
        assert Table.read(new, like=Table.read(known)) == Table.read(known)
