"""Restarts, and the scale that they give to a search of numbers."""

import numpy as np
import pytest
from scipy.optimize import rosen

import edakit as ek

START = {"initial": [np.full(5, -1.2)], "evaluations": 3000, "seed": 1}


def test_each_restart_multiplies_the_population():
    algorithm = ek.Restarts(ek.umda(population=10), growth=2)
    history = ek.maximize(sum, ek.Binary(300), algorithm, target=300, seed=1).history
    sizes = np.diff(history["evaluations"], prepend=0)
    assert history["best"][-1] == 300
    assert np.unique(sizes).tolist() == (10 * 2 ** np.arange(history["spreads"][-1] + 1)).tolist()


def test_restarts_reach_the_corners_of_the_space():
    def pit(x):
        return -1.0 if (x > 0.93).all() else float(x @ x)

    result = ek.minimize(pit, ek.Real(0, 1, 2), ek.Restarts(ek.QuasiNewton()), target=-1, seed=1)
    assert result.value == -1


@pytest.mark.parametrize("bound", [1e6, 1e12, 1e20, 1e300, np.inf])
def test_the_width_of_the_bounds_does_not_matter_to_a_search_from_a_start(bound):
    with np.errstate(all="ignore"):
        assert ek.minimize(rosen, ek.Real(-bound, bound, 5), **START).value < 1e-10


@pytest.mark.parametrize("bound", [1e9, 1e20, np.inf])
def test_nor_does_it_matter_under_noise(bound):
    rng, options = np.random.default_rng(1), START | {"evaluations": 6000}

    def bowl(x):
        return ((x - 2) ** 2).sum() + rng.normal(0, 0.1)

    best = ek.minimize(bowl, ek.Real(-bound, bound, 5), **options).best
    assert best == pytest.approx(2, abs=0.2)


@pytest.mark.parametrize("optimum", [[3e-7, 2e5], [-4e9, 7], [0, 0]])
def test_without_bounds_it_travels_as_far_as_it_must(optimum):
    sizes = np.where(optimum, np.abs(optimum), 1)

    def bowl(x):
        return (((x - optimum) / sizes) ** 2).sum()

    result = ek.minimize(bowl, ek.Real(-np.inf, np.inf, 2), evaluations=3000, seed=1)
    assert result.value < 1e-8


@pytest.mark.parametrize("noisy", [False, True])
def test_half_open_bounds_serve_beside_labels_and_logarithms(noisy):
    space = ek.Mixed(
        {"a": ek.Real(0, np.inf), "b": ek.Real(1e-9, np.inf, log=True), "kind": ["p", "q"]}
    )

    def loss(x):
        return (x["a"] - 50) ** 2 + np.log(x["b"] / 300) ** 2 + (x["kind"] == "p")

    assert ek.minimize(loss, space, evaluations=6000, seed=1, noisy=noisy).value < 1e-3


def test_a_preset_needs_restarts_to_search_without_bounds():
    space = ek.Real(-np.inf, np.inf, 5)
    with pytest.raises(ValueError, match="needs finite bounds"):
        ek.minimize(rosen, space, ek.cma_es(), **START)
    assert ek.minimize(rosen, space, ek.Restarts(ek.cma_es()), **START).value < 1e-3


@pytest.mark.parametrize(
    "make",
    [lambda: ek.Integer(0, np.inf), lambda: ek.Real(np.inf, np.inf), lambda: ek.Real(0, np.nan)],
)
def test_bounds_that_make_no_sense_are_refused(make):
    with pytest.raises(ValueError, match="bounds of"):
        make()


@pytest.mark.parametrize("seed", range(5))
def test_a_valley_that_is_narrow_beside_the_bounds_is_followed(seed):
    doses = np.linspace(80, 760, 14)
    readings = 240 * (1 - np.exp(-5.5e-4 * doses))

    def misfit(b):
        return ((b[0] * (1 - np.exp(-b[1] * doses)) - readings) ** 2).sum()

    result = ek.minimize(misfit, ek.Real([0, 0], [1e4, 10]), evaluations=10_000, seed=seed)
    assert result.best == pytest.approx([240, 5.5e-4], rel=1e-3)


def test_a_search_without_bounds_resumes_as_one_run(tmp_path):
    space, path = ek.Real(-np.inf, np.inf, 5), tmp_path / "run"
    ek.minimize(rosen, space, generations=40, checkpoint=path, **START)
    resumed = ek.minimize(rosen, space, checkpoint=path, **START)
    np.testing.assert_equal(resumed.history, ek.minimize(rosen, space, **START).history)
