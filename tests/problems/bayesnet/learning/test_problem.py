import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edakit as ek
from edakit.compiled import shuffle, streams
from edakit.dag import SCORES, topological_order
from edakit.storage import fingerprint
from problems.bayesnet import (
    Network,
    StructureLearning,
    Table,
    TransposeMutation,
    example_network,
    example_table,
    k2_ga,
    order_search,
    pbil_tm,
)

ALGORITHMS = {**ek.PRESETS, "pbil-tm": pbil_tm, "k2-ga": k2_ga, "default": order_search}
SMALL = Network.random(7, seed=3).sample(300, seed=1)  # V0 to V6


def plain_repair(problem, solution, stream):
    edges = np.flatnonzero(solution)
    shuffle(stream, edges)
    graph = [list(parents) for parents in problem.constraints.required]
    for edge in edges:
        family = graph[problem.genome.children[edge]]
        family.append(int(problem.genome.parents[edge]))
        try:
            topological_order(graph)
        except ValueError:
            family.pop()
        del family[problem.constraints.max_parents :]
    return tuple(tuple(sorted(parents)) for parents in graph)


@given(st.integers(0, 2**32), st.sampled_from([None, 1, 3]), st.sampled_from([0.1, 0.5, 1]))
def test_repair_admits_edges_in_random_order(seed, max_parents, density):
    table = Network.random(12, seed=1).sample(5, seed=1)
    required = [("V00", "V01"), ("V01", "V02")]
    problem = StructureLearning(table, required=required, max_parents=max_parents)
    drawn = np.random.default_rng(seed).random((2, len(problem.space))) < density
    repaired = problem.repair(drawn.astype(np.int8), np.random.default_rng(seed))
    seeds = streams(np.random.default_rng(seed), 2)
    for before, after, stream in zip(drawn, repaired, seeds, strict=True):
        assert problem.decode(after).parents == plain_repair(problem, before, stream)


@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize("density", [0.02, 0.2, 0.9])
def test_evaluate_gives_the_score_of_the_decoded_graph(score, density):
    problem = StructureLearning(Network.random(70, seed=1).sample(50, seed=1), score)
    rng = np.random.default_rng(1)
    solutions = problem.repair((rng.random((4, 70 * 69)) < density).astype(np.int8), rng)
    graphs = [problem.genome.families(solution) for solution in solutions]
    values = problem.evaluate(solutions)
    assert values == pytest.approx([problem.scorer.graph(graph) for graph in graphs], rel=1e-9)
    assert problem.evaluate(solutions).tolist() == values.tolist()  # now from the cache
    assert np.array_equal([problem.encode(graph) for graph in graphs], solutions)


@pytest.mark.parametrize("name", ALGORITHMS)
def test_every_algorithm_keeps_to_the_constraints(name):
    table = example_table(300)
    names = table.names
    truth = example_network().edges
    required = [(names[0], names[-1]), (names[-1], names[-2])]
    forbidden = [edge for edge in truth[::2] if edge not in required]
    problem = StructureLearning(
        table, required=required, forbidden=forbidden, tiers=[names[4:7], names[1:4]], max_parents=2
    )
    result = ek.optimize(problem, ALGORITHMS[name](), generations=3, seed=1)
    edges = set(result.best.edges)
    assert edges > set(required)
    assert not edges & set(forbidden)
    assert not any(parent in names[1:4] and child in names[4:7] for parent, child in edges)
    assert max(map(len, result.best.parents)) <= 2
    assert result.value == pytest.approx(problem.scorer.graph(result.best.parents))


@pytest.mark.parametrize("name", ALGORITHMS)
def test_no_result_is_worse_than_the_start(name):
    problem = StructureLearning(example_table(2000), start=example_network())
    result = ek.optimize(problem, ALGORITHMS[name](), evaluations=1, seed=1)
    assert result.best.parents == tuple(tuple(sorted(p)) for p in example_network().parents)


@pytest.mark.parametrize("name", ALGORITHMS)
def test_with_no_edge_to_add_the_required_graph_comes_back(name):
    names, required = SMALL.names, [("V1", "V0")]
    forbidden = [(a, b) for a in names for b in names if (a, b) not in required]
    problem = StructureLearning(SMALL, required=required, forbidden=forbidden)
    result = ek.optimize(problem, ALGORITHMS[name](), seed=1)
    assert (result.best.edges, result.stop_reason) == (required, "solved")


