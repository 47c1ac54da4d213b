import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edakit.dag import AIC, BIC, Sparse
from edakit.dag.gaussian import GaussianScorer

seeds = st.integers(0, 2**32)


def related_columns(rng, rows=60, variables=7):
    mixed = rng.normal(size=(rows, variables)) @ rng.normal(size=(variables, variables))
    return mixed * rng.uniform(0.1, 50, variables) + rng.normal(0, 100, variables)


def log_likelihood(values, child, parents):
    inputs = np.column_stack([np.ones(len(values)), values[:, parents]])
    residuals = values[:, child] - inputs @ np.linalg.lstsq(inputs, values[:, child])[0]
    return -len(values) / 2 * (math.log(2 * math.pi * residuals.var()) + 1)


def gains_an_edge(scorer):
    return any(scorer.extensions(v, []).max() > scorer.family(v, []) for v in range(len(scorer)))


@given(seeds, st.integers(0, 6), st.sampled_from([1, 2.5]))
def test_bic_and_aic_are_the_linear_gaussian_ones(seed, size, penalty):
    rng = np.random.default_rng(seed)
    values = related_columns(rng)
    child, *parents = rng.permutation(7)[: size + 1].tolist()
    fit = log_likelihood(values, child, parents)
    for score, cost in (BIC(penalty), math.log(60) / 2), (AIC(penalty), 1):
        expected = fit - penalty * cost * (size + 2)
        assert GaussianScorer(values, score).family(child, parents) == pytest.approx(expected)


@given(seeds, st.sampled_from(["bic", "sparse"]))
def test_extensions_that_gain_are_the_scores_of_the_larger_families(seed, score):
    scorer = GaussianScorer(related_columns(np.random.default_rng(seed)) ** 2, score)
    own, found = scorer.family(2, [0, 5]), scorer.extensions(2, [0, 5])
    assert (found[[0, 2, 5]] == -np.inf).all()
    for variable in 1, 3, 4, 6:
        exact = scorer.family(2, [0, 5, variable])
        if found[variable] > own:
            assert found[variable] == pytest.approx(exact)
        elif score == "bic":
            assert found[variable] == pytest.approx(exact, abs=0.01)


@pytest.mark.parametrize("score", ["bic", Sparse(flexible=False)])
def test_equivalent_graphs_score_alike(score):
    values = related_columns(np.random.default_rng(1), variables=4)
    values[:, :2] **= 4
    values[:, 3] = 3 * values[:, 0] - values[:, 1]
    scorer = GaussianScorer(values, score)
    assert scorer.graph([[], [0], [1], []]) == pytest.approx(scorer.graph([[1], [2], [], []]))
    exact = scorer.graph([[], [0], [], [0, 1]])
    slack = 0.01 if score == "bic" else 1  # the surcharge for heavy tails goes by the pairs joined
    assert exact == pytest.approx(scorer.graph([[1, 3], [], [], [1]]), abs=slack)


def test_straight_relations_with_normal_noise_score_alike_both_ways_by_default():
    scorer = GaussianScorer(related_columns(np.random.default_rng(1), 2000, 3), "sparse")
    assert scorer.graph([[], [0], [1]]) == pytest.approx(scorer.graph([[1], [2], []]))


def test_weights_stand_for_rows_and_may_be_fractions():
    rng = np.random.default_rng(1)
    values, counts = related_columns(rng) ** 2, rng.integers(0, 4, 60)
    repeated = np.repeat(values, counts, axis=0)
    quartered = np.tile(values, (4, 1)), "sparse", np.tile(counts / 4, 4)
    expected = GaussianScorer(repeated, "sparse").family(0, [1, 2])
    assert GaussianScorer(*quartered).family(0, [1, 2]) == pytest.approx(expected)


def test_redundant_and_constant_parents_only_cost():
    values = related_columns(np.random.default_rng(1))
    values[:, 3], values[:, 4], values[:, 5] = values[:, 1], values[:, 1] + values[:, 2], 0.1
    scorer = GaussianScorer(values, "aic")
    assert scorer.family(0, [1, 2, 3, 4, 5]) == pytest.approx(scorer.family(0, [1, 2]) - 3)
    assert scorer.family(4, [0, 1, 2]) == pytest.approx(scorer.family(4, [1, 2]) - 1)
    assert scorer.family(5, [0]) == pytest.approx(-1)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_units_do_not_change_a_gain(scale):
    values = related_columns(np.random.default_rng(1))
    one, other = (GaussianScorer(each) for each in (values, values * scale))
    gain = one.family(0, [1]) - one.family(0, [])
    assert other.family(0, [1]) - other.family(0, []) == pytest.approx(gain)


@pytest.mark.parametrize("score", ["bic", "sparse"])
@pytest.mark.parametrize("rows", [1, 2, 8])
def test_more_parents_than_rows_have_a_finite_score(score, rows):
    values = np.eye(rows, 60) + np.eye(rows, 60, 1)
    values = np.tile(values[:, :6], 10)
    assert math.isfinite(GaussianScorer(values, score).family(1, range(2, 60)))


@pytest.mark.parametrize("variables", [3, 20, 100])
@pytest.mark.parametrize("rows", [5, 30, 500])
@pytest.mark.parametrize("share_of_zeros", [0, 0.95])
def test_unrelated_columns_seldom_get_an_edge(variables, rows, share_of_zeros):
    rng = np.random.default_rng(1)
    tables = rng.normal(size=(50, rows, variables))
    tables *= rng.random(tables.shape) >= share_of_zeros
    assert sum(gains_an_edge(GaussianScorer(table, "sparse")) for table in tables) <= 5


def test_a_rare_amount_keeps_its_real_effect():
    rng = np.random.default_rng(1)
    amount = rng.exponential(size=1000) * (rng.random(1000) < 0.03)
    assert gains_an_edge(GaussianScorer(np.c_[amount, amount + rng.normal(size=1000)], "sparse"))


def test_it_survives_pickling():
    scorer = GaussianScorer(related_columns(np.random.default_rng(1)))
    expected = scorer.family(0, [1])
    assert pickle.loads(pickle.dumps(scorer)).family(0, [1]) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1.0, np.nan]],), "finite numbers"),
        (([1.0, 2.0],), "rows x variables"),
        (([[1.0], [2.0]], "bic", [1, -1]), "none negative"),
        (([[1.0], [2.0]], "bic", [0, 0]), "not all zero"),
        (([[1.0], [2.0]], "bdeu"), "bdeu is for categories only"),
        (([[1.0], [2.0]], "k2"), "k2 is for categories only"),
    ],
)
def test_refuses(arguments, message):
    with pytest.raises(ValueError, match=message):
        GaussianScorer(*arguments)
