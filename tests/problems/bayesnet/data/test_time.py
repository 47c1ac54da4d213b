from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from problems.bayesnet import Table

ROWS = 120
VALUES = np.random.default_rng(0).normal(size=ROWS)


def dates(step, **options):
    return pd.date_range("2020-03-02", periods=ROWS, freq=step, **options)


def read(times, **options):
    frame = pd.DataFrame({"when": list(times), "x": VALUES}).sample(frac=1, random_state=0)
    return Table.read(frame, time="when", lags=1, **options)


def lagged_pairs(table):
    return sorted(zip(table.numbers(1), table.numbers(0), strict=True))


@pytest.mark.parametrize(
    ("times", "step", "following"),
    [
        *(
            (dates("D").strftime(form), "1 day", "2020-06-30")
            for form in ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%b %d, %Y", "%d-%b-%y", "%Y%m%d")
        ),
        *((dates("MS").strftime(form), "1 month", "2030-04") for form in ("%b-%y", "%m/%Y")),
        (dates("ME"), "1 month", "2030-03"),
        (dates("MS", tz="Europe/Paris"), "1 month", "2030-04"),
        (dates("QS").to_period("Q").astype(str), "3 months", "2050-04"),
        (dates("W-MON").strftime("%G-W%V"), "7 days", "2022-06-20"),
        (dates("B"), "1 weekday", "2020-08-17"),
        (dates("12h", tz="Europe/Paris"), "12 hours", "2020-04-30 23:00:00"),
        (dates("5min").strftime("%Y/%m/%d %I:%M %p"), "5 minutes", "2020-03-02 10:00:00"),
        (range(1900, 1900 + ROWS), "1", 2020),
        (np.arange(ROWS) / 10, "0.1", 12),
    ],
)
def test_times_are_read_as_people_write_them(times, step, following):
    table = read(times)
    assert (str(table.timeline.clock), table.timeline.clock.label(ROWS)) == (step, following)
    assert table.names == ("x", "x[t-1]")
    assert lagged_pairs(table) == sorted(pairwise(VALUES))


def test_no_lag_reaches_over_a_gap_or_to_another_subject():
    frame = pd.DataFrame({"who": [*"aaaaabbb"], "t": [1, 2, 3, 5, 6, 7, 8, 9], "x": np.arange(8.0)})
    table = Table.read(frame, time="t", subject="who", lags=1, numeric=["x"])
    assert lagged_pairs(table) == [(0, 1), (1, 2), (3, 4), (5, 6), (6, 7)]


def test_the_order_of_the_rows_serves_for_mingled_subjects():
    frame = {"who": [*"ababab"], "x": np.arange(6.0)}
    table = Table.read(frame, time=True, subject="who", lags=1, numeric=["x"])
    assert lagged_pairs(table) == [(0, 2), (1, 3), (2, 4), (3, 5)]


def test_the_times_may_be_the_index():
    frame = pd.DataFrame({"x": VALUES}, dates("D", name="when"))
    assert lagged_pairs(Table.read(frame, time="when", lags=1)) == lagged_pairs(read(dates("D")))


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (["2020-01-01", "2020-01-02", "2020-01-01"], "row 3: '2020-01-01'.* of row 1.*subject"),
        (["01/02/2020", "01/03/2020", "01/04/2020"], "row 1: '01/02/2020'.* day or its month"),
        (["20-01-01", "20-01-02", "20-01-03"], "row 1: '20-01-01'.* day or its year"),
        (["13/01/2020", "01/14/2020", "01/15/2020"], "row 2: '01/14/2020'.*'13/01/2020'"),
        (["2020-01-01", "2020-02-30", "2020-03-01"], "row 2: '2020-02-30'.* is not a date"),
        (["2020-01-01", None, "2020-01-03"], "row 2: .* is blank"),
        (["2020-01-01", "2020-01-02"], "too few rows"),
    ],
)
def test_a_faulty_time_is_named(times, message):
    with pytest.raises(ValueError, match=message):
        Table.read({"when": times, "x": VALUES[: len(times)]}, time="when")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lags": 2}, "lags goes with time"),
        ({"time": True, "lags": 0}, "at least 1"),
        ({"time": True, "counts": "x"}, "counts cannot go with time"),
        ({"time": "wen"}, "no column 'wen'"),
    ],
)
def test_faulty_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        Table.read({"when": range(ROWS), "x": VALUES}, **options)
