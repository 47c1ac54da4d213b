"""Measurements, scales, codes, blanks and weights, as a table tells them apart."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest

from problems.bayesnet import Table, TableWarning


def told(table, kind):
    return {each.column: each.text for each in table.decisions if each.kind == kind}


@pytest.fixture
def frame():
    rng = np.random.default_rng(1)
    age = rng.integers(1, 81, 600)
    frame = pd.DataFrame({"age": age, "dose": rng.lognormal(size=600).round(9), "adult": age > 17})
    return frame.mask(rng.random(frame.shape) < 0.1).infer_objects()


def test_numbers_are_the_same_from_every_source_and_survive_a_file(frame, tmp_path):
    table = Table.read(frame)
    assert table.states == ((), (), ("False", "True"))
    np.testing.assert_equal(table.values, frame[["age", "dose"]].to_numpy(float))
    frame.to_csv(tmp_path / "theirs.csv", index=False, na_rep="NA")
    table.write(tmp_path / "ours.csv")
    plain = frame.astype(object).where(frame.notna(), None).to_dict("list")
    others = [tmp_path / "theirs.csv", tmp_path / "ours.csv", plain, pl.DataFrame(plain)]
    for source in [*others, frame.convert_dtypes(), table.to_dict()]:
        assert Table.read(source) == table


def test_a_table_read_again_keeps_its_kinds(frame):
    table = Table.read(frame.assign(mood=np.arange(600) % 5))
    again = Table.read(table, exclude="adult")
    assert (again.ordered, again.measured.tolist()) == ((2,), [0, 1])
    np.testing.assert_equal(again.values, table.values)
    assert Table.read(table, bins=3, exclude="mood") == Table.read(frame, bins=3)
    assert Table.read(table, bins={"age": 3}).measured.tolist() == [1]


@pytest.mark.parametrize("marker", ["", "NA", "N/A", "#N/A", "NaN", "?", "*"])
def test_the_usual_markers_are_unknown_and_none_is_a_label(marker):
    table = Table.read({"pain": ["None", "some", marker], "x": [1, 2, 1]})
    assert table.to_dict()["pain"] == ["None", "some", None]


@pytest.mark.parametrize("kind", [float, np.float32, str])
def test_a_named_marker_is_unknown_among_numbers(kind):
    cells = np.append(np.arange(300) / 7, -99.9).astype(kind)
    assert Table.read({"x": cells}, missing=-99.9).codes[-2:, 0].tolist() == [0, -1]


@pytest.mark.parametrize(
    "scale",
    [
        ["1", "2", "3", "4", "10"],
        ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"],
        ["never", "rarely", "sometimes", "always"],
        ["1 - awful", "2 - bad", "9 - fine", "10 - great"],
    ],
)
def test_a_rating_scale_is_ordered(scale):
    table = Table.read({"x": sorted(scale) * 3})
    assert (table.states, table.ordered) == ((tuple(scale),), (0,))
    assert not Table.read({"x": scale * 3}, categorical="x").ordered


def test_types_and_options_say_what_is_ordered_or_numeric():
    sizes = ["S", "M", "L"]
    frame = pd.DataFrame({kind: pd.Categorical(sizes, sizes, bool(kind)) for kind in (0, 1)})
    assert Table.read(frame).ordered == (1,)
    assert Table.read({"x": sizes}, states={"x": sizes}, ordered="x").ordered == (0,)
    assert Table.read({"x": [1, 2, 3] * 9}, numeric="x").states == ((),)


def test_few_rows_of_fractions_are_measurements():
    assert not Table.read(np.random.default_rng(1).normal(size=(8, 30))).sizes.any()


@pytest.mark.parametrize("seed", range(5))
def test_whole_numbers_are_codes_only_if_near_ones_are_unlike(seed):
    rng = np.random.default_rng(seed)
    job, age = rng.integers(1, 31, 3000), rng.integers(1, 81, 3000)
    pay = rng.normal(size=31)[job] + np.sin(age / 12) + rng.normal(size=3000)
    columns = {
        "job": job,
        "age": age,
        "pay": pay,
        "band": (age // 5).astype(str).astype(object) + "x",
    }
    assert set(told(Table.read(columns), "codes")) == {"job"}
    assert Table.read(columns, numeric="job").measured.tolist() == [0, 1, 2]


def test_a_number_with_a_near_copy_is_no_code():
    for rng in map(np.random.default_rng, range(50)):
        age = (10 + rng.gamma(3, 2, 3000)).round()
        earlier = age - rng.poisson(2, 3000) * (rng.random(3000) < 0.1)
        assert not told(Table.read({"age": age, "earlier": earlier}), "codes")


def test_a_skipped_question_is_pointed_out_and_chance_blanks_are_not(frame):
    table = Table.read(frame.assign(job=np.where(frame.age > 40, np.arange(600) % 3, np.nan)))
    assert list(told(table, "skipped")) == ["job"]
    assert "age is below 41" in told(table, "skipped")["job"]


def test_weights_never_inflate_the_sample():
    columns = {"x": list("aabb"), "w": np.array([1.5, 1.5, 1.5, 1.5]) * 1e4}
    assert Table.read(columns, weights="w").sample_size == pytest.approx(4)
    uneven = Table.read(columns | {"w": [0, 1000.5, 1000.5, 2001]}, weights="w")
    assert (uneven.names, uneven.rows) == (("x",), 3)
    assert uneven.sample_size == pytest.approx(16 / 6)
    with pytest.raises(ValueError, match="row 2: a weight in column 'w'"):
        Table.read(columns | {"w": [1, -1, 1, 1]}, weights="w")
    with pytest.raises(ValueError, match="weights may be fractions"):
        Table.read(columns | {"w": [1, 0.5, 1, 1]}, counts="w")


def test_python_is_told_what_changed_and_of_nothing_else(frame):
    messy = {"id": range(40), "state": ["Co", "CO", "NY", "NY"] * 10}
    with pytest.warns(TableWarning, match=r"(?s)id: left out.*state: merged"):
        Table.read(messy)
    with warnings.catch_warnings(action="error"):
        Table.read(frame)
        Table.read(frame, bins=3)


@pytest.mark.parametrize(
    ("code", "cells"),
    [
        (-99, ["-99.0", "-99", "-99.00", "-9.9e1", "\u221299"]),
        ("9999.0", ["9999", "9,999", "9 999"]),
        (-99.9, ["-99,9", "-99,90"]),
        ("-99,9", ["-99.90"]),
    ],
)
def test_a_missing_code_is_matched_by_its_value(code, cells):
    table = Table.read({"x": [*cells, *(f"{i}.5" for i in range(20))]}, missing=code)
    assert np.isnan(table.numbers(0)).tolist() == [True] * len(cells) + [False] * 20
    assert not told(table, "lone value")
    rating = Table.read({"x": [cells[0], "1.5", "2"] * 9}, missing=code)
    assert rating.states == (("1.5", "2"),)


@pytest.mark.parametrize(
    ("codes", "shown"),
    [
        ([7999, -7999], "-7999, 7999"),
        ([998, 999], "998, 999"),
        ([-9, -8], "-9, -8"),
        ([-999.25] * 2, "-999.25"),
        ([32767] * 3, "32767"),
        ([520, 520, 0, 0], None),
        ([5000], None),
    ],
)
def test_numbers_that_look_like_codes_are_pointed_out_and_kept(codes, shown):
    numbers = [*np.linspace(90, 520, 50).tolist(), *codes]
    table = Table.read({"x": numbers})
    assert table.numbers(0) == pytest.approx(numbers)
    assert [text.split(" as ")[0] for text in told(table, "lone value").values()] == (
        [f"took {shown}"] if shown else []
    )


@pytest.mark.parametrize("flags", [("", " p"), (" p", " e", " bep", ""), ("*", ""), (" [p]",)])
@pytest.mark.parametrize("rows", [8, 40])
def test_flags_beside_numbers_are_taken_off(flags, rows):
    numbers = [1000 + 371 * row for row in range(rows)]
    cells = [f"{number}{flags[at % len(flags)]}" for at, number in enumerate(numbers)]
    table = Table.read(data := {"x": [*cells, ":", ": c"]})
    np.testing.assert_equal(table.numbers(0), [*numbers, np.nan, np.nan])
    assert "x" in told(table, "flags")
    assert Table.read(data, like=table) == table


def test_units_and_labels_are_no_flags():
    with pytest.raises(ValueError, match="is not in s"):
        Table.read({"x": [*(f"{i * 3} s" for i in range(1, 30)), "2 d"]})
    assert Table.read({"x": ["5", "5 b", "5 c"] * 9}).states == (("5", "5 b", "5 c"),)


@pytest.mark.parametrize(
    "rising",
    [
        ["low", "high"],
        ["LOW", "NORMAL", "HIGH"],
        ["very_low", "Medium", "VeryHigh"],
        ["none", "mild", "severe"],
        ["small", "large"],
        ["disagree", "agree"],
        ["poor", "good"],
        ["no", "Yes"],
    ],
)
def test_words_of_one_scale_run_from_low_to_high(rising):
    cells = sorted(rising) * 3
    for column in (cells, pd.Series(cells, dtype="category")):
        for options in ({}, {"ordered": "x"}, {"categorical": "x"}):
            assert Table.read({"x": column}, **options).states == (tuple(rising),)
    assert Table.read({"x": [*cells, None]}, keep_missing=True).states[0][:-1] == tuple(rising)


def test_an_order_that_was_given_is_kept():
    falling = ("high", "medium", "low")
    assert Table.read({"x": pd.Series(pd.Categorical(falling, falling))}).states == (falling,)
    assert Table.read({"x": falling}, states={"x": falling}).states == (falling,)


@pytest.mark.parametrize(
    ("again", "text"),
    [([12], "1 identifier twice ('12')"), ([3, 3, 7], "2 identifiers more than once ('3', '7')")],
)
def test_the_identifiers_that_repeat_are_counted(again, text):
    ids = [*range(40), *again]
    table = Table.read({"id": ids, "x": [each % 2 for each in ids]})
    assert text in told(table, "subject")["id"]
