import itertools
import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edakit as ek
from edakit.dag import Scorer, count_table
from edakit.models.categorical.bayesian_network.evolved_structure import arc_fitness

seeds = st.integers(0, 2**32)
spaces = st.lists(st.integers(1, 3), min_size=1, max_size=6).map(ek.Categorical)
structures = st.sampled_from([ek.GreedyBIC(), ek.EvolvedStructure(population=10, steps=30)])


def dependent_rows(space, rng, count=150):
    rows = space.random(count, rng)
    for child in range(1, len(space)):
        copied = rng.random(count) < rng.random()
        rows[copied, child] = rows[copied, rng.integers(child)] % space.sizes[child]
    return rows


def as_graph(parents):
    return nx.DiGraph(dict(enumerate(parents))).reverse()


def plain_greedy(rows, sizes):
    scorer, parents = Scorer(rows, sizes), [[] for _ in sizes]
    while True:
        best, highest, graph = None, 0, as_graph(parents)
        for child, parent in itertools.permutations(range(len(sizes)), 2):
            own = parents[child]
            if parent not in own and not nx.has_path(graph, child, parent):
                gain = scorer.family(child, [*own, parent]) - scorer.family(child, own)
                if gain > highest + 1e-7:
                    best, highest = (child, parent), gain
        if best is None:
            return parents
        parents[best[0]].append(best[1])


@given(spaces, seeds)
def test_greedy_bic_matches_a_plain_search(space, seed):
    rng = np.random.default_rng(seed)
    rows = dependent_rows(space, rng)
    assert ek.GreedyBIC().learn(rows, space.sizes, rng) == plain_greedy(rows, space.sizes)
    assert max(map(len, ek.GreedyBIC(max_parents=1).learn(rows, space.sizes, rng))) <= 1


@given(spaces, seeds)
def test_arc_fitness_matches_the_papers_formula(space, seed):
    rows = dependent_rows(space, np.random.default_rng(seed), 70)
    terms = arc_fitness(rows, space.sizes)
    for child, parent in itertools.permutations(range(len(space)), 2):
        commonest = rows[:, child] == np.bincount(rows[:, child]).argmax()
        conditional, chance = max(
            (commonest[rows[:, parent] == value].mean(), (rows[:, parent] == value).mean())
            for value in set(rows[:, parent])
        )
        assert terms[child, parent] == pytest.approx(math.log(conditional * chance))


@given(spaces, seeds, st.integers(1, 4))
def test_an_evolved_structure_is_acyclic_and_keeps_to_max_parents(space, seed, most):
    rng = np.random.default_rng(seed)
    structure = ek.EvolvedStructure(population=20, steps=10, max_parents=most)
    parents = structure.learn(dependent_rows(space, rng), space.sizes, rng)
    assert nx.is_directed_acyclic_graph(as_graph(parents))
    assert all(len(set(own)) == len(own) <= most for own in parents)
    assert any(parents) or len(space) == 1


def test_the_ga_finds_the_fittest_family():
    rng, space = np.random.default_rng(1), ek.Binary(12)
    rows = space.random(500, rng)
    rows[:, 3] = rows[:, 8] = rng.random(500) < 0.9
    parents = ek.EvolvedStructure(population=10, steps=3000).learn(rows, space.sizes, rng)
    assert parents[3] == [8] or parents[8] == [3]


@given(spaces, seeds, structures, st.sampled_from([0.0, 1.0]))
def test_tables_are_smoothed_counts_and_samples_follow_them(space, seed, structure, pseudo_count):
    rng, model = np.random.default_rng(seed), ek.BayesianNetwork(structure, pseudo_count)
    rows = dependent_rows(space, rng)
    network = model.update(model.start(space, space.uniform()), rows, rng)
    fitted, drawn = model.inspect(network, space), model.sample(network, 20_000, rng)
    for child in range(len(space)):
        table = fitted[child].reshape(-1, space.sizes[child])
        np.testing.assert_allclose(table.sum(axis=1), 1)
        counts = count_table(rows, space.sizes, child, fitted.parents(child)) + pseudo_count
        np.testing.assert_allclose(table * counts.sum(axis=1, keepdims=True), counts)
        seen = count_table(drawn, space.sizes, child, fitted.parents(child))
        totals = seen.sum(axis=1, keepdims=True)
        assert (abs(seen - table * totals) <= 2.5 * np.sqrt(totals)).all()
        assert not seen[table == 0].any()


def test_a_reset_variable_no_longer_follows_its_parent():
    rng, space, model = np.random.default_rng(1), ek.Binary(["a", "b"]), ek.BayesianNetwork()
    twins = space.random(999, rng)[:, [0, 0]].copy()
    network = model.update(model.start(space, space.uniform()), twins, rng)
    assert model.inspect(network, space).edges == [("b", "a")]
    reset = model.blend(network, np.array([0]), space.uniform()[:1], 1.0)
    agreement = [np.equal(*model.sample(each, 4000, rng).T).mean() for each in (network, reset)]
    np.testing.assert_allclose(agreement, [1, 0.5], atol=0.03)


@pytest.mark.parametrize(("graph", "cause"), [([[1], [0]], "cycle"), ([[], [5]], "0 to 1")])
def test_a_users_structure_is_checked(graph, cause):
    class Fixed:
        def learn(self, selected, sizes, rng):
            return graph

    with pytest.raises(ValueError, match=cause):
        ek.maximize(sum, ek.Binary(2), ek.EDA(ek.BayesianNetwork(Fixed())))
