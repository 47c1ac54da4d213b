import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from problems.bayesnet import Network, Table
from problems.sheets import read_sheet, reading

pytestmark = pytest.mark.filterwarnings("ignore:took absent columns")


@pytest.fixture(scope="module")
def network():
    kind = np.tile(["low", "high"], 200)
    is_high, noise = kind == "high", np.random.default_rng(1).normal(size=(2, 400))
    data = {
        "kind": kind,
        "level": 1 + is_high,
        "flag": is_high,
        "size": (10 + 20 * is_high + noise[0]).round(1),
        "age": (30 + 30 * is_high + noise[1]).round(),
    }
    return Network.fit(Table.read(data, bins={"age": [45]}), [[], [0], [0], [0], [0]])


GAPPY = {
    "note": ["a", None, "c", "d"],
    "kind": ["low", None, None, "high"],
    "level": [None, 2, 1, None],
    "flag": [False, None, False, None],
    "size": [None, 29.123456789, None, None],
    "age": [28, None, None, 62],
}
FILLED = GAPPY | {
    "kind": ["low", "high", "low", "high"],
    "level": [1, 2, 1, 2],
    "flag": [False, True, False, True],
    "size": pytest.approx([10, 29.123456789, 10, 30], abs=0.25),
    "age": [28, 62, 28, 62],
}


@pytest.mark.parametrize(
    "types",
    [
        {},
        {"kind": "category", "level": "Int8", "flag": "boolean", "size": "float32", "age": "Int64"},
        {"kind": object, "level": "category", "size": "Float64"},
    ],
)
def test_a_pandas_frame_keeps_its_index_types_and_cells(network, types):
    frame = pd.DataFrame(GAPPY, index=[7, 7, 3, 1]).astype(types)
    before, filled = frame.copy(), network.impute(frame)
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(filled.mask(frame.isna().to_numpy()).isna(), frame.isna())
    assert filled.dtypes.to_dict() == frame.dtypes.to_dict()
    assert filled.note.isna().sum() == 1
    assert filled["size"].iloc[1] == frame["size"].iloc[1]
    assert filled.to_dict("list") | {"note": GAPPY["note"]} == FILLED


def test_other_containers_come_back_as_they_were(network):
    frame = pl.DataFrame(GAPPY).cast({"kind": pl.Enum(["low", "high"]), "level": pl.UInt8})
    assert network.impute(frame).schema == frame.schema
    assert network.impute(frame).to_dict(as_series=False) == FILLED
    assert network.impute(frame.lazy()).collect().equals(network.impute(frame))
    assert network.impute(pa.table(GAPPY)).to_pydict() == FILLED
    assert network.impute(GAPPY) == FILLED
    assert pl.DataFrame(network.impute(frame.to_dicts())).to_dict(as_series=False) == FILLED
    assert network.impute({"kind": "high"})["flag"] is True
    array = np.array(list(GAPPY.values()), object).T
    assert (
        dict(zip(GAPPY, network.impute(array, names=list(GAPPY)).T.tolist(), strict=True)) == FILLED
    )
    sizes = network.impute({"kind": np.array(["", "high"]), "size": np.array([9.0, np.nan])})
    assert (sizes["kind"].tolist(), sizes["size"].dtype) == (["low", "high"], float)


def test_a_type_changes_only_if_it_cannot_hold_the_label(network):
    columns = {"size": [10.0, 30.0], "kind": ["low", None], "flag": [None, None]}
    frame = pd.DataFrame(columns, index=[5, 4]).astype({"kind": "category", "flag": float})
    filled = network.impute(frame)
    assert filled.kind.cat.categories.tolist() == ["low", "high"]
    assert filled.flag.tolist() == [False, True]
    assert network.impute(frame.assign(kind=np.nan)).kind.to_dict() == {5: "low", 4: "high"}
    filled = network.impute(pl.DataFrame(columns).cast({"kind": pl.Enum(["low"])}))
    assert filled.rows() == [(10, "low", False), (30, "high", True)]


def test_labels_that_are_text_in_the_network_take_the_type_of_the_column():
    network = Network("ab", ["12", "12"], [[], [0]], [[0.5, 0.5], [[1, 0], [0, 1]]])
    assert network.impute({"a": [1, 2], "b": [1, None]})["b"] == [1, 2]
    with pytest.raises(ValueError, match="row 2 is impossible"):
        Network("ab", ["12", "12"], [[], [0]], [[0.5, 0.5], [[1, 0]] * 2]).impute(
            {"a": [None] * 2, "b": [1, 2]}
        )


def test_a_binned_column_of_intervals_gets_an_interval(network):
    low, high = network.states[4]
    assert network.impute({"kind": ["low", "high"], "age": [low, None]})["age"] == [low, high]


def test_rows_that_reading_leaves_out_stay_as_they_are(network):
    data = {"kind": ["low", "high", "low"], "level": [None] * 3, "weight": [1, 0, 2]}
    assert network.impute(data, weights="weight")["level"] == [1, None, 1]


def test_intervals_are_filled_with_intervals_and_bounds_are_kept():
    age = np.arange(200) % 80 + 1.0
    frame = pd.DataFrame({"age": age, "band": pd.cut(age, [0, 40, 100])})
    network = Network.fit(frame, [[], [0]])
    frame.loc[[3, 70], "band"] = np.nan
    assert network.impute(frame).band.tolist() == pd.cut(age, [0, 40, 100]).tolist()
    rows = {"age": ["90+", "", "12"], "band": ["(40, 100]"] * 2 + ["(0, 40]"]}
    censored, blank, _ = network.impute(rows)["age"]
    assert (censored, float(blank) > 40) == ("90+", True)


