import json
import math
import pickle
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edakit.parallel import using_threads
from problems.bayesnet import Network, Table
from problems.bayesnet.data.table import UNKNOWN
from problems.bayesnet.inference import asking
from problems.bayesnet.inference.answers import AnswerWarning
from problems.bayesnet.inference.asking import ImpossibleEvidence

COPY = [[0.9, 0.1], [0.1, 0.9]]
SAME = [[1, 0], [0, 1]]


def with_zeros(variables, seed):
    network, tables = Network.random(variables, seed, states=(1, 3)), []
    for table in network.tables:
        kept = table * (table >= 0.15)
        tables.append(kept / kept.sum(axis=1, keepdims=True))
    return Network(network.names, network.states, network.parents, tables)


def joint(network, treated=()):
    """By brute force: an axis for each variable."""
    shares = np.ones(network.sizes)
    for row in product(*map(range, network.sizes)):
        for child, family in enumerate(network.parents):
            table = network.tables[child].reshape([network.sizes[v] for v in (*family, child)])
            shares[row] *= 1 if child in treated else table[tuple(row[v] for v in (*family, child))]
    return shares


def seen(shares, row):
    for axis, code in enumerate(row):
        if code != UNKNOWN:
            shares = np.moveaxis(
                np.moveaxis(shares, axis, -1) * np.eye(shares.shape[axis])[code], -1, axis
            )
    return shares


def margin(shares, axis):
    return np.moveaxis(shares, axis, 0).reshape(shares.shape[axis], -1).sum(axis=1) / shares.sum()


def gappy(network, rows, share):
    codes = network.sample(rows, seed=1).codes
    is_blank = np.random.default_rng(1).random(codes.shape) < share
    return Table(network.names, network.states, np.where(is_blank, UNKNOWN, codes))


def limit_cells(monkeypatch, cells):
    for name in ("FOR_A_QUESTION", "FOR_A_ROW"):
        monkeypatch.setattr(asking, name, getattr(asking, name)._replace(cells=cells))


@given(st.integers(0, 10_000), st.data())
def test_answers_agree_with_brute_force(seed, data):
    network = with_zeros(7, seed)
    roles = [data.draw(st.sampled_from(["", "", "", "given", "do"])) for _ in network.names]
    row = [
        data.draw(st.integers(0, size - 1)) if role else UNKNOWN
        for size, role in zip(network.sizes, roles, strict=True)
    ]
    known, do = (
        {network.names[v]: f"s{row[v]}" for v in range(7) if roles[v] == role}
        for role in ("given", "do")
    )
    shares = seen(joint(network, set(map(network.index, do))), row)
    if not shares.any():
        for name in network.names:
            with pytest.raises(ImpossibleEvidence, match="impossible"):
                network.query(name, known, do=do)
        return
    everything = network.marginals(known, do=do)
    for axis, name in enumerate(network.names):
        wanted = pytest.approx(dict(zip(network.states[axis], margin(shares, axis), strict=True)))
        assert network.query(name, known, do=do) == wanted
        assert everything[name] == wanted
        assert everything[name].error == 0


@pytest.mark.parametrize("seed", range(4))
def test_rows_agree_with_brute_force(seed, monkeypatch):
    monkeypatch.setattr(asking, "CELLS_A_BATCH", 100)
    network = with_zeros(7, seed)
    table, shares = gappy(network, 40, 0.4), joint(network)
    wanted = np.log([seen(shares, row).sum() for row in table.codes])
    assert network.log_likelihood(table, per_row=True) == pytest.approx(wanted)
    assert network.log_likelihood(table) == pytest.approx(wanted.sum())
    filled = network.impute(table)
    for target, name in enumerate(network.names):
        rows = table.codes.copy()
        rows[:, target] = UNKNOWN
        wanted = np.array([margin(seen(shares, row), target) for row in rows])
        assert network.predict_probabilities(name, table) == pytest.approx(wanted)
        own, is_lone = table.codes[:, target], (rows == UNKNOWN).sum(axis=1) == 1
        is_same = filled.codes[:, target] == np.where(own == UNKNOWN, wanted.argmax(1), own)
        assert is_same[is_lone | (own != UNKNOWN)].all()
    assert (shares[tuple(filled.codes.T)] > 0).all()


