import warnings
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edakit.dag import topological_order
from problems.bayesnet import Edge, Network
from problems.bayesnet.inference.answers import AnswerWarning
from problems.bayesnet.network.equivalence import compelled_arcs
from problems.bayesnet.network.findings import Findings


def as_learned(network, sure):
    """The same model, with these arcs sure and the others open."""

    class Learned(Network):
        findings = Findings("bic", 0.0, 0, (), (), is_learned=False)

        @property
        def arc_details(self):
            return [
                Edge(*edge, "supported" if arc in sure else "open")
                for arc, edge in zip(self.arcs, self.edges, strict=True)
            ]

    return Learned(network.names, network.states, network.parents, network.distributions)


def colliders(parents):
    return {
        (one, other, child)
        for child, family in enumerate(parents)
        for one, other in product(family, family)
        if one < other and one not in parents[other] and other not in parents[one]
    }


def equivalents(network):
    for flips in product([False, True], repeat=len(network.arcs)):
        arcs = [arc[::-1] if flip else arc for arc, flip in zip(network.arcs, flips, strict=True)]
        parents = [[p for p, c in arcs if c == child] for child in range(len(network.names))]
        if colliders(parents) == colliders(network.parents):
            try:
                topological_order(parents)
            except ValueError:
                continue
            yield parents


@given(st.integers(0, 1000), st.permutations(range(5)), st.booleans(), st.booleans())
def test_the_range_is_that_of_all_equivalent_graphs(seed, roles, sets_two, has_evidence):
    network = Network.random(5, seed, states=2, max_parents=2)
    network = Network(
        network.names, network.states, network.parents, [0.1 + 0.8 * t for t in network.tables]
    )
    target, treated, seen = roles[0], roles[1 : 2 + sets_two], roles[3 : 3 + has_evidence]
    every = dict(zip(network.names, np.array(list(product(["s0", "s1"], repeat=5))).T, strict=True))
    joint = np.exp(network.log_likelihood(every, per_row=True)).reshape([2] * 5)
    figures = []
    for parents in equivalents(network):
        after = joint
        for variable in treated:
            others = tuple(set(range(5)) - {variable, *parents[variable]})
            family = joint.sum(axis=others, keepdims=True)
            after = after * family.sum(axis=variable, keepdims=True) / family
        after = after[tuple(slice(1) if v in (*treated, *seen) else slice(2) for v in range(5))]
        figures.append(after.take(0, axis=target).sum() / after.sum())

    learned = as_learned(network, compelled_arcs(network.parents))
    known, do = ({network.names[v]: "s0" for v in own} for own in (seen, treated))
    with warnings.catch_warnings(record=True, action="always") as said:
        answer = learned.query(network.names[target], known, do=do)
    assert answer == pytest.approx(network.query(network.names[target], known, do=do))
    ends = answer.range["s0"] if answer.range else (answer["s0"],) * 2
    assert ends == pytest.approx((min(figures), max(figures)), abs=1e-6)
    assert bool(said) == bool(answer.open_edges) == bool(answer.range)


def test_a_compelled_arrow_that_is_not_sure_may_point_the_other_way():
    both = [[0.9, 0.1], [0.5, 0.5], [0.5, 0.5], [0.1, 0.9]]
    copy = [[0.8, 0.2], [0.2, 0.8]]
    network = Network(
        "abcd", ["ny"] * 4, [[], [], [0, 1], [2]], [[0.5, 0.5], [0.5, 0.5], both, copy]
    )
    assert as_learned(network, set(network.arcs)).query("d", do={"a": "y"}).range is None
    doubtful = as_learned(network, {(0, 2), (1, 2)})
    with pytest.warns(AnswerWarning, match=r"c -- d.*ranges from 0\.\d+ to"):
        assert doubtful.query("d", do={"a": "y"}).range["y"] == pytest.approx((0.5, 0.62))
    with pytest.warns(AnswerWarning):
        answers = doubtful.marginals(do={"d": "y"})
    assert answers["c"].range["y"] == pytest.approx((0.5, (0.08 / 0.26 + 1.6 + 0.72 / 0.74) / 4))
    assert answers["a"].range is None


def test_measurements_have_a_range_without_the_data(tmp_path):
    rng = np.random.default_rng(1)
    x = rng.normal(size=5000)
    data = {"x": x, "y": 2 * x + rng.normal(size=5000), "z": rng.normal(size=5000)}
    Network.fit(data, [[], [0], []]).save(tmp_path / "net.json")
    network = Network.read(tmp_path / "net.json")
    with pytest.warns(AnswerWarning, match="mean of 'y'"):
        assert network.query("y", do={"x": 1}).range == pytest.approx((0, 2), abs=0.1)
    with pytest.warns(AnswerWarning):
        answer = network.query("x", do={"y": 5})
    assert (answer.mean, *answer.range) == pytest.approx((0, 0, 2), abs=0.1)
    assert answer.open_edges == (("x", "y"),)
    assert network.query("z", do={"x": 1}).range is None
    imposed = Network.fit(data, [[], [0], []], imposed=[(0, 1)])
    assert imposed.query("y", do={"x": 1}).range is None