@pytest.mark.parametrize("algorithm", [None, ek.pbil_rs()])
@pytest.mark.parametrize(
    "problem",
    [
        StructureLearning({"a": ["x", "y"]}),
        StructureLearning({"a": ["x"], "b": ["y"]}, "k2"),
        StructureLearning({"a": ["x", "y"] * 9, "b": ["z"] * 18}, "bdeu"),
        StructureLearning(SMALL, max_parents=0),
    ],
)
def test_tables_that_leave_no_choice(problem, algorithm):
    assert ek.optimize(problem, algorithm, seed=1).best.edges == []


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"required": [("V0", "v1")]}, "'v1', in the required edges, is not a variable"),
        ({"forbidden": [("V11", "V0")]}, "'V11', in the forbidden edges.*did you mean 'V1'"),
        ({"tiers": [["V0"], ["W"]]}, "'W', in the tiers"),
        ({"start": [("V0", "W")]}, "'W', in the starting network"),
        ({"tiers": [["V0"], ["V1", "V0"]]}, "'V0' is in two tiers, 1 and 2"),
        ({"required": [("V0", "V0")]}, "joins a variable to itself"),
        ({"required": [("V0", "V1")], "forbidden": [("V0", "V1")]}, "'V0' -> 'V1'.* is forbidden"),
        ({"required": [("V1", "V0")], "tiers": ["V0", "V1"]}, "from tier 2 to tier 1"),
        ({"required": [("V0", "V1"), ("V1", "V0")]}, "cycle: V0 -> V1 -> V0"),
        ({"required": [("V0", "V2"), ("V1", "V2")], "max_parents": 1}, "'V2' has 2 parents"),
        ({"start": [("V0", "V1")], "forbidden": [("V0", "V1")]}, "starting network, is forbidden"),
        ({"start": [("V0", "V1")], "required": [("V1", "V0")]}, "starting network.*cycle"),
        ({"required": ("V0", "V1")}, "pairs"),
        ({"tiers": "V0"}, "tiers must be"),
        ({"max_parents": -1}, "max_parents"),
        ({"score": "mdl"}, "score must be"),
        ({"equivalent_sample_size": 0}, "equivalent_sample_size"),
    ],
)
def test_mistakes_are_refused_by_name(settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        StructureLearning(SMALL, **settings)


def test_too_many_variables_are_refused():
    names = [f"v{index}" for index in range(10_001)]
    table = Table(names, [["a", "b"]] * len(names), np.zeros((2, len(names)), int))
    with pytest.raises(ValueError, match="10,001 variables; the limit is 10,000"):
        StructureLearning(table)


def test_directions_that_constraints_settle_are_marked():
    data = {"rain": ["yes", "no"] * 20, "street": ["wet", "dry"] * 20}
    free = ek.optimize(StructureLearning(data), generations=1).best
    tiered = ek.optimize(StructureLearning(data, tiers=["street", "rain"]), generations=1).best
    assert (len(free.edges), free.imposed) == (1, set())
    assert tiered.imposed == {(1, 0)}


def test_it_is_the_same_problem_after_use_and_pickling():
    problem = StructureLearning(SMALL, required={("V0", "V1"), ("V2", "V3")})
    before = fingerprint(problem)
    value = ek.optimize(problem, ek.pbil(), generations=2, seed=1).value
    copy = pickle.loads(pickle.dumps(problem))
    assert fingerprint(copy) == before != fingerprint(StructureLearning(SMALL))
    assert ek.optimize(copy, ek.pbil(), generations=2, seed=1, threads=2).value == value


def test_transpose_mutation_reverses_whole_solutions_where_allowed():
    problem = StructureLearning(SMALL, forbidden=[("V4", "V3")])
    solutions = np.tile(problem.encode(((), (0,), (0, 1), (), (3,), (), ())), (400, 1))
    context = SimpleNamespace(problem=problem, rng=np.random.default_rng(1))
    mutated = TransposeMutation(0.25).mutate(solutions.copy(), context)
    changed = mutated[(mutated != solutions).any(axis=1)]
    assert 70 < len(changed) < 130
    assert (changed == problem.encode(((1, 2), (2,), (), (), (3,), (), ()))).all()


def test_transpose_mutation_refuses_other_problems():
    with pytest.raises(TypeError, match="StructureLearning"):
        ek.maximize(sum, ek.Binary(6), pbil_tm())