def test_blanks_that_are_too_costly_together_are_solved_apart(monkeypatch):
    pairs = [(one, other) for one in range(8) for other in range(one)]
    tables = [[0.3, 0.7]] * 8 + [[[1, 0], [0.5, 0.5], [0.5, 0.5], [0, 1]]] * len(pairs)
    network = Network(map(str, range(36)), ["ab"] * 36, [[]] * 8 + pairs, tables)
    wanted = network.marginals({"8": "a"})
    limit_cells(monkeypatch, 300)
    for name, answer in network.marginals({"8": "a"}).items():
        assert (answer, answer.error) == (pytest.approx(wanted[name]), 0)


def test_sampling_stays_within_its_stated_error(monkeypatch):
    network = with_zeros(25, seed=3)
    table = gappy(network, 30, 0.6)
    known = {name: column[0] for name, column in table.to_dict().items()}
    exact, logs = network.marginals(known), network.log_likelihood(table, per_row=True)
    limit_cells(monkeypatch, 1)
    found = network.marginals(known)
    assert 0 < max(answer.error for answer in found.values()) < 0.01
    for name, answer in found.items():
        assert answer == pytest.approx(exact[name], abs=5 * answer.error + 1e-9)
    with using_threads(1):
        assert network.marginals(known) == found != network.marginals(known, seed=1)

    with pytest.warns(AnswerWarning, match="20 rows by sampling"):
        sampled = network.log_likelihood(table, per_row=True)
    assert 0 < abs(sampled - logs).mean() < 0.15
    with pytest.warns(AnswerWarning):
        assert (network.log_likelihood(table.take([7, 3]), per_row=True) == sampled[[7, 3]]).all()


def test_sampling_finds_evidence_that_no_draw_from_the_prior_would(monkeypatch):
    """Twelve events, of which each is known to equal the next, and the first to happen."""
    equal = [[0, 1], [1, 0], [1, 0], [0, 1]]
    parents = [[]] * 12 + [[coin, coin + 1] for coin in range(11)] + [[0]]
    tables = [[0.7, 0.3]] * 12 + [equal] * 11 + [SAME]
    network = Network(map(str, range(24)), ["ny"] * 24, parents, tables)
    limit_cells(monkeypatch, 1)
    assert network.query("11", dict.fromkeys(network.names[12:], "y"))["y"] == pytest.approx(1)
    with pytest.raises(ValueError, match="impossible, or too rare") as failure:
        network.query("5", dict.fromkeys(network.names[12:], "y") | {"11": "n"})
    assert not isinstance(failure.value, ImpossibleEvidence)


def test_thousands_of_observations_neither_underflow_nor_seem_impossible():
    count = 3000
    names = ["cause", "proof", *map(str, range(count))]
    tables = [[0.5, 0.5], [[1, 0], [0.5, 0.5]], *[COPY] * count]
    network = Network(names, ["xy"] * len(names), [[], *[[0]] * (count + 1)], tables)
    even = {name: "xy"[at % 2] for at, name in enumerate(names[2:-1])}
    assert network.query("cause", even)["x"] == pytest.approx(0.9)
    against = dict.fromkeys(names[2:], "x") | {"proof": "y"}
    assert network.query("cause", against) == {"x": 0, "y": 1}
    wanted = count * math.log(0.1) + math.log(0.25)
    assert network.log_likelihood(against | {"cause": None}) == pytest.approx(wanted)


def test_a_network_too_dense_for_elimination_is_sampled():
    network = Network.random(400, seed=1, max_parents=5, states=(3, 4))
    row = network.sample(1, seed=1).to_dict()
    leaves = [
        name for name, children in zip(network.names, network.children, strict=True) if not children
    ]
    answer = network.query(
        network.names[network.order[0]], {name: row[name][0] for name in leaves}, effort=0.2
    )
    assert answer.error > 0
    assert sum(answer.values()) == pytest.approx(1)


