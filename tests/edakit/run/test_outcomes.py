"""What a population knows of its solutions, and the ranking that orders them."""

import numpy as np
import pytest

import edakit as ek

SPACE = ek.Binary(6)


def cost(x):
    return np.nan if x[:2].all() else float(x.sum())


def limits(x):
    return [x.sum() - 4, 0.5 - x[5]]


class Witness:
    def __init__(self):
        self.seen = []

    def fitness(self, population, memory, context):
        self.seen.append(population)
        return ek.FeasibleFirst().fitness(population, memory, context)


@pytest.mark.parametrize("options", [{}, {"asynchronous": True}, {"workers": 2}])
@pytest.mark.parametrize("cache", [0, 100])
def test_values_signed_constraints_and_failures_stay_apart(options, cache):
    witness = Witness()
    algorithm = ek.umda(population=20, ranking=witness, cache=cache, replacement=ek.Elitist(3))
    ek.minimize(cost, SPACE, algorithm, violation=limits, generations=4, seed=1, **options)
    everyone = sum(witness.seen[1:], witness.seen[0])
    failed = everyone.solutions[:, :2].all(axis=1)
    amounts = np.array([limits(x) for x in everyone.solutions[~failed]])
    assert failed.any()
    np.testing.assert_equal(everyone.failed, failed)
    np.testing.assert_equal(everyone.values, [-cost(x) for x in everyone.solutions])
    np.testing.assert_equal(everyone.constraints[~failed], amounts)
    np.testing.assert_equal(everyone.violations[~failed], amounts.clip(0).sum(axis=1))


def test_naming_the_usual_ranking_changes_nothing():
    usual, named = (
        ek.minimize(cost, SPACE, ek.pbil(population=9, **more), violation=limits, seed=1)
        for more in ({}, {"ranking": ek.FeasibleFirst()})
    )
    np.testing.assert_equal(usual.history, named.history)


def test_a_ranking_steers_the_search_and_the_answer_is_still_the_best_feasible():
    class Heedless:
        def fitness(self, population, memory, context):
            return population.values

    algorithm = ek.umda(population=200, ranking=Heedless())
    result = ek.maximize(sum, ek.Binary(20), algorithm, violation=lambda x: x.sum() - 12, seed=1)
    assert result.model.likeliest().sum() == 20
    assert (result.value, result.feasible) == (12, True)
