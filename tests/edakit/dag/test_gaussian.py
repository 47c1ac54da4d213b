import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from edakit.dag import AIC, BIC
from edakit.dag.gaussian import (
    SIZE,
    GaussianScorer,
    addition_merit,
    new_regression,
    regression_score,
    removal_merit,
    restart,
    toggle_parent,
)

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
def test_extensions_are_the_scores_of_the_larger_families(seed, score):
    scorer = GaussianScorer(related_columns(np.random.default_rng(seed)) ** 2, score)
    expected = [-np.inf if v in (0, 2, 5) else scorer.family(2, [0, 5, v]) for v in range(7)]
    assert scorer.extensions(2, [0, 5]) == pytest.approx(expected)


@njit
def after_changes(regression, child, changes, additions, removals):
    restart(regression, child)
    for variable in changes:
        toggle_parent(regression, variable)
    for variable in range(len(additions)):
        additions[variable] = addition_merit(regression, variable)
    for place in range(regression.counters[SIZE]):
        removals[regression.parents[place]] = removal_merit(regression, place)
    return regression_score(regression)


@given(seeds, st.lists(st.integers(1, 6), max_size=30))
def test_a_regression_follows_parents_that_come_and_go(seed, changes):
    values = related_columns(np.random.default_rng(seed))
    values[:, :3] = np.exp((values[:, :3] - values[:, :3].mean(axis=0)) / values[:, :3].std(axis=0))
    scorer = GaussianScorer(values, "sparse")
    regression, merits = new_regression(scorer.terms, 7), np.zeros((2, 7))
    score = after_changes(regression, 0, np.array(changes, np.int64), *merits)
    parents = [v for v in range(1, 7) if changes.count(v) % 2]
    assert score == pytest.approx(scorer.family(0, parents))
    matrix = np.corrcoef(values.T)
    partial = matrix - matrix[:, parents] @ np.linalg.solve(
        matrix[np.ix_(parents, parents)], matrix[parents]
    )
    assert regression.covariances == pytest.approx(partial[0], abs=1e-8)
    assert regression.variances == pytest.approx(partial.diagonal(), abs=1e-8)
    for variable in range(1, 7):
        gains = scorer.family(0, sorted(set(parents) ^ {variable})) > score
        assert (merits[int(variable in parents), variable] > 0) == gains


@pytest.mark.parametrize("score", ["bic", "sparse"])
def test_equivalent_graphs_score_alike(score):
    values = related_columns(np.random.default_rng(1), variables=4)
    values[:, :2] **= 4
    values[:, 3] = 3 * values[:, 0] - values[:, 1]
    scorer = GaussianScorer(values, score)
    assert scorer.graph([[], [0], [1], []]) == pytest.approx(scorer.graph([[1], [2], [], []]))
    exact = scorer.graph([[], [0], [], [0, 1]])
    assert exact == pytest.approx(scorer.graph([[1, 3], [], [], [1]]))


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
