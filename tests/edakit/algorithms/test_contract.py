"""What every algorithm promises, in both directions and on both kinds of space."""

import random

import numpy as np
import pandas as pd
import pytest

import edakit as ek

ALGORITHMS = {name: preset(population=60) for name, preset in ek.PRESETS.items()} | {
    "default": ek.black_box(),
    "pyramid": ek.Pyramid(),
    "linkage-tree-rs": ek.EDA(ek.LinkageTree(), 60, operators=[ek.RepeatedSearch()]),
    "ebna-rs": ek.ebna_bic(population=60, operators=[ek.RepeatedSearch()]),
    "ebna-pm-niches": ek.ebna_ga(
        population=60,
        selection=ek.Tournament(3),
        replacement=ek.RestrictedTournament(),
        operators=[ek.ProbabilityMutation(0.05), ek.BitFlip(0.01)],
    ),
}
SPACES = {"binary": ek.Binary(24), "categorical": ek.Categorical([2, 3, 1, 5, 4, 2] * 2)}


@pytest.fixture(params=ALGORITHMS)
def algorithm(request):
    return ALGORITHMS[request.param]


@pytest.fixture(params=SPACES)
def space(request):
    return SPACES[request.param]


@pytest.fixture(params=["max", "min"])
def direction(request):
    return request.param


def score(x):
    return float(x @ np.sin(np.arange(1, len(x) + 1)))


def search(algorithm, space, direction, function=score, **options):
    problem = ek.FunctionProblem(function, space, direction)
    return ek.optimize(problem, algorithm, **{"seed": 3, "evaluations": 1000, **options})


def recording(function, calls):
    return lambda x: (calls.append(x.copy()), function(x))[1]


def assert_same(first, second):
    np.testing.assert_equal(first.best, second.best)
    np.testing.assert_equal(first.history, second.history)
    assert (first.evaluations, first.stop_reason) == (second.evaluations, second.stop_reason)


def test_it_beats_random_search(algorithm, space, direction):
    pick = max if direction == "max" else min
    found = search(algorithm, space, direction, evaluations=2500).value
    chance = pick(map(score, space.random(2500, np.random.default_rng(0))))
    assert pick(found, chance) == found != chance


def test_the_result_is_the_best_of_the_calls_and_the_budget_holds(algorithm, space, direction):
    calls = []
    result = search(algorithm, space, direction, recording(score, calls), evaluations=437)
    assert result.evaluations == len(calls) == 437
    assert result.stop_reason == "evaluations"
    assert (
        result.value == score(result.best) == {"max": max, "min": min}[direction](map(score, calls))
    )
    assert (np.array(calls) >= 0).all()
    assert (np.array(calls) < space.sizes).all()
    history = pd.DataFrame(result.history)
    assert history.iloc[-1][["best", "evaluations"]].tolist() == [result.value, 437]
    assert (history.best if direction == "max" else -history.best).is_monotonic_increasing


def test_minimising_is_maximising_the_negative(algorithm, space):
    low = search(algorithm, space, "min")
    high = search(algorithm, space, "max", lambda x: -score(x))
    np.testing.assert_equal(low.history["mean"], -high.history["mean"])


def test_an_unseeded_run_repeats_from_its_seed_and_leaves_global_state(algorithm, space, direction):
    before = random.getstate(), np.random.get_state()  # noqa: NPY002
    first = search(algorithm, space, direction, seed=None, evaluations=300, threads=1)
    assert_same(first, search(algorithm, space, direction, seed=first.seed, evaluations=300))
    np.testing.assert_equal((random.getstate(), np.random.get_state()), before)  # noqa: NPY002


def test_ask_and_tell_takes_the_steps_of_optimize(algorithm, space, direction):
    run = algorithm.start(space, direction=direction, seed=3)
    for _ in range(8):
        run.tell([score(candidate) for candidate in run.ask()])
    told = run.result
    result = search(algorithm, space, direction, evaluations=None, generations=told.generations)
    np.testing.assert_equal(told.history, result.history)


def test_a_resumed_and_extended_run_ends_as_one_run(algorithm, space, direction, tmp_path):
    calls, path = [], tmp_path / "run.checkpoint"
    counted = recording(score, calls)
    checks = 0
    for budget in (7, 333, 333, 1000):
        resumed = search(algorithm, space, direction, counted, evaluations=budget, checkpoint=path)
        checks += resumed.checks
    assert_same(resumed, search(algorithm, space, direction))
    assert len(calls) == resumed.evaluations + checks
    assert checks <= 3 * 6


def test_found_at_is_the_first_call_that_gave_the_best(algorithm, space, direction):
    calls = []
    result = search(algorithm, space, direction, recording(sum, calls), evaluations=437)
    assert result.found_at == [sum(call) for call in calls].index(result.value) + 1


def test_two_proposals_may_be_out_at_once_and_come_back_in_any_order(algorithm, space):
    run = algorithm.start(space, direction="max", seed=3)
    context, highest = run.context, []
    for _ in range(30):
        proposals = [ek.Proposal.of(algorithm.propose(run.search, context)) for _ in range(2)]
        for solutions, memo in reversed(proposals):
            fitness = np.array([score(solution) for solution in solutions])
            context.generation += 1
            context.evaluations += len(solutions)
            algorithm.learn(run.search, ek.Population(solutions, fitness, memo), context)
            highest.append(fitness.max(initial=-np.inf))
    assert max(highest[2:]) > max(highest[:2])


def test_failures_and_infeasible_solutions_are_never_the_best(algorithm, space, direction):
    sign = 1 if direction == "max" else -1
    calls = []
    failing = recording(lambda x: np.nan if x[0] else sign * float(x.sum()), calls)
    problem = ek.FunctionProblem(failing, space, direction, violation_of=lambda x: x[1])
    result = ek.optimize(problem, algorithm, evaluations=1000, seed=3)
    assert result.feasible
    assert result.best[0] == result.best[1] == 0
    assert result.failures == sum(x[0] for x in calls) > 0


def test_a_known_solution_is_evaluated_first(algorithm, space, direction):
    best = (space.sizes - 1) * (direction == "max")
    problem = ek.FunctionProblem(sum, space, direction, known=[best])
    result = ek.optimize(problem, algorithm, evaluations=200, seed=3)
    assert result.history["best"][0] == result.value == best.sum()


@pytest.mark.parametrize("tiny", [ek.Binary(1), ek.Categorical([1]), ek.Categorical([200, 2])])
def test_it_runs_on_spaces_at_the_extremes(algorithm, tiny):
    result = search(algorithm, tiny, "max", sum, evaluations=3000)
    assert result.value >= 0.95 * (tiny.sizes - 1).sum()


def test_with_no_limit_it_ends_by_itself(algorithm):
    result = ek.maximize(lambda x: x.sum(axis=1), ek.Binary(12), algorithm, vectorized=True, seed=1)
    assert result.stop_reason in ("settled", "converged", "exhausted")
    assert result.value == 12
