import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edakit as ek

seeds = st.integers(0, 2**32)


def population(rng, count=30):
    return ek.Population(ek.Binary(8).random(count, rng), rng.integers(9, size=count) * 1.0)


@given(seeds)
def test_truncation_and_elitism_keep_the_best(seed):
    rng = np.random.default_rng(seed)
    old, new = population(rng), population(rng)
    best = sorted(old.fitness, reverse=True)
    assert ek.Truncation().select(old, 5, rng).fitness.tolist() == best[:5]
    distinct = ek.Truncation(distinct=True).select(old, 5, rng)
    assert distinct.fitness.tolist() == sorted(set(best), reverse=True)[:5]
    assert ek.Elitist(2).replace(old, new, rng).fitness.tolist() == [*new.fitness, *best[:2]]


def test_a_tournament_picks_each_rank_as_often_as_it_should():
    ranked = ek.Population(np.zeros((4, 1), np.int8), np.arange(4.0))
    winners = ek.Tournament(2).select(ranked, 20_000, np.random.default_rng(1)).fitness
    shares = np.bincount(winners.astype(int)) / 20_000
    np.testing.assert_allclose(shares, np.array([1, 3, 5, 7]) / 16, atol=0.01)


@given(seeds, st.integers(1, 10))
def test_restricted_tournaments_match_a_plain_loop(seed, window):
    rng = np.random.default_rng(seed)
    old, new = population(rng), population(rng)
    kept = ek.RestrictedTournament(window).replace(old, new, np.random.default_rng(seed))
    solutions, fitness = old.solutions.copy(), old.fitness.copy()
    rivals = np.random.default_rng(seed).integers(30, size=(30, window))
    for solution, earned, own in zip(new.solutions, new.fitness, rivals, strict=True):
        nearest = own[(solutions[own] != solution).sum(axis=1).argmin()]
        if earned > fitness[nearest]:
            solutions[nearest], fitness[nearest] = solution, earned
    np.testing.assert_equal((kept.solutions, kept.fitness), (solutions, fitness))


@given(seeds, st.sampled_from([0, 1e-320, 0.005, 0.3, 1]))
def test_bit_flip_moves_to_each_other_label_at_its_rate(seed, rate):
    context = ek.pbil().start(ek.Categorical([2, 1, 4]), "max", seed).context
    mutated = ek.BitFlip(rate).mutate(np.zeros((20_000, 3), np.int8), context)
    error = 5 * np.sqrt(rate / 20_000) + 1e-9
    assert mutated[:, 0].mean() == pytest.approx(rate, abs=error)
    assert not mutated[:, 1].any()
    shares = np.bincount(mutated[:, 2], minlength=4)[1:] / 20_000
    np.testing.assert_allclose(shares, rate / 3, atol=error)


def converged_run(space, seed=1):
    run = ek.pbil().start(space, "max", seed)
    certain = np.zeros_like(space.uniform())
    certain[:, 0] = 1
    run.search.blend(np.arange(len(space)), certain, 1.0)
    run.search.convergence = 0.0
    return run


def test_probability_mutation_shifts_a_few_variables_half_way_to_uniform_noise():
    run = converged_run(ek.Binary(50_000))
    ek.ProbabilityMutation(rate=0.1).adapt(run.search, run.context)
    ones = run.search.marginals()[:, 1]
    assert (ones > 0).mean() == pytest.approx(0.1, abs=0.01)
    quartiles = np.quantile(ones[ones > 0], [0.25, 0.5, 0.75, 1])
    np.testing.assert_allclose(quartiles, [0.125, 0.25, 0.375, 0.5], atol=0.015)


@pytest.mark.parametrize("labels", [2, 5])
def test_spreads_widen_to_a_full_reset_and_a_new_best_narrows_them(labels):
    space, operator = ek.Categorical([labels] * 1000), ek.RepeatedSearch(step=0.125)
    run, reset = converged_run(space), []
    certain = run.search.distribution
    for improved in (False, False, False, False, False, True):
        run.search.distribution = certain
        run.context.best = ek.context.Best(None, 0, 0, 0, 0, 0) if improved else None
        operator.adapt(run.search, run.context)
        reset.append((run.search.marginals()[:, 0] < 1).mean())
    np.testing.assert_allclose(reset, [0.4, 0.65, 0.9, 1, 1, 0.4], atol=0.0011)
    assert run.search.spreads == 6


def test_a_level_that_sets_no_new_low_counts_as_converged():
    run, operator = converged_run(ek.Binary(100)), ek.RepeatedSearch(patience=3)
    verdicts = []
    for run.context.generation, run.search.convergence in enumerate([0.3, 0.2, 0.25, 0.2, 0.21]):
        verdicts.append(operator.converged(run.search, run.context))
    assert verdicts == [False, False, False, False, True]
