import json
import pickle

import attrs
import numpy as np
import pandas as pd
import pytest

import edakit as ek
from problems.bayesnet import (
    Network,
    StructureLearning,
    bootstrap,
    example_network,
    example_table,
    k2_ga,
    learn,
)
from problems.bayesnet.formats.json_file import from_json, to_json
from problems.bayesnet.learning.confidence import appraisal
from problems.bayesnet.learning.confidence.independences import Independences
from problems.bayesnet.network.equivalence import compelled_arcs

QUICK = {"seed": 1, "generations": 6, "progress": False}
pytestmark = pytest.mark.filterwarnings("ignore::problems.bayesnet.TableWarning")


def collider(rows=2000, categories=""):
    """a -> c <- b, and c -> d."""
    a, b, *noise = np.random.default_rng(1).normal(size=(4, rows))
    c = (np.sign(a) if "a" in categories else a) + b + noise[0]
    columns = {"a": a, "b": b, "c": c, "d": c + 2 * noise[1]}
    return {name: values > 0 if name in categories else values for name, values in columns.items()}


def directions(network):
    return {edge.parent + edge.child: edge.direction for edge in network.edge_details}


@pytest.mark.parametrize("categories", ["", "ad"])
def test_a_clear_collider_and_what_follows_from_it_are_supported(categories):
    network = learn(collider(categories=categories), **QUICK)
    assert directions(network) == dict.fromkeys(["ac", "bc", "cd"], "supported")
    assert [edge for edge in network.findings.likely_edges if edge.confidence > 0.5] == []


def test_supported_arrows_are_right_where_compelled_ones_are_not():
    supported, compelled = [], []
    for seed in range(6):
        truth = Network.random(25, seed=seed)
        network = learn(truth.sample(200, seed=seed), **QUICK)
        settled = compelled_arcs(network.parents)
        for arc, edge in zip(network.arcs, network.edge_details, strict=True):
            compelled += [edge[:2] in truth.edges] * (arc in settled)
            supported += [edge[:2] in truth.edges] * (edge.direction == "supported")
    assert np.mean(supported) >= 0.95 > np.mean(compelled)
    assert len(supported) > len(compelled) / 4


def test_weak_effects_that_cancel_make_no_supported_collider():
    age, *noise = np.random.default_rng(1).normal(size=(3, 20_000))
    ill = 0.3 * age + noise[0]
    pulse = -0.3 * age + 0.09 / 1.09 * ill + noise[1]  # so uncorrelated with being ill
    problem = StructureLearning({"age": age, "ill": ill, "pulse": pulse})
    network = ek.optimize(problem, **QUICK).best
    assert set(network.edges) == {("ill", "age"), ("pulse", "age")}
    resampled = bootstrap(problem, 2, seed=1, generations=2, workers=1).annotate(network)
    for each in network, resampled:
        assert {edge[2] for edge in each.edge_details} == {"arbitrary"}
        assert {edge.confidence for edge in each.edge_details} == {1}


def test_a_common_cause_that_is_too_costly_to_score_supports_no_wrong_arrows(shared):
    truth = Network.read(shared / "networks" / "pathfinder.bif.gz")
    network = learn(truth.sample(500, seed=1), **QUICK)
    wrong = [edge.direction for edge in network.edge_details if edge[:2] not in truth.edges]
    assert wrong.count("supported") <= 2 < len(wrong) / 20


def test_no_direction_follows_from_a_variable_that_only_seems_to_mediate():
    rng = np.random.default_rng(1)
    a, b = rng.integers(2, size=(2, 3000))
    c = np.where(rng.random(3000) < 0.9, a + b, rng.integers(3, size=3000))
    # d follows c's middle state against its outer ones, which says nothing of a or of b
    d = np.where(rng.random(3000) < 0.8, c == 1, c != 1)
    problem = StructureLearning({"a": a, "b": b, "c": c, "d": d})
    tests = Independences(problem.assessment(((), (), (0, 1), (2,))), problem.constraints)
    assert tests.checked(dict.fromkeys([(0, 2), (1, 2), (2, 3)], (1, 1))) == [
        (1, 1),
        (1, 1),
        (1, 0.75),
    ]


