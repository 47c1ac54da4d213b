from collections import Counter
from itertools import combinations
from math import log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edakit as ek
from edakit.models.categorical.linkage_tree.dependence import distances
from problems.benchmarks import Trap


@st.composite
def samples(draw):
    labels, rows = draw(st.sampled_from([2, 3, 100])), draw(st.sampled_from([1, 2, 7, 64, 130]))
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    return rng.integers(labels, size=(rows, draw(st.integers(2, 7))), dtype=np.int8)


def entropy(*columns):
    rows = len(columns[0])
    counts = Counter(zip(*columns, strict=True)).values()
    return -sum(count / rows * log(count / rows) for count in counts)


def distance(first, second):
    joint = entropy(first, second)
    return 1 - (entropy(first) + entropy(second) - joint) / joint if joint else 1


def members(tree, group):
    return set(tree.variables[tree.starts[group] :][: tree.sizes[group]])


def fitted(space, selected):
    model = ek.LinkageTree()
    start = model.start(space, space.uniform())
    return model, model.update(start, selected.astype(space.dtype), np.random.default_rng(0))


@given(samples())
def test_distances_match_the_definition(solutions):
    expected = [distance(*pair) for pair in combinations(solutions.T, 2)]
    np.testing.assert_allclose(distances(solutions), expected, atol=1e-9)


@given(samples())
def test_a_group_is_its_two_halves_at_their_mean_distance(solutions):
    tree = ek.LinkageTree().learn(solutions, np.random.default_rng(0))
    assert sorted(tree.variables) == [v for v, c in enumerate(solutions.T) if len(set(c)) > 1]
    for group in range(len(tree.variables), len(tree.sizes)):
        left, right = (members(tree, half) for half in np.flatnonzero(tree.parents[:-1] == group))
        assert (left | right, left & right) == (members(tree, group), set())
        across = [distance(solutions[:, a], solutions[:, b]) for a in left for b in right]
        assert tree.heights[group] == pytest.approx(np.mean(across), abs=1e-8)


def test_linked_labels_are_named_and_stay_together_while_the_groups_recombine():
    space = ek.Categorical({name: range(200) for name in "abcd"})
    first, second = np.random.default_rng(1).integers(10, size=(2, 40))
    selected = np.column_stack([first, second, 199 - first, second + 5])
    model, linkage = fitted(space, selected)
    assert sorted(model.inspect(linkage, space).groups) == [("a", "c"), ("b", "d")]
    a, b, c, d = model.sample(linkage, 500, np.random.default_rng(2)).T
    assert set(a + c) == {199}
    assert set(d - b) == {5}
    assert len(set(zip(a, b, strict=True))) > len(selected)


def test_samples_follow_the_marginals_after_blending():
    model, linkage = fitted(ek.Categorical([3, 3]), np.zeros((5, 2)))
    for target in ([0, 1.0, 0], [0, 0, 1.0]):
        linkage = model.blend(linkage, np.array([1]), np.array([target]), 0.5)
    np.testing.assert_allclose(model.marginals(linkage), [[1, 0, 0], [0.25, 0.25, 0.5]])
    drawn = model.sample(linkage, 4000, np.random.default_rng(0))
    assert not drawn[:, 0].any()
    np.testing.assert_allclose(np.bincount(drawn[:, 1]) / 4000, [0.25, 0.25, 0.5], atol=0.03)


def test_a_wide_space_gets_a_tree_of_bounded_size():
    rng = np.random.default_rng(0)
    assert len(ek.LinkageTree(10).learn(ek.Binary(500).random(20, rng), rng).variables) == 10


def test_as_the_model_of_an_eda_it_solves_a_shuffled_trap():
    algorithm = ek.EDA(ek.LinkageTree(), 2000, 1000, replacement=ek.RestrictedTournament())
    result = ek.optimize(Trap(40, seed=1), algorithm, target=40, evaluations=50_000, seed=1)
    assert result.value == 40
