import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from problems.benchmarks import NKLandscape, OneMax, Trap

seeds = st.integers(0, 2**32)


@given(seeds, st.integers(1, 5))
def test_a_trap_matches_its_definition(seed, block):
    trap = Trap(4 * block, block, seed)
    solutions = trap.space.random(20, np.random.default_rng(seed))
    ones = solutions[:, trap.blocks].sum(axis=2)
    expected = np.where(ones == block, block, block - 1 - ones).sum(axis=1)
    np.testing.assert_equal(trap.evaluate(solutions), expected)
    assert sorted(trap.blocks.ravel()) == list(range(4 * block))


@given(seeds, st.integers(0, 5), st.booleans())
def test_an_nk_landscape_matches_its_definition(seed, neighbours, adjacent):
    landscape = NKLandscape(6, neighbours, seed, adjacent)
    solution = landscape.space.random(1, np.random.default_rng(seed))
    entries = [int("".join(map(str, solution[0, inputs])), 2) for inputs in landscape.inputs]
    assert landscape.evaluate(solution)[0] == pytest.approx(
        landscape.tables[range(6), entries].mean()
    )
    assert all(len(set(inputs)) == neighbours + 1 for inputs in landscape.inputs)


@pytest.mark.parametrize("problem", [OneMax(200), Trap(200, seed=1)])
def test_all_ones_is_the_best_value(problem):
    assert problem.evaluate(np.ones((1, 200), np.int8)) == problem.best_value == 200


def test_bad_sizes_are_refused():
    with pytest.raises(ValueError, match="do not split into blocks of 5"):
        Trap(12)
    with pytest.raises(ValueError, match="neighbours must be fewer"):
        NKLandscape(4, 4)
