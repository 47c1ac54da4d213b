"""Objectives that misbehave."""

import math

import numpy as np
import pytest

import edakit as ek

BITS = ek.Binary(12)
SMALL = ek.pbil_rs(population=50)
OPTIONS = {"algorithm": SMALL, "evaluations": 500, "seed": 1}


def fragile(x):
    """It takes a solution or a batch."""
    if np.any(x[..., :5].all(axis=-1)):
        raise ZeroDivisionError("five ones")
    return x.sum(axis=-1)


@pytest.mark.parametrize("vectorized", [False, True])
def test_an_exception_surfaces_with_its_solution_and_the_work_so_far(vectorized):
    with pytest.raises(ek.ObjectiveError, match="ZeroDivisionError: five ones") as caught:
        ek.maximize(fragile, BITS, vectorized=vectorized, **OPTIONS)
    error = caught.value
    assert error.solution[:5].all()
    assert isinstance(error.__cause__, ZeroDivisionError)
    assert error.result.stop_reason == "error"
    assert error.result.value == fragile(error.result.best)


@pytest.mark.parametrize("vectorized", [False, True])
def test_exceptions_can_count_as_failures(vectorized):
    counted = ek.maximize(fragile, BITS, vectorized=vectorized, errors="count", **OPTIONS)
    as_nan = ek.maximize(lambda x: math.nan if x[:5].all() else x.sum(), BITS, **OPTIONS)
    assert counted.failures == as_nan.failures > 0
    np.testing.assert_equal(counted.history, as_nan.history)


def test_an_exception_that_only_a_whole_batch_causes_surfaces():
    def alone(batch):
        (solution,) = batch
        return [solution.sum()]

    with pytest.raises(ek.ObjectiveError, match="too many values"):
        ek.maximize(alone, BITS, vectorized=True, **OPTIONS)


def test_when_everything_fails_there_is_no_best():
    result = ek.maximize(lambda x: math.nan, BITS, **OPTIONS)
    assert (result.best, result.feasible, result.failures) == (None, False, 500)


@pytest.mark.parametrize(("search", "sign"), [(ek.maximize, 1), (ek.minimize, -1)])
def test_infinities_are_ordered_and_beat_failures(search, sign):
    best = search(lambda x: sign * (math.inf if x[:3].all() else 1e308), BITS, **OPTIONS)
    worst = search(lambda x: -sign * math.inf if x[:3].all() else math.nan, BITS, **OPTIONS)
    assert (best.value, worst.value) == (sign * math.inf, -sign * math.inf)


@pytest.mark.parametrize("vectorized", [False, True])
def test_an_objective_that_changes_its_argument_corrupts_nothing(vectorized):
    def total(x):
        return x.sum(axis=-1)

    def destructive(x):
        value = total(x)
        x[:] = 7
        return value

    def search(function):
        return ek.maximize(
            function, BITS, vectorized=vectorized, violation=lambda x: function(x) - 9, **OPTIONS
        )

    np.testing.assert_equal(search(destructive).history, search(total).history)
    assert search(destructive).best.sum() == 9


def test_when_nothing_is_feasible_the_least_violating_solution_comes_back():
    result = ek.maximize(sum, BITS, violation=lambda x: 1 + x[:4].sum(), **OPTIONS)
    assert (result.feasible, result.violation, result.best[:4].sum()) == (False, 1, 0)
    assert np.isnan(result.history["best"]).all()
