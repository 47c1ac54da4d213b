import functools
import types

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import edakit as ek
from edakit.fingerprint import describe, fingerprint


def closure(data):
    return lambda x: x @ data


def with_global(value):
    return eval("lambda x: x * weight", {"weight": value, "__name__": "script"})


def edited_method(sign):
    namespace = {"__name__": __name__}
    exec(f"class Own:\n def evaluate(self, x): return {sign}x", namespace)
    return namespace["Own"]()


@pytest.mark.parametrize(
    ("make", "one", "other"),
    [
        (closure, np.zeros(5000), 1.0 * (np.arange(5000) == 2500)),
        (closure, [1, 2], [2, 1]),
        (closure, {"a": 1}, {"a": 2}),
        (closure, pd.DataFrame({"a": ["x"] * 99}), pd.DataFrame({"a": ["x"] * 50 + ["y"] * 49})),
        (closure, scipy.sparse.eye(3), 2 * scipy.sparse.eye(3)),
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


def test_a_cycle_ends():
    loop = []
    loop.append(loop)
    assert describe(loop) == ["list"]


@pytest.mark.parametrize("call", ["own.score(x)", "own.inner.score(x)", "own.Model().score(x)"])
def test_an_edit_behind_a_dot_in_the_users_module_counts(call):
    def objective(sign):
        own = types.ModuleType("own")
        source = f"def score(x): return {sign}x\nclass Model:\n def score(self, x): return {sign}x"
        exec(source, vars(own))
        own.inner = own
        return eval(f"lambda x: {call}", {"own": own, "__name__": "script"})

    assert fingerprint(objective("+")) == fingerprint(objective("+")) != fingerprint(objective("-"))
