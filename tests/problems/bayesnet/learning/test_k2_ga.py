from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edakit as ek
from problems.bayesnet import Network, StructureLearning, k2_ga
from problems.bayesnet.learning.k2_ga import k2, order_crossover

TABLE = Network.random(6, seed=3).sample(400, seed=1)
PROBLEM = StructureLearning(TABLE, "aic")
RULES = {
    "required": [("V0", "V1"), ("V1", "V2")],
    "forbidden": [("V3", "V4"), ("V4", "V3")],
    "tiers": [["V5"], ["V0", "V3"]],
    "max_parents": 2,
}
orders = st.permutations(range(6))


def plain_k2(order):
    graph = [() for _ in order]
    for place, child in enumerate(order):
        while True:
            own = graph[child]
            options = [own, *((*own, other) for other in order[:place] if other not in own)]
            graph[child] = max(options, key=lambda parents: PROBLEM.scorer.family(child, parents))
            if graph[child] == own:
                break
    return tuple(graph)


@given(orders)
def test_k2_agrees_with_a_plain_reference(order):
    assert k2(PROBLEM, order) == plain_k2(order)


@given(orders)
def test_every_order_gives_a_graph_within_the_constraints(order):
    problem = StructureLearning(TABLE, "aic", **RULES)
    graph = k2(problem, order)
    edges = set(problem.network(graph).edges)
    assert edges >= set(RULES["required"])
    assert edges.isdisjoint([*RULES["forbidden"], ("V0", "V5"), ("V3", "V5")])
    assert max(map(len, graph)) <= 2
    solution = problem.encode(graph)[None]
    assert (problem.repair(solution.copy(), np.random.default_rng(0)) == solution).all()


def test_order_crossover():
    mother, father = np.array([0, 1, 2, 3, 4, 5]), np.array([5, 3, 1, 4, 2, 0])
    assert order_crossover(mother, father, 2, 4).tolist() == [5, 1, 2, 3, 4, 0]


def test_it_finds_the_best_of_all_orders():
    best = max(PROBLEM.scorer.graph(k2(PROBLEM, list(order))) for order in permutations(range(6)))
    result = ek.optimize(PROBLEM, k2_ga(population=20), generations=20, seed=1)
    assert result.value == pytest.approx(best)


def test_evolution_beats_as_many_random_orders():
    problem = StructureLearning(Network.random(25, seed=1).sample(500, seed=1), "bic")
    evolved = ek.optimize(problem, k2_ga(population=20), generations=40, seed=1)
    assert evolved.value > ek.optimize(problem, k2_ga(population=800), generations=1, seed=1).value


def test_it_resumes_from_a_checkpoint(tmp_path):
    def history(generations, **options):
        algorithm = k2_ga(population=5)
        return ek.optimize(PROBLEM, algorithm, generations=generations, seed=1, **options).history

    history(3, checkpoint=tmp_path / "run")
    np.testing.assert_equal(history(6, checkpoint=tmp_path / "run"), history(6))


def test_another_problem_is_refused():
    with pytest.raises(TypeError, match="needs a StructureLearning problem"):
        ek.maximize(sum, ek.Binary(5), k2_ga())
