import numpy as np
import pytest

from problems.bayesnet import Table, TableWarning, learn


@pytest.mark.parametrize("noise", [0, 1e-4, 1e-2])
@pytest.mark.parametrize("rows", [400, 20_000])
def test_an_exact_sum_beside_a_category_gets_one_edge_for_each_part(noise, rows):
    a, b, c, error = np.random.default_rng(0).normal(size=(4, rows))
    data = {"a": a, "b": b, "c": c, "t": a + b + c + noise * error, "g": ["x", "y"] * (rows // 2)}
    assert sorted(learn(data, seed=1).edges) == [("a", "t"), ("b", "t"), ("c", "t")]


def test_one_outlier_does_not_decide_a_prediction():
    a, noise = np.random.default_rng(0).normal(size=(2, 400))
    b = a + noise / 2
    a[0] = 9999
    predicted = learn({"a": a, "b": b}, seed=1).predict("a", {"b": [1, 2]})
    assert predicted == pytest.approx([0.8, 1.6], abs=0.25)


def test_a_measurement_that_is_nearly_all_blank_stays_one():
    assert Table.read({"x": [0.31, -1.2, 2.7, 0.05] + [None] * 99}).states == ((),)


def test_weights_that_leave_few_rows_are_pointed_out():
    with pytest.warns(TableWarning, match="w: is so uneven that the rows count as 1 "):
        Table.read({"x": list("ab" * 20), "w": [1000] + [1] * 39}, weights="w")


@pytest.mark.parametrize("blank", [0, 0.2])
@pytest.mark.parametrize("draw", ["normal", "uniform"])
def test_a_u_shape_is_found_and_followed(draw, blank):
    rng = np.random.default_rng(1)
    x = rng.normal(size=2000) if draw == "normal" else rng.uniform(-2, 2, 2000)
    y, z = x**2 + rng.normal(size=2000) / 2, x + rng.normal(size=2000)
    data = {"x": np.where(rng.random(2000) < blank, np.nan, x), "y": y, "z": z}
    network = learn(data, seed=1)
    assert {"".join(sorted(edge)) for edge in network.edges} == {"xy", "xz"}
    predicted = network.predict("y", {"x": [-1.3, 0, 1.3], "z": [-1.3, 0, 1.3]})
    assert predicted == pytest.approx([1.7, 0, 1.7], abs=0.2)
    assert network.sizes == (0, 0, 0)


@pytest.mark.parametrize("is_category", [False, True])
def test_a_weak_u_is_found_and_followed(is_category):
    rng = np.random.default_rng(1)
    x, noise = rng.uniform(-2, 2, 2000), rng.normal(size=(2, 2000))
    y = 0.3 * x**2 + noise[0]
    data = {"x": x, "y": y > 0.4 if is_category else y, "z": x + noise[1] / 3}
    network = learn(data, seed=1)
    assert {"".join(sorted(edge)) for edge in network.edges} == {"xy", "xz"}
    assert network.sizes[2] == 0
    answers = [network.query("y", {"x": at}) for at in (-1.9, 0, 1.9)]
    low, middle, high = (each[True] if is_category else each.mean for each in answers)
    assert min(low, high) > middle + 0.25


def test_a_category_that_sets_a_spread_leaves_the_measurement_a_number():
    rng = np.random.default_rng(1)
    is_wide = rng.random(2000) < 0.4
    network = learn({"wide": is_wide, "x": rng.normal(0, 1 + 4 * is_wide)}, seed=1)
    assert network.query("x", {"wide": True}).sd == pytest.approx(5, rel=0.1)


def test_a_band_of_a_measurement_is_followed_to_its_ends():
    age = np.random.default_rng(1).integers(0, 91, 3000)
    network = learn({"age": age, "works": (age >= 18) & (age <= 64)}, seed=1)
    chances = [network.query("works", {"age": at})[True] for at in (17, 18, 64, 65)]
    assert chances == pytest.approx([0, 1, 1, 0], abs=0.03)
