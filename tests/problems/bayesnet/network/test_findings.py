from itertools import permutations

import numpy as np
import pytest

from problems.bayesnet import Network, Table
from problems.bayesnet.network.equivalence import compelled_arcs


def equivalents(parents):
    """Every graph of the class, from every order of the variables."""
    pairs = [(parent, child) for child, family in enumerate(parents) for parent in family]
    graphs = set()
    for place in permutations(range(len(parents))):
        arcs = [(a, b) if place[a] < place[b] else (b, a) for a, b in pairs]
        graphs.add(tuple(tuple(sorted(a for a, b in arcs if b == v)) for v in range(len(parents))))
    return [graph for graph in graphs if compelled_arcs(graph) == compelled_arcs(parents)]


@pytest.mark.parametrize("score", ["sparse", "k2"])
@pytest.mark.parametrize(
    "parents",
    [[[], [0], [0, 1], [1, 2], [3]], [[], [], [0, 1], [0, 1, 2], [2]]],
    ids=["diamond", "below a collider"],
)
def test_strength_is_the_same_in_all_equivalent_graphs(parents, score):
    table, graphs = Network.random(5, seed=2).sample(500, seed=1), equivalents(parents)
    found = [
        {
            frozenset(edge[:2]): edge.strength
            for edge in Network.fit(table, graph, score).edge_details
        }
        for graph in graphs
    ]
    assert len(found) > 1
    assert all(each == pytest.approx(found[0]) for each in found)


def test_a_cross_table_counts_the_known_rows():
    table = Table(["a", "b"], ["xy", "uv"], [[0, 0], [0, 1], [1, 1], [-1, 0]], [3, 1, 5, 7])
    (crossed,) = Network.fit(table, [[], [0]]).findings.cross_tables
    assert crossed == (("x", "y"), ("u", "v"), ((3, 1), (0, 5)), None, 0)


def test_numbers_and_many_states_are_grouped():
    numbers = np.arange(100.0) + 0.5
    codes = np.minimum(np.arange(100) // 5, 14)
    states = [f"s{code}" for code in range(15)]
    cells = np.column_stack([0 * codes, 0 * codes, codes])
    table = Table("abc", [(), (), states], cells, values=np.column_stack([numbers, 2 * numbers]))
    by_number, by_state = Network.fit(table, [[], [0], [0]]).findings.cross_tables
    assert by_number.parent_groups[:2] == ("0 to 19.5", "20.5 to 39.5")
    assert np.array_equal(by_number.counts, 20 * np.eye(5))
    assert by_number.means == pytest.approx([20, 60, 100, 140, 180])
    assert by_state.child_groups[-2:] == ("s14", "(6 others)")
    assert np.sum(by_state.counts, axis=0).tolist() == [5] * 8 + [30, 30]
