"""Equalities and inequalities, through every way of running a search."""

import numpy as np
import pytest

import edakit as ek

SPACE = ek.Real(-3, 3, size=3)
OPTIMUM = 0.25 + 2 * 0.75**2  # at (0.5, 0.75, 0.75)
LIMITS = {"violation": lambda x: x[..., 0] - 0.5, "equality": lambda x: x.sum(axis=-1) - 2}


def norm(x):
    return (x * x).sum(axis=-1)


def assert_solved(result):
    assert (result.feasible, result.unmet) == (True, {})
    assert result.best[0] <= 0.5
    assert abs(result.best.sum() - 2) <= 1e-6
    assert result.value == pytest.approx(OPTIMUM, abs=1e-5)


@pytest.mark.parametrize(
    "options",
    [{}, {"vectorized": True}, {"workers": 2}, {"workers": 2, "asynchronous": True}],
)
def test_an_equality_is_met(options):
    assert_solved(ek.minimize(norm, SPACE, evaluations=1000, seed=1, **LIMITS, **options))


@pytest.mark.parametrize("total", [1, 1e4, 1e8])
def test_the_tolerance_may_be_tiny_beside_the_bounds(total):
    worth = np.arange(1, 7.0)
    options = {"equality": lambda x: x.sum() - total, "evaluations": 1000, "seed": 1}
    result = ek.maximize(lambda x: worth @ np.sqrt(x), ek.Real(0, total, 6), **options)
    assert result.feasible
    assert result.best / total == pytest.approx(worth**2 / (worth @ worth), abs=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_a_constant_value_leaves_a_search_for_feasibility(seed):
    options = {"equality": lambda x: [x @ x - 4, x[0] * x[1] - 1], "evaluations": 1000}
    assert ek.minimize(lambda x: 0, ek.Real(-5, 5, size=4), seed=seed, **options).feasible


def test_a_small_budget_goes_to_the_descent():
    assert_solved(ek.minimize(norm, SPACE, evaluations=40, seed=1, **LIMITS))


@pytest.mark.parametrize("space", [SPACE, ek.Binary(60)])
def test_a_constraint_without_a_limit_changes_nothing(space):
    slopes = np.arange(len(space))
    first, second = (
        ek.maximize(
            slopes.dot, space, violation=lambda x, s=slack: [x @ x - 4, s], evaluations=1500, seed=1
        )
        for slack in (-np.inf, -1.0)
    )
    assert first.feasible
    assert first.value == pytest.approx(second.value)


@pytest.mark.parametrize("options", [{}, {"asynchronous": True}])
def test_a_violation_may_list_only_the_broken_constraints(options):
    def broken(x):
        return [amount for amount in (x[0] - 0.5, 2 - x.sum()) if amount > 0]

    result = ek.minimize(norm, SPACE, violation=broken, evaluations=3000, seed=1, **options)
    assert result.value == pytest.approx(OPTIMUM, abs=1e-3)


def test_a_problem_object_has_the_same_hooks():
    class Plane:
        space, direction, tolerance = SPACE, "min", 0.1
        evaluate, equality = staticmethod(norm), staticmethod(LIMITS["equality"])

    result = ek.optimize(Plane(), evaluations=1000, seed=1)
    assert result.best.sum() == pytest.approx(1.9)


@pytest.mark.parametrize("by", ["suggest", "ask"])
def test_a_run_by_hand_takes_them_across_reopenings(by, tmp_path):
    for _ in range(40 if by == "suggest" else 20):
        run = ek.black_box().start(SPACE, "min", 1, checkpoint=tmp_path / "run")
        x = (trial := run.suggest()).solution if by == "suggest" else run.ask()
        outcome = norm(x), LIMITS["violation"](x), LIMITS["equality"](x)
        run.report(trial, *outcome) if by == "suggest" else run.tell(*outcome)
    assert_solved(run.result)


def test_a_checkpoint_with_another_tolerance_is_refused(tmp_path):
    ek.black_box().start(SPACE, "min", 1, checkpoint=tmp_path / "run", tolerance=0.1)
    with pytest.raises(ValueError, match="tolerance differs"):
        ek.black_box().start(SPACE, "min", 1, checkpoint=tmp_path / "run")


@pytest.mark.parametrize(
    "space",
    [SPACE, ek.Binary(30), ek.Subset(30, 5), ek.Simplex(4), ek.Permutation(9), ek.Integer(0, 9, 4)],
)
def test_a_resumed_run_ends_as_one_run(space, tmp_path):
    def search(**options):
        limits = {"violation": lambda x: x[1] - x[2] - 0.1, "equality": lambda x: x[0] * (x[0] - 1)}
        slopes = np.sin(np.arange(len(space)))
        return ek.minimize(slopes.dot, space, evaluations=1200, seed=1, **limits, **options)

    for generations in (1, 9, 30, None):
        resumed = search(generations=generations, checkpoint=tmp_path / "run")
    np.testing.assert_equal(resumed.history, search().history)
    assert resumed.feasible


@pytest.mark.parametrize("is_resumed", [False, True])
def test_with_no_feasible_solution_the_result_names_what_fails(is_resumed, tmp_path):
    limits = {
        "violation": lambda x: [x[0] - 5, 2 - x[1]],
        "equality": lambda x: [x[2] - 1, x[3] - 4],
    }
    for _ in range(1 + is_resumed):
        result = ek.minimize(sum, ek.Binary(4), checkpoint=tmp_path / "run", **limits)
    assert not result.feasible
    assert result.unmet == {"violation[1]": 1, "equality[1]": pytest.approx(-3)}


def test_a_failure_among_the_constraints_is_counted():
    def equality(x):
        if x[1] < 0:
            raise ArithmeticError
        return x.sum() - 2

    options = {"violation": LIMITS["violation"], "errors": "count", "evaluations": 1500, "seed": 1}
    result = ek.minimize(norm, SPACE, equality=equality, **options)
    assert result.failures > 0
    assert_solved(result)


def test_noise_in_a_constraint_alone_is_found():
    rng, results = np.random.default_rng(0), []
    for seed in range(6):
        options = {"evaluations": 3000, "seed": seed}
        result = ek.maximize(
            sum, SPACE, violation=lambda x: norm(x) - 3 + rng.normal(0, 0.3), **options
        )
        results.append(result)
    excesses = [norm(result.best) - 3 for result in results if result.feasible]
    assert len(excesses) >= 4
    assert max(excesses) < 0.1  # the luckiest draw is about 0.9 out


def test_noisy_bits_are_searched_across_an_equality():
    rng = np.random.default_rng(0)
    worth = rng.random(60)
    options = {"equality": lambda x: x.sum() - 10, "evaluations": 5000, "seed": 1}
    result = ek.maximize(lambda x: worth @ x + rng.normal(0, 0.1), ek.Binary(60), **options)
    assert result.best.sum() == 10
    assert worth @ result.best > 0.97 * np.sort(worth)[-10:].sum()


def test_a_noisy_value_is_searched_along_the_boundary():
    rng = np.random.default_rng(0)
    result = ek.maximize(
        lambda x: x.sum() + rng.normal(0, 0.3),
        SPACE,
        violation=lambda x: norm(x) - 3,
        evaluations=4000,
        seed=1,
    )
    assert norm(result.best) <= 3
    assert result.best.sum() > 2.8


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"equality": lambda x: x.sum() == 2}, "equality must be a number, 0 where feasible"),
        ({"equality": lambda x: [0.0] * (1 + (x[0] > 0))}, "as many each time"),
        ({"equality": sum, "tolerance": -1}, "tolerance must be"),
        ({"violation": [sum, max]}, "one function that returns a list"),
        ({"violation": lambda x: {"load": 1}}, "not a dict"),
    ],
)
def test_a_slip_is_named(options, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        ek.minimize(norm, SPACE, evaluations=1000, seed=1, **options)
