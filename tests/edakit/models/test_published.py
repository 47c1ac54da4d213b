"""The presets that bear a paper's name, beside their authors' own packages."""

import numpy as np
import pytest

import edakit as ek
from edakit.population import Population

DEVIATION = 1e-3  # so far from the bounds that they play no part


def ellipsoid(points):
    return (points - 0.51).cumsum(axis=1) ** 2 @ np.logspace(0, 2, points.shape[1])


def generation(model, state, space, count, cost, rng):
    """Sample and learn once. Gives the new state, the solutions and their costs."""
    solutions, memo = model.sample(state, count, rng)
    costs = cost(solutions)
    ranked = Population(solutions, -costs, memo).ranked()
    context = ek.Context(ek.FunctionProblem(len, space, "min"), rng)
    return model.update_from_generation(state, ranked, ranked[:1], context), solutions, costs


def covariance_of(normal):
    steps = normal.steps(np.eye(len(normal.mean)))
    return steps.T @ steps


def assert_same(normal, mean, covariance):
    np.testing.assert_allclose(normal.mean, mean, rtol=1e-9)
    np.testing.assert_allclose(covariance_of(normal), covariance, atol=1e-5 * covariance.max())


@pytest.mark.parametrize(("variables", "count"), [(2, 6), (5, 9), (10, 10), (3, 60)])
def test_cma_es_follows_the_cmaes_package_from_the_same_samples(variables, count):
    peer = pytest.importorskip("cmaes").CMA(np.full(variables, 0.5), DEVIATION, None, 1, 1, count)
    peer._g = -1  # its test for h_sigma counts one generation more than the tutorial's
    model, space = ek.cma_es(DEVIATION).model, ek.Real(0, 1, variables)
    state, rng = model.start(space, None), np.random.default_rng(1)
    for _ in range(12):
        state, solutions, costs = generation(model, state, space, count, ellipsoid, rng)
        peer.tell(list(zip(solutions, costs, strict=True)))
        assert_same(state, peer.mean, peer._sigma**2 * peer._C)


def test_cat_cma_follows_the_cmaes_package_from_the_same_samples():
    peer = pytest.importorskip("cmaes").CatCMA(np.full(4, 0.5), DEVIATION, np.full(5, 3))
    peer._g = -1
    space = ek.Mixed({"x": ek.Real(0, 1, 4), **{name: list("abc") for name in "pqrst"}})
    preset = ek.cat_cma(DEVIATION).suited_to(space, False)
    assert preset.population == peer.population_size
    state, rng = preset.model.start(space, None), np.random.default_rng(1)

    def cost(rows):
        return ellipsoid(rows[:, :4]) + rows[:, 4:].sum(axis=1)

    for step in range(12):
        state, rows, costs = generation(preset.model, state, space, preset.population, cost, rng)
        labels = np.eye(3, dtype=bool)[rows[:, 4:].astype(int)]
        peer._delta = 1 / peer._Delta  # or it would step by the size of a generation before
        peer.tell(list(zip(zip(rows[:, :4], labels, strict=True), costs, strict=True)))
        assert_same(state[0].distribution, peer.mean, peer._sigma**2 * peer._C)
        # From the third step on, it matters a little which root of Fisher's matrix is taken.
        ours = state[1].distribution.vector.probabilities
        np.testing.assert_allclose(ours, peer._q, atol=1e-9 if step < 2 else 0.03)


@pytest.mark.parametrize("population", [2, 3, 400])
def test_cma_es_stays_finite_in_a_long_run_on_whole_numbers(population):
    space = ek.Mixed({"x": ek.Real(-5, 5), "k": ek.Integer(-9, 9, 3)})
    result = ek.minimize(
        lambda rows: rows["x"] ** 2 + (rows["k"] ** 2).sum(axis=1),
        space,
        ek.cma_es(population=population),
        vectorized=True,
        generations=1000,
        seed=1,
    )
    assert result.value < 1e-6
    assert np.isfinite(result.model.correlations).all()
    np.testing.assert_allclose(result.model.correlations.diagonal(), 1)


@pytest.mark.parametrize(
    ("model", "cell"),
    [(ek.ehbsa(None, 0.5).model, 2 / 3), (ek.nhbsa(None, 0.5).model, 1 / 4)],
    ids=["edges", "positions"],
)
def test_the_bias_is_a_share_of_the_mean_cell_that_can_be_drawn(monkeypatch, model, cell):
    """Tsutsui adds 2N / (L - 1) times the ratio to an edge, and N / L times it to a position."""
    biases, rng = [], np.random.default_rng(0)
    monkeypatch.setattr(
        "edakit.models.permutation.histograms._resample", lambda *given: biases.append(given[3])
    )
    counts = model.update(None, np.arange(4)[None], rng)
    model.sample(counts, 1, rng)
    assert biases[0] / counts.shares.max() == pytest.approx(0.5 * cell)
