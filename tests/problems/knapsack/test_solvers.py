import csv
import itertools

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.optimize import linprog

import edakit as ek
from problems.knapsack import Knapsack


@st.composite
def small_knapsacks(draw):
    """Small numbers, huge ones, and huge ones that differ in the last digit; all barely fitting."""
    rng = np.random.default_rng(draw(st.integers(0, 9999)))
    items, resources = draw(st.integers(1, 11)), draw(st.integers(1, 3))
    coarse, fine = draw(st.sampled_from([(0, 4), (0, 100), (0, 10**13), (10**11, 3)]))
    shape = resources + 1, items
    numbers = coarse * rng.integers(0, 6, shape) + rng.integers(0, fine, shape)
    capacities = numbers[1:] @ rng.integers(0, 2, items) - rng.integers(0, 2, resources)
    return Knapsack(numbers[0], numbers[1:], np.maximum(capacities, 0))


def brute_force(knapsack):
    every = np.array(list(itertools.product((0, 1), repeat=len(knapsack.profits))))
    fitting = every[(every @ knapsack.weights.T <= knapsack.capacities).all(axis=1)]
    return (fitting @ knapsack.profits).max()


@given(small_knapsacks())
@example(Knapsack([1, 2], [[5, 6]], [4]))
@example(Knapsack([1, -2, 0], [[0, 0, 0]], [0]))
@example(Knapsack([3] * 10, [[2] * 10], [9]))
def test_both_solvers_prove_the_optimum_that_brute_force_finds(knapsack):
    optimum, result = knapsack.optimum(), ek.optimize(knapsack, seed=1)
    assert optimum.value == result.value == brute_force(knapsack)
    assert knapsack.violation([optimum.solution, result.solution]).tolist() == [0, 0]
    assert (optimum.proven, result.best.proven, result.stop_reason) == (True, True, "solved")
    assert result.best.bound >= result.value


def test_the_solution_is_in_the_knapsacks_own_space_though_items_were_set_aside():
    knapsack = Knapsack([-1, 5, 9, 4, 3], [[1, 2, 99, 2, 2]], [4])
    result = ek.optimize(knapsack, seed=1)
    assert result.solution.tolist() == [0, 1, 0, 1, 0]
    assert knapsack.evaluate([result.solution]) == result.value == 9


def test_fractions_zero_weights_and_items_that_fit_nowhere():
    knapsack = Knapsack([0.1, 0.2, 0.25, 0.4, 9e9], [[0.1, 0.2, 0.3, 0, 0.31]], [0.3])
    result = ek.optimize(knapsack, seed=1)
    assert (result.value, result.best.items, result.best.used) == (0.7, [0, 1, 3], [0.3])
    assert knapsack.optimum().items == [0, 1, 3]


def test_a_time_out_is_not_called_optimal():
    knapsack = Knapsack.random(items=400, constraints=30, seed=1)
    optimum = knapsack.optimum(seconds=0.05)
    assert not optimum.proven
    assert knapsack.violation([optimum.solution])[0] == 0
    assert optimum.bound >= ek.optimize(knapsack, generations=2, seed=1).value


@pytest.mark.parametrize("seed", range(3))
def test_the_default_finds_the_optimum_of_the_papers_instances(seed):
    knapsack = Knapsack.random(items=45, seed=seed)
    assert ek.optimize(knapsack, seed=1).value == knapsack.optimum().value


def test_the_bound_is_the_linear_programs():
    knapsack = Knapsack.random(items=150, seed=1)
    bound = -linprog(-knapsack.profits, knapsack.weights, knapsack.capacities, bounds=(0, 1)).fun
    result = ek.optimize(knapsack, generations=1, seed=1)
    assert result.best.bound == knapsack.bound() == pytest.approx(bound)
    assert result.best.gap == pytest.approx(1 - result.value / bound)
    assert not result.best.proven


def test_every_candidate_fits():
    knapsack = Knapsack.random(items=200, constraints=30, seed=1)
    run = knapsack.default_algorithm().start(knapsack, seed=1)
    for _ in range(3):
        candidates = run.ask()
        assert (candidates @ knapsack.weights.T <= knapsack.capacities).all()
        run.tell(candidates @ knapsack.profits)


def test_with_no_time_at_all_the_answer_fits_and_the_bound_holds():
    knapsack = Knapsack.random(items=500, seed=1)
    result = ek.optimize(knapsack, seconds=1e-9, seed=1)
    assert result.feasible
    assert 0 < result.value < knapsack.bound() <= result.best.bound


def test_a_run_that_proves_nothing_ends_by_itself(monkeypatch):
    monkeypatch.setattr("problems.knapsack.solver.guided.PATIENCE", 3)
    assert ek.optimize(Knapsack.random(items=300, seed=1), seed=1).stop_reason == "settled"


def mixed_sizes(items):
    rng = np.random.default_rng(1)
    sizes = np.exp(2 * rng.normal(size=items))
    weights = np.ceil(rng.integers(1, 1000, (3, items)) * sizes)
    profits = np.ceil(weights.mean(axis=0) + rng.integers(1, 500, items) * sizes)
    return Knapsack(profits, weights, weights.sum(axis=1) // 10)


def with_copies(items):
    kinds = Knapsack.random(items=items // 10, constraints=5, seed=1)
    profits = kinds.weights.mean(axis=0) // 1 + kinds.profits // 2
    return Knapsack(profits.repeat(10), kinds.weights.repeat(10, axis=1), 20 * kinds.capacities)


@pytest.mark.parametrize("knapsack", [mixed_sizes(150), with_copies(150)])
def test_mixed_sizes_and_identical_items_do_not_stall_the_search(knapsack):
    target = 0.999 * knapsack.optimum().value
    assert ek.optimize(knapsack, generations=60, target=target, seed=1).stop_reason == "target"


@pytest.mark.parametrize("knapsack", [Knapsack.random(items=300, seed=1), mixed_sizes(300)])
def test_threads_and_resuming_do_not_change_a_run(knapsack, tmp_path):
    def trace(**options):
        result = ek.optimize(knapsack, seed=1, **options)
        return result.solution.tolist(), result.history["mean"].tolist()

    whole = trace(generations=7, threads=1)
    assert trace(generations=7, threads=3) == whole
    trace(generations=3, checkpoint=tmp_path / "run")
    assert trace(generations=7, checkpoint=tmp_path / "run") == whole


def known_optima(shared, *files):
    with (shared / "knapsack" / "best_known.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["file"] in files]
    for row in rows:
        yield (
            Knapsack.read(shared / "knapsack" / row["file"], int(row["index"])),
            float(row["best"]),
        )


def test_the_default_reaches_the_55_small_optima(shared):
    cases = list(known_optima(shared, "mknap1.txt", "mknap2.txt"))
    values = [ek.optimize(case, target=best, seed=1, threads=1).value for case, best in cases]
    assert values == [best for _, best in cases]
    assert len(values) == 55


def test_the_exact_solver_leaves_no_relative_gap(shared):
    weing7 = Knapsack.read(shared / "knapsack" / "mknap2.txt", 8)
    assert weing7.optimum().value == 1095445
