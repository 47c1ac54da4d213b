import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import njit

import edakit as ek
from edakit.compiled import streams
from edakit.dag import topological_order
from problems.bayesnet import Network, StructureLearning
from problems.bayesnet.ordering.encoding import new_slots, write_graph
from problems.bayesnet.ordering.listed import search as listed_search
from problems.bayesnet.ordering.listed.local_search import search
from problems.bayesnet.ordering.listed.memberships import index_memberships
from problems.bayesnet.ordering.listed.moves import CHOICE, ORDER, POSITION, move, new_walk
from problems.bayesnet.ordering.listed.parent_sets import new_parent_sets, offer
from problems.bayesnet.ordering.stopping import LONG_WORK, SECOND, Progress
from problems.bayesnet.ordering.traversal import better_parts, random_order

seeds = st.integers(0, 2**32)


@njit
def compiled_offer(sets, child, parents, score, generation):
    return offer(sets, child, parents, score, generation)


def listed(sets, child):
    rows = sets.members[child, : sets.counts[child]].tolist()
    families = [frozenset(row) - {len(sets.counts)} for row in rows]
    return list(zip(families, sets.scores[child].tolist(), strict=False))


def random_sets(rng, variables, offers):
    sets = new_parent_sets(variables, offers + 1, 6, 1e-9)
    for child in range(variables):
        others = np.delete(np.arange(variables), child)
        compiled_offer(sets, child, others[:0], 0.0, 0)
        for size in rng.integers(1, min(variables, 7), offers):
            compiled_offer(sets, child, rng.permutation(others)[:size], size + rng.random(), 0)
    return sets


def plain_choices(lists, order):
    before, choices = set(), {}
    for child in order:
        choices[child] = next(i for i, (parents, _) in enumerate(lists[child]) if parents <= before)
        before.add(child)
    return [choices[child] for child in range(len(order))]


def plain_score(lists, order):
    return sum(lists[child][rank][1] for child, rank in enumerate(plain_choices(lists, order)))


