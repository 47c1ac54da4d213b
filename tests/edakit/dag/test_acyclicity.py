import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from edakit.dag import connect, new_reach, reaches, topological_order


@njit
def admit(reach, edges):
    admitted = []
    for index in range(len(edges)):
        parent, child = edges[index, 0], edges[index, 1]
        admitted.append(not reaches(reach, child, parent))
        if admitted[-1]:
            connect(reach, parent, child)
    return admitted


@given(st.sampled_from([1, 5, 64, 65, 140]), st.integers(0, 2**32))
def test_reach_matches_a_plain_closure(variables, seed):
    edges = np.random.default_rng(seed).integers(0, variables, (3 * variables, 2))
    closure, expected = np.eye(variables, dtype=bool), []
    for parent, child in edges:
        expected.append(not closure[child, parent])
        if expected[-1]:
            closure[closure[:, parent]] |= closure[child]
    reach = new_reach(variables)
    assert admit(reach, edges) == expected
    found = np.unpackbits(reach.view(np.uint8), axis=2, count=variables, bitorder="little")
    assert np.array_equal(found, [closure, closure.T])


def test_parents_come_first():
    assert topological_order([(2,), (0, 2), ()]) == [2, 0, 1]


def test_a_cycle_is_named():
    with pytest.raises(ValueError, match="a -> b -> c -> a"):
        topological_order([(2,), (0,), (1,)], "abc")
