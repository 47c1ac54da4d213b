import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import edakit as ek
from edakit.cache import Cache

spaces = st.lists(st.integers(1, 4), min_size=1, max_size=6).map(ek.Categorical)


def renew(solutions, space, cache, rng):
    ek.Novelty().mutate(solutions, ek.Context(ek.FunctionProblem(sum, space), rng, cache=cache))


@given(spaces, st.integers(0, 99))
def test_unseen_agrees_with_a_set_and_enters_nothing(space, seed):
    rng, cache, seen = np.random.default_rng(seed), Cache(10_000), set()
    for _ in range(10):
        solutions = space.random(30, rng)
        rows = list(map(tuple, solutions))
        expected = [at for at, row in enumerate(rows) if row not in seen and row not in rows[:at]]
        assert cache.unseen(space.keys(solutions)).tolist() == expected
        cache.enter(space.keys(solutions[:10]))
        seen |= set(rows[:10])
        assert cache.count == len(seen)


@given(spaces, st.integers(0, 99))
def test_renewed_copies_of_one_solution_cover_the_space_without_a_repeat(space, seed):
    rng, cache, seen = np.random.default_rng(seed), Cache(10_000), set()
    while len(seen) < space.size:
        solutions, before = np.zeros((20, len(space)), space.dtype), len(seen)
        renew(solutions, space, cache, rng)
        cache.enter(space.keys(space.check(solutions, "renew")))
        seen |= set(map(tuple, solutions))
        assert len(seen) == min(before + 20, space.size)


def test_renewing_leaves_new_solutions_as_they_are():
    space, rng = ek.Binary(60), np.random.default_rng(0)
    solutions = space.random(20, rng)
    renewed = solutions.copy()
    renew(renewed, space, Cache(100), rng)
    np.testing.assert_array_equal(renewed, solutions)