def test_a_file_is_read_once(network, tmp_path, monkeypatch):
    path, reads = tmp_path / "in.csv", []
    path.write_text("kind,size\nlow,\n,30.5\n")
    monkeypatch.setattr(reading, "read_bytes", lambda path: reads.append(path) or path.read_bytes())
    assert network.save_imputed(path, tmp_path / "out.csv") == 2
    assert network.save_predicted("flag", path, tmp_path / "out.csv") == 2
    assert network.predict("flag", path) == [False, True]
    assert network.impute(path).source == str(path)
    assert reads == [path] * 4


@pytest.mark.parametrize("bulk_bytes", [0, reading.BULK_BYTES])
@pytest.mark.parametrize(
    ("known", "other", "options", "filled"),
    [
        ("10", "1,5", {}, "30,4"),
        ("", "1,5", {}, "30,4"),
        ("10.5", "1,5", {}, "30.4"),
        ("10,50", "x", {}, "30,4"),
        ("10,125", "x", {}, "30,4"),
        ("10", "x", {"decimal": ","}, "30,4"),
        ("10,5 kg", "x", {}, "30,4 kg"),
        ("10 m2", "x", {}, "30.4 m2"),
        ("10%", "x", {}, "30.4%"),
        ("CHF 10", "x", {}, "CHF 30.4"),
        ("$10.50", "x", {}, "$30.4"),
        ("1e1", "x", {}, "30.4"),
    ],
)
def test_a_filled_number_is_written_as_its_column_is(
    tmp_path, monkeypatch, bulk_bytes, known, other, options, filled
):
    monkeypatch.setattr(reading, "BULK_BYTES", bulk_bytes)
    sizes = {"kind": ["low", "high"] * 60, "size": [10.1, 30.3, 10.2, 30.4, 10.3, 30.5] * 20}
    network = Network.fit(Table.read(sizes, numeric=["size"]), [[], [0]])
    (tmp_path / "in.csv").write_text(f"kind;size;other\nlow;{known};{other}\nhigh;;{other}\n")
    network.save_imputed(tmp_path / "in.csv", tmp_path / "out.csv", **options)
    sizes = [row[1] for row in read_sheet(tmp_path / "out.csv").rows]
    assert sizes == [known or "10,2", filled]


def test_a_row_of_totals_is_kept_and_not_filled(network, tmp_path):
    rows = "".join(f"r{row},low,{10 + row}.5\n" for row in range(6))
    (tmp_path / "in.csv").write_text(f"id,kind,size\n{rows}r6,,9\nTotal,,87\n")
    assert network.save_imputed(tmp_path / "in.csv", tmp_path / "out.csv") == 1
    assert (tmp_path / "out.csv").read_text().endswith("r6,low,9\nTotal,,87\n")


def filled_rows(data, parents, rows, **options):
    network = Network.fit(Table.read(data, **options), parents)
    return pd.DataFrame(network.impute([dict.fromkeys(data) | row for row in rows]))


@pytest.mark.parametrize("shares", [[0.4, 0.35, 0.25], [0.15, 0.2, 0.3, 0.2, 0.15]])
def test_one_of_several_columns_is_filled_with_a_one(shares):
    chosen = np.random.default_rng(1).multinomial(1, shares, 600)
    data = {f"mode{at}": column for at, column in enumerate(chosen.T)}
    parents = [list(range(at)) for at in range(len(shares))]
    filled = filled_rows(data, parents, [{}, {"mode0": 0}, {"mode0": 1}])
    assert filled.sum(axis=1).tolist() == [1, 1, 1]
    assert filled.iloc[0, np.argmax(shares)] == 1


@pytest.mark.filterwarnings("ignore:estimated . cells? by sampling")
def test_a_category_and_its_measurements_are_filled_alike():
    rng = np.random.default_rng(1)
    is_large = rng.random(900) < 0.55
    size = rng.normal(10 + 20 * is_large)
    data = {"is_large": is_large, "size": size, "mass": rng.normal(3 * size, 0.5)}
    network = Network.fit(Table.read(data, numeric=["size", "mass"]), [[], [0], [1]])
    row = network.impute(dict.fromkeys(data))
    assert (row["is_large"], row["size"]) == (True, pytest.approx(30, abs=1.5))
    assert row["mass"] == pytest.approx(3 * row["size"], abs=1.5)
    # With no column for the category, the mean of 21 still lies between the peaks.
    size = network.impute({"size": [None, 10], "mass": [None, 30]})["size"][0]
    assert min(abs(size - 10), abs(size - 30)) < 2.5


def test_measurements_on_a_curve_are_filled_on_it():
    rng = np.random.default_rng(1)
    x = rng.normal(size=2000)
    data = {"x": x, "y": np.exp(x + rng.normal(0, 0.03, 2000))}
    row = filled_rows(data, [[], [0]], [{}], numeric=["x", "y"]).iloc[0]
    assert np.log(row.y) == pytest.approx(row.x, abs=0.1)


def test_a_filling_is_the_spike_or_among_the_rest():
    rng = np.random.default_rng(1)
    group = rng.choice(["few", "most"], 2000)
    pays = rng.random(2000) < np.where(group == "few", 0.2, 0.7)
    data = {"group": group, "fee": pays * rng.normal(100, 5, 2000)}
    rows = [{"group": "few"}, {"group": "most"}]
    filled = filled_rows(data, [[], [0]], rows, numeric=["fee"])
    assert filled.fee.tolist() == [0, pytest.approx(100, abs=10)]


def test_a_number_for_a_binned_column_lies_in_the_bin_that_fits(network):
    rows = network.impute({"kind": ["low", "high", None], "age": [30, 60, None]})
    assert rows["age"][2] == {"low": 30, "high": 60}[rows["kind"][2]]