def test_labels_come_back_as_they_went_in():
    data = {"n": [1, 2, 2, 3] * 20, "flag": [True, False, False, True] * 20}
    network = Network.fit(data, [[], [0]])
    assert network.predict("flag", data) == data["flag"]
    answer = network.query("n", {"flag": False})
    assert [type(label) for label in answer] == [int] * 3
    assert answer[2] > 0.9
    assert json.loads(json.dumps(answer)).keys() == {"1", "2", "3"}
    for value in (2, 2.0, "2", np.int8(2)):
        assert network.query("flag", {"n": value}) == network.query("flag", {"n": 2})
    assert network.query("n", {"flag": "FALSE"}) == answer
    for unknown in (None, math.nan, np.float32("nan"), ""):
        assert network.query("flag", {"n": unknown}, do={"flag": unknown}) == network.query("flag")


def test_a_number_falls_into_its_bin():
    heights = np.linspace(150, 200, 200).round(2)
    network = Network.fit(Table.read({"height": heights, "tall": heights > 175}, bins=4), [[], [0]])
    assert network.query("tall", {"height": 190.5}) == network.query(
        "tall", {"height": network.states[0][3]}
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"given": {"A": "x"}}, "no variable 'A'"),
        ({"given": {"a": "z"}}, "'a' has no state 'z': its states are 'x'"),
        ({"given": {"a": ["x", "y"]}}, "one value"),
        ({"given": ["a"]}, "must map"),
        ({"given": {"a": "x"}, "do": {"a": "y"}}, "both given and set"),
        ({"effort": 0}, "effort must be"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_a_bad_question_is_refused(arguments, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        Network("ab", ["xy"] * 2, [[], [0]], [[0.5, 0.5], COPY]).query("b", **arguments)


def test_probabilities_of_rows_are_a_labelled_array():
    network = Network("ab", ["xy"] * 2, [[], [0]], [[0.5, 0.5], COPY])
    found = pickle.loads(pickle.dumps(network.predict_probabilities("b", {"a": ["x", None]})))
    assert found.labels == ("x", "y")
    assert found.of("y").tolist() == found.to_dict()["y"].tolist() == pytest.approx([0.1, 0.5])
    assert found.errors.tolist() == [0, 0]
    assert {type(each) for each in (found[0], found * 2, found.sum(axis=1))} == {np.ndarray}


def test_any_column_may_be_absent_but_a_near_one_is_pointed_out():
    network = Network("abc", ["xy"] * 3, [[], [0], [1]], [[0.5, 0.5], COPY, COPY])
    for row, wanted in [
        ({"a": "x"}, 0.82),
        ({"b": None}, 0.5),
        ({}, 0.5),
        ({"a": "?!", "b": "x"}, 0.9),
    ]:
        assert network.predict_probabilities("c", row)[0, 0] == pytest.approx(wanted)
    with pytest.warns(UserWarning, match="no column 'b'"):
        assert network.predict("c", {"a": ["y"], "B": ["x"]}) == ["y"]
    with pytest.raises(ValueError, match="no column 'b'"):
        network.predict("c", {"other": ["y"]})


def test_a_missing_state_stands_for_blanks_in_rows_only():
    network = Network.fit(Table.read({"a": ["x", "x", "x", None]}, keep_missing=True), [[]])
    wanted = network.probabilities("a")["(missing)"]
    assert network.log_likelihood({"a": None}) == pytest.approx(math.log(wanted))
    assert network.query("a", {"a": None})["(missing)"] == pytest.approx(wanted)


@pytest.mark.parametrize("name", ["alarm", "hailfinder"])
def test_standard_networks_agree_with_pyagrum(name, shared):
    gum = pytest.importorskip("pyagrum")
    network = Network.read(shared / "networks" / f"{name}.bif.gz")
    peer = gum.BayesNet()
    for variable, size in zip(network.names, network.sizes, strict=True):
        peer.add(variable, size)
    for child, family in enumerate(network.parents):
        for parent in reversed(family):
            peer.addArc(parent, child)
        peer.cpt(child).fillWith(network.tables[child].ravel().tolist())
    row = gappy(network, 1, 0.8).codes[0]
    inference = gum.LazyPropagation(peer)
    inference.setEvidence({v: int(code) for v, code in enumerate(row) if code != UNKNOWN})
    known = {
        network.names[v]: network.states[v][code] for v, code in enumerate(row) if code != UNKNOWN
    }
    for variable, answer in network.marginals(known).items():
        assert list(answer.values()) == pytest.approx(
            inference.posterior(variable).tolist(), abs=1e-6
        )
