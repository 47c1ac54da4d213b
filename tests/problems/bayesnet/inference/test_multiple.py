import numpy as np
import pandas as pd
import pytest

from problems.bayesnet import Network, Table, example_network, example_table, learn


def test_pooled_imputations_have_the_error_of_the_known_cells():
    """Nothing tells of y's gaps, so filling them adds nothing. Fixed parameters would halve it."""
    y = np.random.default_rng(1).normal(size=300).round(3)
    y[120:] = np.nan
    copies = np.array([each["y"] for each in Network.fit({"y": y}, []).impute({"y": y}, times=100)])
    between = copies.mean(axis=1).var(ddof=1)
    assert between == pytest.approx(np.nanvar(y) * (1 / 120 - 1 / 300), rel=0.3)
    assert copies.var(axis=1).mean() == pytest.approx(np.nanvar(y), rel=0.1)


def test_a_relation_that_the_graph_lacks_is_kept():
    rng = np.random.default_rng(1)
    x = rng.normal(size=1000)
    y = np.where(x + 2 * rng.normal(size=1000) < 0.5, x + rng.normal(size=1000), np.nan)
    frame = pd.DataFrame({"x": x, "y": y})
    copies = Network.fit(frame, []).impute(frame, times=5)
    slope = np.polyfit(*frame.dropna().to_numpy().T, 1)[0]
    assert np.mean([np.polyfit(own.x, own.y, 1)[0] for own in copies]) == pytest.approx(
        slope, abs=0.15
    )


def test_copies_keep_known_cells_differ_in_gaps_and_repeat_with_a_seed():
    frame = pd.DataFrame(example_table(200, seed=2).to_dict())
    frame = frame.mask(np.random.default_rng(1).random(frame.shape) < 0.2).assign(note="kept")
    one, other = example_network().impute(frame, times=2, seed=4)
    assert one.notna().all(axis=None)
    assert one.where(frame.notna()).equals(frame)
    assert not one.equals(other)
    assert example_network().impute(frame, times=1, seed=4)[0].equals(one)


def test_imputations_keep_the_skip_rules():
    rng = np.random.default_rng(1)
    age = rng.integers(5, 40, 800)
    pay = np.where(age < 18, np.nan, rng.normal(age, 5).round(1))
    network = learn({"age": age, "pay": pay}, seed=1)
    frame = pd.DataFrame({"age": age, "pay": pay}).mask(rng.random((800, 2)) < 0.2)
    for own in network.impute(frame, times=3):
        assert (own.pay.isna() == (own.age < 18)).all()


@pytest.mark.parametrize(
    ("data", "times", "cause"),
    [
        ({"a": ["x", None], "b": ["x", "y"]}, 0, "times"),
        ({"a": "x"}, 2, "'b' has no values"),
        (Table("ab", [["x", "y"]] * 2, [[0, -1], [1, 1]], [5, 5]), 2, "counts"),
    ],
)
def test_a_table_that_cannot_be_imputed_is_refused(data, times, cause):
    network = Network("ab", [["x", "y"]] * 2, [[], []], [[[0.5, 0.5]]] * 2)
    with pytest.raises(ValueError, match=cause):
        network.impute(data, times=times)
