"""The default on numbers."""

from collections import deque

import numpy as np
import pytest

import edakit as ek
from edakit.algorithms.default import on_numbers

BOX = ek.Real(-5, 5, 6)
ROTATION = np.linalg.qr(np.random.default_rng(0).normal(size=(6, 6)))[0]
OPTIMUM = np.array([1.3, -2.1, 0.7, 3.2, -0.4, 2.6])


def sphere(x):
    return float(((x - OPTIMUM) ** 2).sum())


def ellipsoid(x):
    return float(((x - OPTIMUM) @ ROTATION) ** 2 @ np.logspace(0, 6, 6))


def rastrigin(z):
    return float((z**2 + 10 - 10 * np.cos(2 * np.pi * z)).sum())


def kinked(x):
    return float(abs((x - OPTIMUM) @ ROTATION).max())


def minimize(function, space=BOX, batch=None, **options):
    algorithm = on_numbers(space, options.get("noisy", False), "violation" in options)
    algorithm = ek.Batched(algorithm, batch) if batch else algorithm
    return ek.minimize(function, space, algorithm, **{"seed": 1, **options})


@pytest.mark.parametrize(
    ("function", "budget"),
    [
        (sphere, 30),
        (ellipsoid, 400),
        (lambda x: rastrigin(x - OPTIMUM), 700),
        (kinked, 12_000),
    ],
)
def test_each_kind_of_function_is_solved_at_its_price(function, budget):
    assert minimize(function, evaluations=budget, target=1e-8).stop_reason == "target"


def test_most_runs_solve_a_rugged_function_that_is_not_separable():
    def rotated(x):
        return rastrigin((x - OPTIMUM) @ ROTATION)

    results = [minimize(rotated, evaluations=60_000, target=1e-8, seed=seed) for seed in (1, 2, 3)]
    assert sum(result.stop_reason == "target" for result in results) >= 2


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_scale_of_values_does_not_matter(scale):
    assert minimize(lambda x: scale * ellipsoid(x), evaluations=400).value < 1e-8 * scale


def test_values_of_single_precision_still_give_gradients():
    def rounded(x):
        return float(np.float32(100 + ((x - OPTIMUM) @ ROTATION) ** 2 @ np.arange(1, 7)))

    assert minimize(rounded, evaluations=150).value < 100.01


def test_an_optimum_on_bounds_is_met_exactly():
    def coupled(x):
        return sphere(x) + (x[0] - x[2] - 0.6) ** 2 * 50

    result = minimize(coupled, ek.Real(-2, 2, 6), evaluations=200)
    assert result.best[[1, 3, 5]].tolist() == [-2, 2, 2]
    assert result.value == pytest.approx(0.1**2 + 1.2**2 + 0.6**2, abs=1e-9)


@pytest.mark.parametrize("limit", [-0.7, 2.3])
def test_an_optimum_on_the_edge_of_a_constraint_is_found(limit):
    result = minimize(sphere, violation=lambda x: x.sum() - limit, evaluations=8000)
    assert result.value == pytest.approx((OPTIMUM.sum() - limit) ** 2 / 6, abs=1e-5)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_it_leaves_a_region_without_values(bad):
    result = minimize(lambda x: bad if x[0] < 1 else ellipsoid(x), evaluations=5000, target=1e-8)
    assert result.stop_reason == "target"


def test_a_known_solution_is_where_it_starts():
    def well(x):
        return min(ellipsoid(x), 1e3)

    assert minimize(well, initial=[OPTIMUM + 0.005], evaluations=500).value < 1e-8


def test_linked_whole_numbers_are_solved():
    def linked(k):
        return float(((k - 123 * np.arange(1, 7)) @ ROTATION) ** 2 @ np.logspace(0, 2, 6))

    assert minimize(linked, ek.Integer(0, 999, 6), evaluations=2000, target=0).value == 0


@pytest.mark.parametrize("batch", [None, 5])
def test_a_small_space_is_exhausted(batch):
    result = minimize(lambda k: np.sin(k @ [1, 5, 25]), ek.Integer(0, 4, 3), batch)
    assert (result.stop_reason, result.evaluations) == ("exhausted", 125)


@pytest.mark.parametrize("batch", [1, 4, 40])
def test_every_generation_has_the_size_of_the_batch(batch):
    result = minimize(ellipsoid, batch=batch, generations=400, target=1e-8)
    assert result.stop_reason == "target"
    sizes = np.diff(result.history["evaluations"], prepend=0)
    assert sizes.max() == np.median(sizes) == batch


@pytest.mark.parametrize(("out", "lost"), [(2, 0), (8, 0), (4, 0.05)])
@pytest.mark.parametrize("function", [ellipsoid, kinked])
def test_it_converges_with_generations_out_or_lost(function, out, lost):
    run = on_numbers(BOX, False, False).start(BOX, "min", seed=1)
    algorithm, context, waiting, lowest = run.algorithm, run.context, deque(), np.inf
    while lowest > 1e-4 and context.evaluations < 60_000:
        while len(waiting) < out:
            waiting.append(algorithm.propose(run.search, context))
        solutions, memo = waiting.popleft()
        if context.rng.random() >= lost:
            values = np.array([function(x) for x in solutions])
            lowest, context.evaluations = min(lowest, *values), context.evaluations + len(values)
            algorithm.learn(run.search, ek.Population(solutions, -values, memo), context)
    assert lowest <= 1e-4


def test_noise_is_averaged_out():
    rng = np.random.default_rng(0)
    result = minimize(lambda x: sphere(x) + rng.normal(), noisy=True, evaluations=10_000)
    assert sphere(result.best) < 0.1


def test_a_noisy_run_resumes_as_one_run(tmp_path):
    def rough(x):
        return sphere(x) + np.sin(1e9 * x.sum())

    options = {"noisy": True, "evaluations": 6000}
    minimize(rough, generations=120, checkpoint=tmp_path / "run", **options)
    resumed = minimize(rough, checkpoint=tmp_path / "run", **options)
    np.testing.assert_equal(resumed.best, minimize(rough, **options).best)


@pytest.mark.parametrize(("variables", "budget", "share"), [(1000, 4000, 1e-12), (3000, 600, 0.98)])
def test_thousands_of_variables(variables, budget, share):
    def bowl(rows):
        return ((rows - 3) ** 2).sum(axis=1)

    result = minimize(bowl, ek.Real(-5, 5, variables), vectorized=True, evaluations=budget)
    assert result.value < share * 9 * variables
