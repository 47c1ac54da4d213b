import collections
import dataclasses
import functools
import logging
import os
import subprocess
import sys
import threading
import types

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.interpolate
import scipy.sparse
import scipy.stats
from sklearn.tree import DecisionTreeRegressor

import edakit as ek
from edakit.dag import Scorer
from edakit.modules import is_users
from edakit.storage.description import describe, fingerprint


def closure(data):
    return lambda x: x @ data


def with_global(value):
    return eval("lambda x: x * weight", {"weight": value, "__name__": "script"})


def with_attribute(value):
    function = with_global(1)
    function.weight = value
    return function


def edited_constructor(value):
    source = f"class Model:\n def __init__(self): self.weight = {value}"
    exec(source, namespace := {"__name__": "script"})
    return eval("lambda x: x * Model().weight", namespace)


def edited_method(sign):
    namespace = {"__name__": __name__}
    exec(f"class Own:\n def evaluate(self, x): return {sign}x", namespace)
    return namespace["Own"]()


class Slotted:
    __slots__ = ("weight",)

    def __init__(self, weight):
        self.weight = weight


@dataclasses.dataclass
class Uncompared:
    weight: int = dataclasses.field(compare=False)


@dataclasses.dataclass
class Derived:
    given: dataclasses.InitVar[int]

    def __post_init__(self, given):
        self.type = given


class Weights(list):
    pass


def weights(scale):
    made = Weights([1, 2])
    made.scale = scale
    return made


class Node:
    def __init__(self):
        self.weight, self.neighbours = 0, []


def linked(graph, last_weight):
    nodes = [Node() for _ in graph]
    nodes[-1].weight = last_weight
    for one, other in graph.to_directed().edges:
        nodes[one].neighbours.append(nodes[other])
    return nodes[0]


def spike(place):
    return 1.0 * (np.arange(5000) == place)


@pytest.mark.parametrize(
    ("make", "one", "other"),
    [
        (closure, np.zeros(5000), 1.0 * (np.arange(5000) == 2500)),
        (closure, [1, 2], [2, 1]),
        (closure, {"a": 1}, {"a": 2}),
        (closure, pd.DataFrame({"a": ["x"] * 99}), pd.DataFrame({"a": ["x"] * 50 + ["y"] * 49})),
        (closure, scipy.sparse.eye(3), 2 * scipy.sparse.eye(3)),
        (closure, pd.DataFrame({"a": [1], "b": [2]}), pd.DataFrame({"b": [1], "a": [2]})),
        (closure, pd.Series({"a": 1, "b": 2}), pd.Series({"b": 1, "a": 2})),
        (lambda mask: np.ma.array([1, 2], mask=mask), [0, 1], [1, 0]),
        (nx.path_graph, 3, 4),
        (scipy.stats.norm, 0, 1),
        (lambda y: scipy.interpolate.CubicSpline([0, 1], y), [0, 1], [0, 2]),
        (lambda y: DecisionTreeRegressor().fit([[0], [1]], y).predict, [0, 1], [0, 2]),
        (lambda place: spike(place).dot, 2500, 2501),
        (lambda value: {"a": value}.__getitem__, 1, 2),
        (lambda place: types.SimpleNamespace(weights=spike(place)), 2500, 2501),
        (lambda place: collections.deque([spike(place)]), 2500, 2501),
        (lambda codes: Scorer(codes, [2, 2]).family, [[0, 0], [1, 1]], [[0, 1], [1, 1]]),
        (lambda value: collections.defaultdict(lambda: value), 1, 2),
        (with_attribute, 1, 2),
        (edited_constructor, 1, 2),
        (Slotted, 1, 2),
        (Uncompared, 1, 2),
        (Derived, 1, 2),
        (weights, 1, 2),
        (functools.partial(linked, nx.complete_graph(40)), 1, 2),
        (with_global, 1, 2),
        (edited_method, "+", "-"),
        (lambda power: functools.partial(pow, exp=power), 2, 3),
        (ek.pbil, 0.1, 0.2),
        (ek.Categorical, {"a": [1, 2]}, {"a": [2, 1]}),
    ],
)
def test_equal_things_match_and_different_ones_do_not(make, one, other):
    assert fingerprint(make(one)) == fingerprint(make(one)) != fingerprint(make(other))


