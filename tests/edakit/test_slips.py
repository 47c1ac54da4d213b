"""Calls that users write by habit either work or say what to write."""

import math

import numpy as np
import pytest

import edakit as ek
from edakit.study import Study
from problems.benchmarks import OneMax


@pytest.mark.parametrize(
    "values",
    [
        np.arange(32, 1025, 32),
        np.arange(200, 8, -6).astype(np.uint8),
        np.arange(0, 3.2, 0.1),
        np.geomspace(1e-5, 1, 32),
        np.arange(32) ** 2,
    ],
)
def test_a_sorted_array_is_searched_as_a_range_is(values):
    def search(given):
        def loss(x):
            return sum((list(given).index(x[name]) - 9) ** 2 for name in "abc")

        return ek.minimize(loss, ek.Mixed(dict.fromkeys("abc", given)), evaluations=40, seed=1)

    np.testing.assert_equal(search(values).history, search(range(32)).history)


@pytest.mark.parametrize("values", [[1, 2, 3], np.array([2, 1, 3]), np.array(["a", "b", "c"])])
def test_other_values_stay_labels(values):
    assert ek.Mixed({"a": values}).is_label.all()


def test_a_long_arange_is_no_list_of_labels():
    assert ek.Mixed({"a": np.arange(100_000)}).size == 100_000


@pytest.mark.parametrize(
    ("space", "key", "value"),
    [
        (ek.Mixed({"heat": ek.Real(20, 90)}), "heat", 50.0),
        (ek.Categorical({"metal": ["Pd", "Ni"]}), "metal", "Cu"),
        (ek.Real(0, 1, 3), 0, 0.123),
        (ek.Permutation(["a", "b"]), slice(None), ["a", "a"]),
    ],
)
def test_an_edited_trial_is_refused_and_stays_pending(space, key, value):
    run = ek.black_box().start(space, "max", seed=1)
    trial = run.suggest()
    trial.solution[key] = value
    with pytest.raises(ValueError, match=r"has been changed.*add\(trial.solution"):
        run.report(trial, 1.0)
    assert run.pending == [trial]


def test_a_trial_with_odd_labels_or_a_note_is_not_edited():
    labels = {"gap": [math.nan], "f": [object()], "grid": [np.eye(2)], "x": ek.Real(0, 1, 2)}
    run = ek.black_box().start(ek.Mixed(labels), "max", seed=1)
    trial = run.suggest()
    trial.solution["operator"] = "night shift"
    run.report(trial, 1.0)
    assert run.result.value == 1


@pytest.mark.parametrize("space", [ek.Real(0, 1), ek.Integer(0, 9, 1), ek.Real(0, 1, 3)])
def test_tell_refuses_the_candidates_as_values(space):
    run = ek.black_box().start(space, "min", seed=1)
    rows = run.ask()
    for given in (rows, rows.tolist()):
        with pytest.raises(TypeError, match="without the candidates"):
            run.tell(given, np.ones(len(rows)))
    run.tell(rows[:, 0], np.zeros(len(rows)))
    assert run.result.value == rows[:, 0].min()


@pytest.mark.parametrize("name", ["noisy", "asynchronous", "vectorized", "progress"])
def test_text_is_no_flag(name):
    with pytest.raises(ValueError, match=f"{name} must be True or False, not 'no'"):
        ek.maximize(sum, ek.Binary(5), **{name: "no"})


def test_text_is_no_flag_in_other_interfaces():
    for call in (
        lambda: ek.pbil().start(ek.Binary(5), "max", noisy="no"),
        lambda: Study({"ones": OneMax(5)}, ["pbil"], noisy="no"),
        lambda: ek.Checkpoint("run", edited="no"),
    ):
        with pytest.raises(ValueError, match="must be True or False"):
            call()