def test_no_arrow_is_deduced_into_a_column_that_its_parent_spells_out():
    rng = np.random.default_rng(1)
    a, b, coin = rng.integers(0, 2, (3, 3000))
    d = np.where(rng.random(3000) < 0.8, a & b, coin)
    problem = StructureLearning({"a": a, "b": b, "c": 2 * d + rng.integers(0, 2, 3000), "d": d})
    tests = Independences(problem.assessment(((), (), (0, 1), (2,))), problem.constraints)
    assert tests.checked(dict.fromkeys([(0, 2), (1, 2), (2, 3)], (1, 1))) == [
        (1, 1),
        (1, 1),
        (1, 0.75),
    ]


def test_titanic_has_no_supported_cause_of_age_or_sex(shared):
    network = learn(shared / "real-tables" / "titanic.csv", seed=1)
    assert not {e.child for e in network.edge_details if e.direction == "supported"} & {
        "age",
        "sex",
    }


def test_either_of_two_copies_may_be_the_parent():
    rng = np.random.default_rng(1)
    source = rng.integers(3, size=1000)
    effect = np.where(rng.random(1000) < 0.5, source, rng.integers(3, size=1000))
    network = learn({"x": source, "copy": source, "y": effect}, **QUICK)
    (kept,) = (edge for edge in network.edge_details if "y" in edge[:2])
    (rival,) = network.findings.likely_edges
    assert {*kept[:2]} ^ {*rival[:2]} == {"x", "copy"}
    assert 0.25 < kept.confidence < 0.75
    assert "likely, though not in the network" in network.describe()


def test_any_algorithm_and_any_number_of_threads_give_confidences():
    problem = StructureLearning(example_table(150))
    one, three = (ek.optimize(problem, threads=count, **QUICK).best for count in (1, 3))
    unpickled = pickle.loads(pickle.dumps(one))
    assert (one.findings, one.edge_details) == (three.findings, three.edge_details)
    assert unpickled.edge_details == one.edge_details
    assert len({edge.confidence for edge in one.edge_details}) > 2
    by_orders = ek.optimize(problem, k2_ga(population=4), seed=1, generations=1).best
    assert max(edge.confidence for edge in by_orders.edge_details) > 0.9
    at_random = ek.optimize(problem, ek.pbil(population=20), seed=1, generations=1).best
    assert np.median([edge.confidence for edge in at_random.edge_details]) < 0.1
    assert at_random.findings.likely_edges[0].confidence == 0.5  # the most for a missing edge


def test_a_search_too_short_to_pay_for_confidences_claims_nothing(monkeypatch):
    monkeypatch.setattr(appraisal, "SHORT_WAIT", 0)
    problem = StructureLearning(collider())
    network = problem.network(((), (), (0, 1), (2,)), search_work=1)
    assert network.confidences is None
    assert set(directions(network).values()) == {"arbitrary"}


def test_what_the_constraints_direct_is_imposed_even_in_a_collider():
    network = learn(collider(), tiers=[["a", "b"], ["c"]], **QUICK)
    assert directions(network) == dict.fromkeys(["ac", "bc", "cd"], "imposed")
    network = learn(collider(), forbidden=[("d", "c")], **QUICK)
    assert directions(network) == {"ac": "supported", "bc": "supported", "cd": "imposed"}


def test_a_lone_tier_comes_first_or_last_and_cannot_hold_everything():
    assert ("d", "c") in learn(collider(), tiers=["d"], **QUICK).edges
    assert ("d", "c") in learn(collider(), tiers=[[], ["c"]], **QUICK).edges
    with pytest.raises(ValueError, match="all variables are in one tier"):
        StructureLearning(collider(), tiers=[["a", "b", "c", "d"]])


