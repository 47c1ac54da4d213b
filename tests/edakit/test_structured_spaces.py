"""Subsets, weights, steps and choices: alone, and within a mixed space."""

import math
import pickle

import numpy as np
import pytest

import edakit as ek
from edakit.study import Case, Study

KERNELS = ek.Choice({"linear": {}, "poly": {"degree": ek.Integer(2, 4)}})
MODELS = ek.Choice(
    {
        "svm": {"c": ek.Real(0.5, 2, step=0.5), "kernel": KERNELS},
        "tree": {"depth": ek.Integer(1, 5)},
        "forest": {"depth": ek.Integer(10, 12), "shuffle": [False, True]},
        "mean": {},
    }
)
FINITE = {
    "subset": (ek.Subset(9, 4), 126),
    "named subset": (ek.Subset(["a", "b", "c", "d", "e", "f"], 2), 15),
    "real steps": (ek.Real([0.8, -1], [1, 1], step=[0.05, 0.3]), 5 * 7),
    "whole steps": (ek.Integer(8, 70, size=2, step=8), 64),
    "choice": (MODELS, 4 * 4 + 5 + 6 + 1),
    "all": (
        ek.Mixed({"order": ek.Permutation(3), "pair": ek.Subset(3, 2), "kernel": KERNELS}),
        6 * 3 * 4,
    ),
}


@pytest.mark.parametrize("name", FINITE)
def test_a_finite_space_is_exhausted_without_a_repeat(name):
    (space, size), calls = FINITE[name], []
    result = ek.minimize(
        lambda x: calls.append(repr(x)) or hash(repr(x)) % 97, space, seed=1, noisy=False
    )
    assert (space.size, result.stop_reason) == (size, "exhausted")
    assert len(calls) == len(set(calls)) == size


@pytest.mark.parametrize("name", FINITE)
def test_every_solution_has_a_number_and_encodes_to_itself(name):
    space, size = FINITE[name]
    codes = space.check(np.array([space.numbered(number) for number in range(size)]), "numbered")
    decoded = [space.decode(code) for code in codes]
    assert len(set(map(repr, decoded))) == size
    np.testing.assert_equal(space.keys(space.encode(decoded)), space.keys(codes))
    assert repr(pickle.loads(pickle.dumps(space)).decode(codes[-1])) == repr(decoded[-1])


def test_steps_give_the_numbers_as_they_are_written():
    space = ek.Real(0.1, 0.75, step=0.1)
    values = set(space.random(500, np.random.default_rng(0)).ravel().tolist())
    assert values == {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7}
    assert space.encode([0.1 + 0.2]).item() == 0.3
    with pytest.raises(ValueError, match=r"0\.1 to 0\.7 in steps of 0\.1"):
        space.encode([0.35])


