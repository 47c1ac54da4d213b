import numpy as np
import pytest

import edakit as ek
from edakit.algorithms.presets.numbers import cma_es, egna, emna
from edakit.models.numeric.cma import CMA
from edakit.models.numeric.fitted import FullGaussian, GaussianNetwork, IndependentGaussian
from edakit.operators.gaussian_mutation import GaussianMutation

MODELS = [IndependentGaussian(), FullGaussian(), GaussianNetwork(), CMA(), ek.StandardCMA()]


def sphere(rows):
    return ((rows - 1) ** 2).sum(axis=1)


def minimize(function, space, algorithm, **options):
    return ek.minimize(function, space, algorithm, vectorized=True, seed=1, **options)


def chain(rng):
    """Each of three variables follows the one before, and a fourth stands alone."""
    steps = rng.normal(0, 0.05, (4000, 4))
    return 0.5 + np.column_stack([steps[:, :3].cumsum(axis=1), steps[:, 3]])


@pytest.mark.parametrize("model", [FullGaussian(), GaussianNetwork()])
def test_samples_have_the_moments_of_the_selected(model):
    rng, space = np.random.default_rng(0), ek.Real(0, 1, 4)
    selected = chain(rng)
    samples = model.sample(model.update(model.start(space, None), selected, rng), 50_000, rng)
    np.testing.assert_allclose(samples.mean(axis=0), selected.mean(axis=0), atol=2e-3)
    np.testing.assert_allclose(np.cov(samples.T), np.cov(selected.T), atol=3e-4)


def test_a_network_finds_the_links_of_a_chain():
    rng, space, model = np.random.default_rng(0), ek.Real(0, 1, 4), GaussianNetwork()
    fitted = model.inspect(model.update(model.start(space, None), chain(rng), rng), space)
    links = {frozenset((child, one)) for child, own in enumerate(fitted.parents) for one in own}
    assert links == {frozenset((0, 1)), frozenset((1, 2))}


def test_a_learning_rate_gives_the_moments_of_the_mixture():
    rng, space, model = np.random.default_rng(0), ek.Real(0, 1, 1), IndependentGaussian(0.25)
    normal = model.update(model.start(space, None), np.array([[0.6], [0.8]]), rng)
    assert normal.mean == pytest.approx(0.55)
    assert normal.deviations**2 == pytest.approx(0.75 / 3 + 0.25 * 0.5 - 0.55**2)


@pytest.mark.parametrize("model", MODELS[:3])
@pytest.mark.parametrize("value", [0, 4, 9])
def test_whole_numbers_keep_a_margin(model, value):
    rng, space = np.random.default_rng(0), ek.Integer(0, 9, 10)
    normal = model.update(model.start(space, None), np.full((20, 10), value), rng)
    changes = (model.sample(normal, 5000, rng) != value).sum(axis=1).mean()
    assert changes == pytest.approx(0.3 if value == 4 else 0.15, abs=0.03)


@pytest.mark.parametrize("algorithm", [emna(population=400), egna(population=300), cma_es()])
def test_the_presets_converge_on_a_sphere(algorithm):
    result = minimize(sphere, ek.Real(-5, 5, 4), algorithm, target=1e-10, evaluations=30_000)
    assert result.stop_reason == "target"
    np.testing.assert_allclose(result.model.mean, 1, atol=1e-3)


@pytest.mark.parametrize(("accelerated", "budget"), [(True, 4500), (False, 5000)])
def test_cma_es_learns_a_rotated_ellipsoid(accelerated, budget):
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(8, 8)))[0]

    def ellipsoid(rows):
        return ((rows - 1) @ rotation) ** 2 @ np.logspace(0, 6, 8)

    algorithm = cma_es(accelerated=accelerated)
    assert minimize(ellipsoid, ek.Real(-5, 5, 8), algorithm, evaluations=budget).value < 1e-8


def test_cma_without_correlations_learns_the_scales():
    algorithm = cma_es(model=CMA(max_correlated=0))
    result = minimize(
        lambda rows: (rows - 1) ** 2 @ np.logspace(0, 6, 20),
        ek.Real(-5, 5, 20),
        algorithm,
        evaluations=6000,
    )
    assert result.value < 1e-8
    assert result.model.correlations is None


@pytest.mark.parametrize("algorithm", [cma_es(), cma_es(accelerated=True)])
def test_cma_es_ends_exactly_on_bounds_and_whole_numbers(algorithm):
    space = ek.Mixed({"x": ek.Real(2, 5, 3), "y": ek.Real(-5, 5, 3), "k": ek.Integer(-9, 9, 6)})
    result = minimize(
        lambda rows: sum(sphere(rows[name]) for name in "xyk"), space, algorithm, evaluations=4000
    )
    assert result.solution[:3].tolist() == [2, 2, 2]
    assert result.value == pytest.approx(3, abs=1e-9)


def test_cma_es_learns_from_a_known_solution():
    def needle(rows):
        return np.minimum(sphere(rows - 2), 0.1)

    space = ek.Real(-5, 5, 3)
    result = minimize(needle, space, cma_es(), initial=[[3, 3, 3]], generations=1)
    assert (result.model.mean > 0).all()


@pytest.mark.parametrize("variables", [1, 2])
def test_convergence_waits_for_the_last_digits_of_few_variables(variables):
    algorithm = emna(population=200, operators=[ek.StopWhenConverged()])
    result = minimize(sphere, ek.Real(-5, 5, variables), algorithm)
    assert (result.stop_reason, result.value < 1e-20) == ("converged", True)


@pytest.mark.parametrize("model", MODELS)
def test_spreading_reaches_its_level_around_the_mean(model):
    rng, space = np.random.default_rng(0), ek.Real(0, 10, 3)
    spread = model.reset_to_level(model.start(space, np.array([1.0, 2, 3])), None, 0.2, rng)
    assert model.convergence_level(spread, space) == pytest.approx(0.2)
    np.testing.assert_allclose(model.mode(spread, space), [1, 2, 3])


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("space", [ek.Binary(3), ek.Mixed({"kind": list("abc")})])
def test_labels_are_refused(model, space):
    with pytest.raises(TypeError, match=type(model).__name__):
        ek.EDA(model).start(space, "max")


def test_bad_settings_are_refused():
    with pytest.raises(ValueError, match="categories only"):
        egna("bdeu")
    with pytest.raises(ValueError, match="at least 2"):
        cma_es(population=1)
    with pytest.raises(ValueError, match="at most 5,000 variables"):
        emna().start(ek.Real(0, 1, 5001), "max")
    with pytest.raises(TypeError, match="space of numbers"):
        ek.pbil(operators=[GaussianMutation()]).start(ek.Binary(3), "max")


def test_mutation_changes_its_share_of_variables_within_bounds():
    space = ek.Mixed({"x": ek.Real(1, 9, log=True), "k": ek.Integer(0, 2), "kind": list("abcd")})
    context = ek.Context(ek.FunctionProblem(len, space, "max"), np.random.default_rng(0))
    before = np.tile([3.0, 1, 0], (5000, 1))
    after = space.check(GaussianMutation(0.2).mutate(before.copy(), context), "mutation")
    np.testing.assert_allclose((after != before).mean(axis=0), [0.2, 0.2, 0.15], atol=0.02)
