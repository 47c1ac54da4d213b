"""What the default score finds where relations are not straight, or noise is not normal."""

import numpy as np
import pytest
from curved_graphs import KINDS, sample_curved_graph

from problems.bayesnet import compare, learn

pytestmark = pytest.mark.filterwarnings("ignore::problems.bayesnet.TableWarning")

ROWS = 4000


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def edges(columns, **options):
    return {"".join(edge) for edge in learn(columns, seed=1, **options).edges}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rows", [1000, 10_000])
def test_a_curved_graph_is_recovered(kind, rows):
    samples = [sample_curved_graph(12, rows, seed, kind, held_out=False) for seed in (1, 2, 3)]
    wrong = sum(compare(learn(each.columns, seed=1), each.edges).shd for each in samples)
    assert wrong <= 0.1 * sum(len(each.edges) for each in samples)


@pytest.mark.parametrize("curve", [np.square, lambda x: np.tanh(2 * x), lambda x: np.sin(3 * x)])
def test_a_curve_shows_its_direction(rng, curve):
    cause, noise = rng.normal(size=(2, ROWS))
    effect = curve(cause) + noise / 2
    assert edges({"x": cause, "y": effect}) == edges({"y": effect, "x": cause}) == {"xy"}


@pytest.mark.parametrize("noise", ["uniform", "exponential", "laplace"])
def test_a_straight_relation_with_other_noise_is_not_turned_round(rng, noise):
    a, b, c, d = getattr(rng, noise)(size=(4, ROWS))
    columns = {"d": a + b + c + d, "c": a + b + c, "b": b, "a": a}
    assert edges(columns) == {"ac", "bc", "cd"}


@pytest.mark.parametrize("kinds", ["numbers", "labels", "one of each"])
def test_two_parents_that_matter_only_together_are_found(rng, kinds):
    a, b, noise, *others = rng.normal(size=(9, ROWS))
    a, b = (a if kinds == "numbers" else np.sign(a)), (np.sign(b) if kinds == "labels" else b)
    columns = {"a": a, "b": b, "y": a * b + noise} | dict(zip("mnopqr", others, strict=True))
    assert edges(columns, tiers=[["a", "b"]], exact=False) == {"ay", "by"}


@pytest.mark.parametrize("rows", [2000, 20_000])
def test_a_category_may_be_an_effect_or_a_cause_of_several_numbers(rng, rows):
    (a, b, c, d, e), strength = rng.normal(size=(5, rows)), 3
    is_ill = strength * (a + b) + rng.logistic(size=rows) > 0
    effects = {"c": c + strength * is_ill, "d": d + strength * is_ill, "e": e - is_ill}
    assert edges({"a": a, "b": b, "y": is_ill, **effects}) == {"ay", "by", "yc", "yd", "ye"}


def test_a_near_copy_hides_no_product(rng):
    a, b, noise, error = rng.normal(size=(4, ROWS))
    y = a * b + noise
    found = edges({"a": a, "b": b, "y": y, "z": y + error / 20}, tiers=[["a", "b"], ["y"], ["z"]])
    assert found == {"ay", "by", "yz"}


def test_a_number_may_bear_on_a_spread_alone(rng):
    a, b, noise = rng.normal(size=(3, ROWS))
    assert edges({"a": a, "b": b, "y": b + np.exp(a) * noise}, tiers=[["a", "b"]]) == {"ay", "by"}


def test_one_parent_may_decide_a_spike_and_another_the_rest(rng):
    a, b, gate, noise, error = rng.normal(size=(5, ROWS))
    y = (a + gate > 0) * np.exp((b + noise) / 2)
    assert edges({"a": a, "b": b, "y": y, "z": y + error}) == {"ay", "by", "yz"}


def test_a_textbook_score_follows_no_curve(rng):
    x = np.linspace(-2, 2, ROWS)
    assert edges({"x": x, "y": x**2 + rng.normal(size=ROWS)}, score="bic") == set()


def test_traits_of_subjects_are_not_joined_by_curves(rng):
    subjects, joined = np.repeat(np.arange(40), 30), 0
    for _ in range(10):
        traits = dict(zip("abcd", rng.normal(size=(4, 40))[:, subjects], strict=True))
        joined += bool(edges({"id": subjects, **traits}, subject="id"))
    assert joined <= 2


def test_that_a_parent_was_skipped_may_have_an_effect(rng):
    age = rng.integers(5, 60, ROWS)
    smokes = (rng.random(ROWS) < 0.5) & (age >= 18)
    asked = np.where(age < 18, None, np.where(smokes, "yes", "no"))
    columns = {"a": age + 0.0, "s": asked, "c": 2 * smokes + rng.normal(size=ROWS)}
    assert {"".join(sorted(edge)) for edge in edges(columns)} == {"as", "cs"}