@given(seeds)
def test_offers_match_a_plain_list(seed):
    rng, sets = np.random.default_rng(seed), new_parent_sets(200, 8, 5, 1e-9)
    plain = [(frozenset(), 0.0, 0)]
    compiled_offer(sets, 0, np.empty(0, np.int64), 0.0, 0)
    for step in range(60):
        parents = rng.permutation([1, 2, 3, 65, 66, 129, 7])[: rng.integers(1, 6)]
        new = (frozenset(parents.tolist()), rng.normal(len(parents)), step // 7)
        is_beaten = any(members <= new[0] and score >= new[1] for members, score, _ in plain)
        if not is_beaten:
            if len(plain) == 8:
                plain.remove(min(plain[:-1], key=lambda entry: (entry[2], entry[1])))
            plain = sorted([*plain, new], key=lambda entry: -entry[1])
        rank = compiled_offer(sets, 0, parents, *new[1:])
        assert rank == (-1 if is_beaten else plain.index(new))
        assert listed(sets, 0) == [entry[:2] for entry in plain]


@given(seeds, st.integers(2, 9))
def test_climbing_loses_nothing_and_chooses_the_best_sets(seed, variables):
    rng = np.random.default_rng(seed)
    sets = random_sets(rng, variables, 12)
    lists = [listed(sets, child) for child in range(variables)]
    start = rng.permutation(variables)
    walk = new_walk(start, streams(rng, 1)[0], 0)
    search(sets, index_memberships(sets), walk, 0)
    order = walk.state[ORDER, :-1].tolist()
    assert walk.state[CHOICE, :-1].tolist() == plain_choices(lists, order)
    assert plain_score(lists, order) >= plain_score(lists, start.tolist())


@settings(max_examples=4)
@given(seeds)
def test_kicks_keep_the_graph_within_its_order(seed):
    rng = np.random.default_rng(seed)
    sets = random_sets(rng, 80, 40)  # more members than a mask has bits
    memberships = index_memberships(sets)
    walk = new_walk(rng.permutation(80), streams(rng, 1)[0], 0)
    search(sets, memberships, walk, 3_000_000)
    order, position, choice = walk.state[[ORDER, POSITION, CHOICE], :-1]
    assert position[order].tolist() == list(range(80))
    for child in range(80):
        parents, _ = listed(sets, child)[choice[child]]
        watched = memberships.watched[child, : memberships.watched_counts[child]]
        later = np.flatnonzero(position[watched] > position[child]).tolist()
        assert all(position[parent] < position[child] for parent in parents)
        assert walk.later[child] == sum(1 << index for index in later)


def test_listed_scores_stay_true_when_lists_overflow(monkeypatch):
    monkeypatch.setattr(listed_search, "SETS_A_VARIABLE", (6, 6))
    table = Network.random(20, seed=1).sample(300, seed=1)
    problem, runs = StructureLearning(table, "aic", required=[("V03", "V00")], exact=False), []
    ek.optimize(problem, generations=3, seed=1, callbacks=runs.append)
    sets = runs[0].context.problem.state.search.sets
    assert sets.counts.max() == 6
    for child in range(20):
        families, scores = zip(*listed(sets, child), strict=True)
        assert families[-1] == ({3} if child == 0 else set())
        assert scores == pytest.approx([problem.scorer.family(child, f) for f in families])
        assert list(scores) == sorted(scores, reverse=True)


@given(seeds)
def test_better_parts_are_acyclic_and_no_worse_than_either_graph(seed):
    rng, graphs = np.random.default_rng(seed), np.full((2, 12, 2), 12, np.uint16)
    for graph in graphs:
        order = rng.permutation(12)
        for place in range(2, 12):
            size = rng.integers(3)
            graph[order[place], :size] = rng.permutation(order[:place])[:size]
    gains = rng.normal(size=12)
    take = better_parts(*graphs, gains)
    mixed = np.where(take[:, None], graphs[1], graphs[0])
    assert len(topological_order([row[row < 12].tolist() for row in mixed])) == 12
    assert gains[take].sum() >= max(0, gains.sum()) - 1e-12


def test_better_parts_takes_unrelated_gains_apart():
    first = np.array([[4], [0], [4], [2]], np.uint16)
    second = np.array([[1], [4], [3], [4]], np.uint16)
    take = better_parts(first, second, np.array([5.0, -4, 5, -9]))
    assert take.tolist() == [True, True, False, False]


@given(seeds)
def test_a_random_order_keeps_required_edges_always_and_others_if_acyclic(seed):
    network, rng = Network.random(15, seed=seed), np.random.default_rng(seed)
    problem = StructureLearning(network.sample(5, seed=1), required=network.edges[::2])
    position = np.argsort(random_order(problem.genome, problem.encode(network.parents), rng))
    assert all(position[parent] < position[child] for parent, child in network.arcs)
    position = np.argsort(random_order(problem.genome, np.ones(len(problem.space)), rng))
    assert all(position[parent] < position[child] for parent, child in network.arcs[::2])


def test_slots_are_reused_only_across_generations():
    slots, free = new_slots(5, 2), ~np.eye(5, dtype=bool)

    def write(parent, generation):
        families, bits = np.full((5, 1), 5, np.uint16), np.zeros((5, 2), np.int8)
        families[0] = parent
        write_graph(slots, free, families, generation, bits)
        return bits[0].tolist()

    assert [write(parent, 0) for parent in (1, 2, 1, 3)] == [[1, 0], [0, 1], [1, 0], [0, 0]]
    assert [write(1, 1), write(3, 2)] == [[1, 0], [0, 1]]
    assert slots.parents[0].tolist() == [1, 3]


@pytest.mark.parametrize(
    ("step", "gains", "generations"),
    [
        (SECOND // 10, [0] * 99, 10),
        (SECOND // 10, [1] * 19 + [0] * 99, 40),
        (SECOND // 100, [0] * 999, 100),
        (LONG_WORK, [500, 500, 5, 0.01, 0.01], 5),
        (SECOND, [5] * 24 + [0.5] * 9, 26),
    ],
)
def test_when_a_search_settles(step, gains, generations):
    progress = Progress()
    for score in -10_000 + np.cumsum([0, *gains]):
        progress.note(score, step)
        if progress.has_settled(min_work=SECOND):
            break
    assert progress.generations == generations


@njit
def compiled_move(sets, memberships, walk, variable):
    return move(sets, memberships, walk, variable)


@given(seeds, st.integers(2, 9))
def test_a_move_finds_the_best_of_all_positions(seed, variables):
    rng = np.random.default_rng(seed)
    sets = random_sets(rng, variables, 12)
    lists, memberships = (
        [listed(sets, child) for child in range(variables)],
        index_memberships(sets),
    )
    walk = new_walk(rng.permutation(variables), streams(rng, 1)[0], 0)
    order, position, choice = walk.state
    choice[:-1] = plain_choices(lists, order[:-1].tolist())
    for child in range(variables):
        watched = memberships.watched[child, : memberships.watched_counts[child]]
        walk.later[child] = (1 << np.flatnonzero(position[watched] > position[child])).sum()
    for variable in rng.integers(variables, size=5).tolist():
        before = plain_score(lists, order[:-1].tolist())
        rest = [other for other in order[:-1].tolist() if other != variable]
        best = max(
            plain_score(lists, [*rest[:at], variable, *rest[at:]]) for at in range(variables)
        )
        assert before + compiled_move(sets, memberships, walk, variable) == pytest.approx(best)
        assert choice[:-1].tolist() == plain_choices(lists, order[:-1].tolist())
