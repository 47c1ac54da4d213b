"""The searches and the rankings for constraints, on problems whose optimum is known."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize

import edakit as ek
from edakit.algorithms.numeric import quadratic

RANKINGS = [
    ek.EpsilonLevel(),
    ek.StochasticRanking(),
    ek.AdaptivePenalty(),
    ek.AugmentedLagrangian(),
]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(1, 6), st.integers(0, 9), st.integers(0, 2**16))
def test_a_quadratic_program_meets_the_conditions_of_optimality(n, m, seed):
    rng = np.random.default_rng(seed)
    root, gradient, rows = rng.normal(size=(n, n)), rng.normal(size=n), rng.normal(size=(m, n))
    hessian, limits, wide = (
        root @ root.T + np.eye(n),
        rows @ rng.normal(size=n) + rng.random(m),
        np.full(n, 1e3),
    )
    step, prices = quadratic.solve(hessian, gradient, rows, limits, -wide, wide)
    assert (rows @ step <= limits + 1e-8).all()
    assert (prices >= 0).all()
    assert gradient + hessian @ step + prices @ rows == pytest.approx(0, abs=1e-7)
    assert prices * (limits - rows @ step) == pytest.approx(0, abs=1e-7)


def test_constraints_that_contradict_are_split_evenly():
    one = np.ones(1)
    step, _ = quadratic.solve(
        np.eye(1), one, np.array([[1.0], [-1.0]]), np.array([1.0, -3]), -9 * one, 9 * one
    )
    assert step == pytest.approx(2, abs=1e-3)


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_a_curved_boundary_is_followed_at_any_scale(scale):
    slopes = np.arange(1, 9.0)
    result = ek.maximize(
        lambda x: scale * slopes @ x,
        ek.Real(-5, 5, size=8),
        violation=lambda x: (x @ x - 4) / scale,
        evaluations=1000,
        target=scale * 2 * np.linalg.norm(slopes) * (1 - 1e-7),
        seed=1,
    )
    assert (result.stop_reason, result.evaluations < 250) == ("target", True)


def test_a_linear_program_ends_on_its_vertex():
    rng = np.random.default_rng(0)
    costs, rows = -rng.random(15), rng.random((6, 15))
    best = optimize.linprog(costs, rows, np.ones(6), bounds=(0, 1)).fun
    result = ek.minimize(
        costs.dot, ek.Real(0, 1, 15), violation=lambda x: rows @ x - 1, evaluations=1000, seed=1
    )
    assert result.value == pytest.approx(best, rel=1e-7)


@pytest.mark.parametrize("seed", range(3))
def test_a_descent_gets_past_kinks(seed):
    rng = np.random.default_rng(seed)
    rows, wanted, ones = rng.normal(size=(16, 8)), rng.normal(size=16), np.ones((16, 1))
    table = np.block([[rows, -ones], [-rows, -ones], [-np.ones(8), np.zeros(1)]])
    best = optimize.linprog(np.eye(9)[8], table, np.r_[wanted, -wanted, -2], bounds=(-4, 4)).fun
    options = {"violation": lambda x: 2 - x.sum(), "evaluations": 1500, "seed": 1}
    result = ek.minimize(lambda x: abs(rows @ x - wanted).max(), ek.Real(-4, 4, 8), **options)
    assert result.value == pytest.approx(best, rel=1e-3)


def test_whole_numbers_and_an_equality_on_the_reals():
    space = ek.Mixed({"count": ek.Integer(1, 20), "size": ek.Real(0, 10), "kind": ["a", "b"]})
    result = ek.minimize(
        lambda x: 3 * x["count"] + x["size"] ** 2 + (x["kind"] == "a"),
        space,
        equality=lambda x: x["count"] * x["size"] - 14,
        evaluations=2000,
        seed=1,
    )
    assert result.best == {"count": 5, "size": pytest.approx(2.8), "kind": "b"}


@pytest.mark.parametrize("ranking", RANKINGS)
def test_a_ranking_leads_any_eda_to_the_boundary(ranking):
    options = {"evaluations": 6000, "seed": 1}
    search = ek.cma_es(ranking=ranking, population=20)
    result = ek.maximize(sum, ek.Real(-3, 3, 4), search, violation=lambda x: x @ x - 4, **options)
    assert 3.99 < result.value <= 4
    profits, search = np.arange(30.0), ek.pbil_rs(population=50, ranking=ranking)
    result = ek.maximize(
        profits.dot, ek.Binary(30), search, equality=lambda x: x.sum() - 5, **options
    )
    assert result.value >= profits[-5:].sum() - 3


@pytest.mark.parametrize("ranking", RANKINGS)
def test_a_ranking_puts_failures_last_and_prefers_a_higher_value_at_equal_amounts(ranking):
    table = np.array([[np.nan, 0, np.nan], [1, 0, -1], [3, 0, -1], [2, 5, 5], [4, 5, 5]])
    population = ek.Population(np.zeros((5, 1)), np.zeros(5), table=table)
    fitness = ranking.fitness(population, {}, ek.Context(None, np.random.default_rng(0)))
    assert fitness[0] == -np.inf
    assert fitness[2] > fitness[1]
    assert fitness[4] >= fitness[3]


def test_the_lagrangian_meets_an_equality_that_feasibility_first_only_touches():
    def gap(ranking):
        options = {
            "equality": lambda x: x @ x - 4,
            "tolerance": 1e-4,
            "evaluations": 4000,
            "seed": 1,
        }
        return 4 - ek.maximize(sum, ek.Real(-3, 3, 4), ek.cma_es(ranking=ranking), **options).value

    assert gap(ek.AugmentedLagrangian()) < 1e-3 < gap(ek.FeasibleFirst())


@pytest.mark.parametrize("options", [{}, {"asynchronous": True, "workers": 2}])
def test_an_assignment_with_capacities_and_exact_counts_is_solved(options):
    rng, jobs = np.random.default_rng(1), np.arange(24)
    costs, needs = rng.integers(1, 50, (2, 24, 4))
    once, loads = np.kron(np.eye(24), np.ones(4)), np.tile(np.eye(4), 24)
    limits = [(once, 1, 1), (loads, 6, 6), (loads * needs.ravel(), 0, 120)]
    best = optimize.milp(costs.ravel(), constraints=limits, integrality=1, bounds=(0, 1)).fun
    result = ek.minimize(
        lambda x: costs[jobs, x].sum(),
        ek.Categorical([4] * 24),
        violation=lambda x: np.bincount(x, needs[jobs, x], 4) - 120,
        equality=lambda x: np.bincount(x, minlength=4) - 6,
        evaluations=6000,
        seed=1,
        **options,
    )
    assert result.feasible
    assert best - 1e-6 <= result.value <= best * (1.03 if options else 1 + 1e-9)


def test_a_constraint_leaves_a_trap_solvable():
    def traps(bits):
        ones = bits.reshape(-1, 4).sum(axis=1)
        return np.where(ones == 4, 4, 3 - ones).sum()

    options = {"evaluations": 60_000, "target": 31, "seed": 1}
    assert (
        ek.maximize(traps, ek.Binary(32), violation=lambda x: x.sum() - 28, **options).value == 31
    )


@pytest.mark.parametrize("huge", [np.nan, -1e18])
@pytest.mark.parametrize("space", [ek.Binary(40), ek.Subset(40, 6)])
def test_failures_and_huge_penalties_do_not_blind_the_models(space, huge):
    worth, weight = np.random.default_rng(2).integers(1, 99, (2, 40))

    def bits(x):
        return np.bincount(x, minlength=40) if isinstance(space, ek.Subset) else x

    rows = [(np.ones(40), 6, 6), (weight, 0, 150)]
    allowed = worth < worth.max()
    best = -optimize.milp(-worth, constraints=rows, integrality=1, bounds=(0, allowed)).fun
    result = ek.maximize(
        lambda x: huge if bits(x)[~allowed].any() else worth @ bits(x),
        space,
        violation=lambda x: weight @ bits(x) - 150,
        equality=lambda x: bits(x).sum() - 6,
        evaluations=5000,
        seed=1,
    )
    assert result.value == pytest.approx(best)


def test_the_tabu_search_finds_the_best_subset_among_few_of_them():
    points = np.random.default_rng(3).random((36, 2))
    apart = np.linalg.norm(points[:, None] - points, axis=2)

    def reach(batch):
        return apart[batch].min(axis=1).sum(axis=1)

    best = reach(np.array(list(combinations(range(36), 4)))).min()
    for seed in range(3):
        result = ek.minimize(reach, ek.Subset(36, 4), vectorized=True, evaluations=2000, seed=seed)
        assert result.value == best


@pytest.mark.parametrize("seed", range(6))
def test_the_tabu_search_ends_on_the_best_of_a_sum(seed):
    assert ek.minimize(sum, ek.Subset(30, 5), evaluations=1000, seed=seed).value == 10


def test_the_surrogate_learns_from_the_slack():
    options = {"violation": lambda x: x @ x - 2, "evaluations": 40, "seed": 1}
    assert ek.maximize(sum, ek.Real(-3, 3, 2), ek.SurrogateSearch(), **options).value > 1.99