def test_a_vector_may_have_steps_on_some_variables():
    space = ek.Real([0, 0], [1, 1], step=[0.25, 0])
    result = ek.minimize(lambda x: ((x - 0.3) ** 2).sum(), space, evaluations=1000, seed=1)
    assert result.best.tolist() == [0.25, pytest.approx(0.3)]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: ek.Real(0, 1, step=0), "above 0"),
        (lambda: ek.Real(0, 1, step=math.nan), "above 0"),
        (lambda: ek.Integer(0, 9, step=1.5), "whole number"),
        (lambda: ek.Real(0, math.inf, step=1), "finite bounds"),
        (lambda: ek.Real(0.1, 9, step=1, log=True), "log scale"),
        (lambda: ek.Subset(3, 5), "cannot choose 5 of 3"),
        (lambda: ek.Subset(3, 0), "at least 1"),
        (lambda: ek.Simplex(2.5), "whole number"),
        (lambda: ek.Subset(9, 2).encode([[4, 4]]), "2 different indexes"),
        (lambda: ek.Simplex(2).encode([[0.6, 0.6]]), "add up to 1"),
        (lambda: ek.Mixed({"model": {"svm": {"c": ek.Real(0, 1)}}}), "write Choice"),
        (lambda: ek.Choice(["svm", "tree"]), "give Mixed a list"),
        (lambda: ek.Choice({"svm": ek.Real(0, 1)}), "settings of 'svm' must be a dict"),
        (lambda: ek.Mixed({"depth": [1, 2], "model": MODELS}), "active together are named 'depth'"),
        (lambda: MODELS.encode([{"choice": "tree"}]), "missing variable: 'depth'"),
        (lambda: MODELS.encode([{"choice": "mean", "dept": 1}]), "unknown variable: 'dept'"),
    ],
)
def test_a_slip_is_named(make, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        make()


def test_a_choice_passes_and_needs_the_active_settings_only():
    space, calls = ek.Mixed({"model": MODELS, "rate": ek.Real(0, 1)}), []
    known = [{"model": "forest", "depth": 11, "shuffle": True, "rate": 0.5}]
    ek.minimize(
        lambda x: calls.append(x) or x["rate"], space, initial=known, evaluations=40, seed=1
    )
    own = {"svm": {"c", "kernel"}, "tree": {"depth"}, "forest": {"depth", "shuffle"}, "mean": set()}
    assert calls[0] == known[0]
    for x in calls:
        degree = {"degree"} if x.get("kernel") == "poly" else set()
        assert set(x) == {"model", "rate"} | own[x["model"]] | degree
        assert (x.get("depth", 0) >= 10) == (x["model"] == "forest")


def test_a_batch_has_none_for_an_inactive_setting():
    codes = MODELS.encode([{"choice": "tree", "depth": 3}, {"choice": "mean"}])
    assert MODELS.decode_batch(codes)["depth"].tolist() == [3, None]


def test_the_best_branch_is_tuned_in_few_trials():
    branches = {name: {name: ek.Real(0, 1, size=2)} for name in "abcd"}

    def loss(x):
        name = x["choice"]
        return ((x[name] - 0.8) ** 2).sum() + 0.2 * "cadb".index(name)

    results = [ek.minimize(loss, ek.Choice(branches), evaluations=60, seed=s) for s in range(3)]
    assert np.median([result.value for result in results]) < 1e-3


def test_the_best_weights_are_found_with_exact_zeros():
    wanted = np.array([0.5, 0.4, 0.4, -0.3, -0.1, 0])
    result = ek.minimize(
        lambda w: ((w - wanted) ** 2).sum(), ek.Simplex(6), evaluations=1000, seed=1
    )
    assert result.best[:3] == pytest.approx([0.4, 0.3, 0.3], abs=1e-6)
    assert result.best[3:].tolist() == [0, 0, 0]


def test_each_part_of_a_mixture_reaches_its_optimum():
    rng = np.random.default_rng(0)
    worth, wanted = rng.random(40), rng.dirichlet(np.ones(4))
    space = ek.Mixed({"items": ek.Subset(40, 5), "w": ek.Simplex(4), "x": ek.Real(0, 1, step=0.1)})

    def loss(x):
        return ((x["w"] - wanted) ** 2).sum() + abs(x["x"] - 0.7) - worth[x["items"]].sum()

    result = ek.minimize(loss, space, evaluations=4000, seed=1)
    assert result.value == pytest.approx(-np.sort(worth)[-5:].sum(), abs=1e-6)


@pytest.mark.parametrize("space", [ek.Subset(30, 5), ek.Simplex(5)])
def test_repeated_search_spreads_their_models_in_a_study(space):
    problem = ek.FunctionProblem(lambda x: float(x[-1] - x[0]), space)
    algorithm = ek.umda(population=40, operators=[ek.RepeatedSearch()])
    result = ek.optimize(problem, algorithm, evaluations=6000, seed=1)
    assert result.history["spreads"][-1] > 0
    assert result.model.shares.sum() == pytest.approx(5 if isinstance(space, ek.Subset) else 1)
    study = Study([Case("span", problem, target=0.7)], {"umda": algorithm}, 2, evaluations=2000)
    assert all(study.run(workers=1).column("success"))


def test_a_search_on_random_keys_settles_by_its_own_rule():
    class Hasty(ek.EDA):
        def settled(self, state, context):
            return context.generation >= 3

    search = ek.OnRandomKeys(Hasty(ek.CMA(), 10))
    result = ek.maximize(lambda w: w[0], ek.Simplex(4), search, seed=1)
    assert (result.stop_reason, result.generations) == ("settled", 3)


def test_pareto_sampling_keeps_to_the_probabilities():
    model, space, rng = ek.InclusionVector(1), ek.Subset(12, 4), np.random.default_rng(0)
    vector = model.update(model.start(space, None), space.random(5, rng), rng)
    drawn = space.check(model.sample(vector, 20_000, rng), "sample")
    shares = np.bincount(drawn.ravel(), minlength=12) / len(drawn)
    assert shares == pytest.approx(vector.probabilities, abs=0.03)