def test_a_direction_that_only_the_blanks_force_is_not_settled():
    rng = np.random.default_rng(1)
    age = rng.uniform(0, 80, 2000)
    answer = np.where(age > 60, age + rng.normal(0, 3, 2000), np.nan)
    network = learn({"age": age, "answer": answer}, ignore_skips=True, **QUICK)
    assert directions(network) == {"ageanswer": "arbitrary"}


def test_filled_blanks_add_no_strength():
    data = pd.DataFrame(collider(categories="abcd"))[["c", "d"]].astype(object)
    known = learn(data[:600], **QUICK).edge_details[0].strength
    data.loc[600:, "d"] = None
    assert learn(data, **QUICK).edge_details[0].strength == pytest.approx(known, rel=0.2)


def test_hidden_causes_of_everything_leave_no_direction_supported():
    rng = np.random.default_rng(1)
    values = rng.normal(size=(3000, 3)) @ rng.normal(size=(3, 14)) + rng.normal(0, 2, (3000, 14))
    problem = StructureLearning(values)
    network = ek.optimize(problem, **QUICK).best
    assert len(compelled_arcs(network.parents)) > 10
    assert "No direction is supported" in network.describe()
    resampled = bootstrap(problem, 1, seed=1, generations=2, workers=1).annotate(network)
    for each in network, resampled, from_json(to_json(network)):
        assert {edge.direction for edge in each.edge_details} == {"arbitrary"}


def test_diabetes_is_no_supported_cause_of_age(shared):
    columns = "Gender Age Race1 Education Poverty BMI Pulse BPSysAve TotChol Diabetes PhysActive"
    people = pd.read_csv(shared / "real-tables" / "nhanes_2011_12.csv")[columns.split()].dropna()
    network = learn(people, **QUICK)
    (edge,) = (edge for edge in network.edge_details if {*edge[:2]} == {"Diabetes", "Age"})
    assert (edge.confidence, edge.direction) == (1, "arbitrary")


def test_a_given_graph_and_an_old_file_are_not_supported():
    fitted = Network.fit(collider(), [[], [], [0, 1], [2]])
    assert set(directions(fitted).values()) == {"imposed"}
    document = json.loads(to_json(learn(example_table(), **QUICK)))
    document["findings"] = {"score_name": "bic", "score": -1.0, "rows": 5000, "decisions": []}
    del document["moments"]
    for edge in document["edges"]:
        edge |= {"confidence": None, "direction_confidence": None}
        del edge["cross_table"]
    old = from_json(json.dumps(document))
    assert set(directions(old).values()) == {"arbitrary"}
    assert json.loads(to_json(old))["version"] == 1


def test_json_keeps_all_that_a_report_needs(tmp_path):
    example_table(200).write(tmp_path / "customers.csv")
    given = {"tiers": [["Area"], ["Leaves"]], "forbidden": [("Bill", "Usage")], "max_parents": 2}
    network = learn(tmp_path / "customers.csv", penalty=1.1, **given, **QUICK)
    found = from_json(to_json(network)).findings
    assert found == network.findings
    assert (found.source, found.seed, found.penalty) == ("customers.csv", 1, 1.1)
    assert found.constraints == ((), (("Bill", "Usage"),), (("Area",), ("Leaves",)), 2)
    assert found.likely_edges
    assert [np.sum(table.counts) for table in found.cross_tables] == [200] * len(network.edges)


def test_json_keeps_the_types_of_labels():
    plain = Network(["a", "b"], [["1", "2.5"], ["False", "True"]], [[], []], [[0.5, 0.5]] * 2)
    typed = attrs.evolve(plain, labels=((np.int64(1), 2.5), (False, True)))
    assert repr(from_json(to_json(typed)).labels) == "((1, 2.5), (False, True))"
    versions = [json.loads(to_json(each))["version"] for each in (plain, typed, example_network())]
    assert versions == [1, 3, 1]
    with pytest.raises(ValueError, match="labels of 'a' must be one value for each state"):
        from_json(to_json(typed).replace("[1, 2.5]", "[1]"))
