import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import edakit as ek

seeds = st.integers(0, 2**32)


def started(seed, variables, **settings):
    run = ek.ssga(**settings).start(ek.Binary(variables), "max", seed)
    run.tell(run.ask() @ 2 ** np.arange(variables) % 11)
    return run


@given(seeds)
def test_children_are_admitted_as_in_a_plain_loop(seed):
    run = started(seed, 5, population=6, children=20, mutation=0.3)
    members = run.search.members
    solutions, fitness = members.solutions.tolist(), members.fitness.tolist()
    children = run.ask()
    values = children @ 2 ** np.arange(5) % 11
    run.tell(values)
    for child, value in zip(children.tolist(), values, strict=True):
        worst = np.argmin(fitness)
        if value > fitness[worst] and child not in solutions:
            solutions[worst], fitness[worst] = child, value
    assert (members.solutions.tolist(), members.fitness.tolist()) == (solutions, fitness)


@given(seeds)
def test_a_child_takes_each_variable_from_one_of_two_members(seed):
    run = started(seed, 70, population=4, children=5, mutation=0)
    members = run.search.members.solutions
    for child in run.ask():
        assert any(((child == a) | (child == b)).all() for a in members for b in members)


def test_tournaments_favour_the_fitter_three_to_one_and_crossover_is_even():
    def shares(crossover):
        algorithm = ek.ssga(population=2, children=4000, mutation=0, crossover=crossover)
        run = algorithm.start(ek.Binary(200), "max", 1)
        better, worse = run.ask()
        run.tell([1, 0])
        return (run.ask() == better)[:, better != worse].mean(axis=1)

    assert abs(shares(0).mean() - 0.75) < 0.03
    mixed = shares(1)
    assert abs((abs(mixed - 0.5) < 0.25).mean() - 2 * 0.75 * 0.25) < 0.03
