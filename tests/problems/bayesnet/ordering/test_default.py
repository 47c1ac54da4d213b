import csv
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import edakit as ek
from edakit.dag import SCORES
from problems.bayesnet import Network, StructureLearning, Table, example_table, order_search


@settings(max_examples=30)
@given(
    st.integers(0, 2**32),
    st.sampled_from([2, 4, 5, 6, 6]),
    st.sampled_from(list(SCORES)),
    st.booleans(),
)
def test_finds_what_exhaustive_search_finds(brute_force, seed, variables, score, constrained):
    rng = np.random.default_rng(seed)
    table = Network.random(variables, seed).sample(int(rng.choice([12, 200, 2000])), seed)
    constraints = {}
    if constrained:
        order = rng.permutation(table.names).tolist()
        pairs = [(a, b) for a in order for b in order if a != b]
        required = [edge for edge in pairwise(order) if rng.random() < 0.3]
        constraints = {
            "required": required,
            "forbidden": [edge for edge in pairs if edge not in required and rng.random() < 0.2],
            "tiers": [order[:1], order[3:]],
            "max_parents": int(rng.integers(1, 4)),
        }
    problem = StructureLearning(table, score, exact=False, **constraints)
    result = ek.optimize(problem, seed=seed, generations=3, threads=1)
    assert result.value == pytest.approx(brute_force(problem), rel=1e-9)


@pytest.mark.parametrize("score", SCORES)
def test_reaches_the_score_of_the_true_graph(score):
    network = Network.random(80, seed=2)
    problem = StructureLearning(network.sample(1000, seed=1), score)
    result = ek.optimize(problem, generations=4, seed=1)
    assert result.value >= problem.scorer.graph(network.parents)
    assert result.value == pytest.approx(problem.scorer.graph(result.best.parents), rel=1e-12)


def test_finds_parents_that_tell_nothing_one_by_one():
    codes = np.random.default_rng(1).integers(0, 2, (500, 40))
    codes[:, 31] = codes[:, 4] ^ codes[:, 17]
    table = Table([f"v{index}" for index in range(40)], [["0", "1"]] * 40, codes)
    network = ek.optimize(StructureLearning(table), generations=3, seed=1).best
    assert {4, 17, 31} in [{child, *parents} for child, parents in enumerate(network.parents)]


def test_ends_by_itself_alike_on_any_number_of_threads():
    problem = StructureLearning(example_table(500), exact=False)
    one, three = (ek.optimize(problem, seed=5, threads=threads) for threads in (1, 3))
    assert one.stop_reason == "settled"
    assert one.history["spreads"][-1] > 0
    assert one.best.edges == three.best.edges
    assert one.history["mean"].tolist() == three.history["mean"].tolist()


def test_resumes_as_if_never_stopped(tmp_path):
    network = Network.random(60, seed=1)
    problem = StructureLearning(network.sample(300, seed=1), "aic", start=network)
    whole = ek.optimize(problem, generations=4, seed=1)
    ek.optimize(problem, evaluations=18, seed=1, checkpoint=tmp_path / "run")
    resumed = ek.optimize(problem, generations=4, seed=1, checkpoint=tmp_path / "run")
    assert resumed.best.edges == whole.best.edges
    assert resumed.history["mean"].tolist() == whole.history["mean"].tolist()


def test_counts_stand_for_repeated_rows():
    table = example_table(200)
    counts = np.random.default_rng(1).integers(0, 6, 200)
    counted = Table(table.names, table.states, table.codes, counts)
    rows = np.random.default_rng(1).permutation(np.repeat(table.codes, counts, axis=0))
    repeated = Table(table.names, table.states, rows)
    first, second = (
        ek.optimize(StructureLearning(data), generations=2, seed=1) for data in (counted, repeated)
    )
    assert (first.value, first.best.edges) == (second.value, second.best.edges)


def test_with_no_time_at_all_the_constraints_hold():
    problem = StructureLearning(Network.random(30, seed=1).sample(99, 1), required=[("V07", "V02")])
    assert ("V07", "V02") in ek.optimize(problem, seconds=1e-9).best.edges


def test_more_required_parents_than_the_search_would_add():
    table = Network.random(40, seed=1).sample(200, seed=1)
    required = [(name, "V00") for name in table.names[1:30]]
    result = ek.optimize(StructureLearning(table, "k2", required=required), generations=2, seed=1)
    assert set(result.best.edges) > set(required)


def test_another_guided_composition_gets_the_same_local_search():
    problem = StructureLearning(example_table(500), exact=False)
    expected = ek.optimize(problem, generations=4, seed=1).value
    for algorithm in (
        ek.pbil_bm(population=8, guided=True),
        order_search(population=1, selected=1),
    ):
        result = ek.optimize(problem, algorithm, generations=8, seed=1)
        assert result.value == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("name", ["insurance_1000", "alarm_1000", "hailfinder_1000"])
def test_matches_the_best_known_scores(shared, name):
    with (shared / "peers" / "structure_targets.csv").open() as file:
        row = next(row for row in csv.DictReader(file) if row["table"] == name)
    problem = StructureLearning(shared / "tables" / f"{name}.csv", row["score"])
    target = float(row["best_known"]) - 0.01
    assert ek.optimize(problem, seed=1, target=target).value >= target