def test_settings_are_readable():
    assert describe(ek.BitFlip(0.1)) == {"type": "BitFlip", "rate": 0.1}


def test_a_long_chain_ends():
    assert fingerprint(linked(nx.path_graph(3000), 1))


def test_a_cycle_ends():
    loop = []
    loop.append(loop)
    assert describe(loop) == ["list"]


def test_use_changes_nothing():
    graph, noise, log = nx.path_graph(3), scipy.stats.norm(), logging.getLogger("objective")
    things = [graph, noise, log, np.random.default_rng(), threading.Condition()]
    before = fingerprint(things)
    log.debug("%s", [graph.edges, graph.degree, noise.rvs(), things[3].random()])
    assert fingerprint(things) == before


def test_another_process_agrees():
    script = """
import attrs, dataclasses, networkx, scipy.stats
from edakit.storage import fingerprint

@attrs.frozen
class One:
    weight: int = attrs.field(default=1, validator=attrs.validators.gt(0))

@dataclasses.dataclass(frozen=True)
class Other:
    weights: list = dataclasses.field(default_factory=list)

print(fingerprint([networkx.path_graph("abc"), scipy.stats.norm(), set("abcdef"), One(), Other()]))
"""
    prints = {
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(prints) == 1


@pytest.mark.parametrize("call", ["own.score(x)", "own.inner.score(x)", "own.Model().score(x)"])
def test_an_edit_behind_a_dot_in_the_users_module_counts(call):
    def objective(sign):
        own = types.ModuleType("own")
        source = f"def score(x): return {sign}x\nclass Model:\n def score(self, x): return {sign}x"
        exec(source, vars(own))
        own.inner = own
        return eval(f"lambda x: {call}", {"own": own, "__name__": "script"})

    assert fingerprint(objective("+")) == fingerprint(objective("+")) != fingerprint(objective("-"))


@pytest.mark.parametrize(
    "body",
    [
        "from lazy.scores import score; return score(x)",
        "import lazy.front; return lazy.front.score(x)",
        "from lazy import front; return front.score(x)",
    ],
)
def test_an_edit_counts_in_a_module_that_is_imported_late(body, tmp_path, monkeypatch):
    (tmp_path / "lazy").mkdir()
    (tmp_path / "lazy" / "front.py").write_text("import numpy, absent\nfrom .scores import score")
    monkeypatch.syspath_prepend(tmp_path)
    exec(f"def objective(x): {body}", namespace := {"__name__": "script"})

    def edited(result):
        (tmp_path / "lazy" / "scores.py").write_text(f"def score(x): return {result}")
        return fingerprint(namespace["objective"])

    assert edited("+x") == edited("+x") != edited("-x")
    assert "lazy" not in sys.modules


@pytest.mark.parametrize("call", ["getattr(own, x)", "use(own)"])
def test_a_module_of_the_users_counts_whole(call):
    def objective(weight):
        own = types.ModuleType("own")
        own.weight, own.other = weight, 0
        return eval(f"lambda x: {call}", {"own": own, "__name__": "script"})

    assert fingerprint(objective(1)) == fingerprint(objective(1)) != fingerprint(objective(2))


@pytest.mark.parametrize(
    ("folder", "own"),
    [("/home/project", True), ("/home/.local/site-packages", False), ("/lib/dist-packages", False)],
)
def test_a_library_may_be_installed_anywhere(folder, own, monkeypatch):
    monkeypatch.setitem(sys.modules, "some", types.SimpleNamespace(__file__=f"{folder}/some.py"))
    assert is_users("some") == own
