import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import edakit as ek
from edakit.models.categorical.marginals import convergence_level

seeds = st.integers(0, 2**32)
spaces = st.lists(st.integers(1, 4), min_size=1, max_size=6).map(ek.Categorical)


def random_probabilities(space, rng):
    weights = rng.random(space.uniform().shape) * (space.uniform() > 0)
    weights[weights < 0.3 * weights.max(axis=1, keepdims=True)] = 0
    return weights / weights.sum(axis=1, keepdims=True)


def shares(solutions, labels):
    return np.array([np.bincount(column, minlength=labels) for column in solutions.T]) / len(
        solutions
    )


@given(spaces, seeds)
def test_samples_follow_the_probabilities(space, seed):
    rng, model = np.random.default_rng(seed), ek.ProbabilityVector()
    wanted = random_probabilities(space, rng)
    seen = shares(model.sample(model.start(space, wanted), 20_000, rng), wanted.shape[1])
    np.testing.assert_allclose(seen, wanted, atol=0.02)
    assert not seen[wanted == 0].any()


def test_variables_and_rows_are_drawn_independently():
    drawn = ek.pbil(population=2000).start(ek.Binary(2000), "max", 1).ask()
    for matrix in (drawn[:50], drawn.T[:50]):
        assert np.abs(np.corrcoef(matrix) - np.eye(50)).max() < 0.11


@given(spaces, seeds, st.floats(0.01, 1))
def test_the_update_and_the_level_match_their_formulas(space, seed, rate):
    rng, model = np.random.default_rng(seed), ek.ProbabilityVector(rate)
    old, selected = random_probabilities(space, rng), space.random(7, rng)
    new = model.marginals(model.update(model.start(space, old), selected, rng))
    np.testing.assert_allclose(
        new, (1 - rate) * old + rate * shares(selected, old.shape[1]), atol=1e-12
    )
    level = (1 - new.max(axis=1)).sum() / max(1, (space.sizes > 1).sum())
    np.testing.assert_allclose(convergence_level(new, space), level, atol=1e-12)


@given(spaces, seeds, st.floats(0.001, 0.5))
def test_the_margin_is_a_floor_and_clips_a_bit(space, seed, margin):
    rng, model = np.random.default_rng(seed), ek.ProbabilityVector(1.0, margin)
    selected = space.random(3, rng)
    new = model.marginals(model.update(model.start(space, space.uniform()), selected, rng))
    np.testing.assert_allclose(new.sum(axis=1), 1)
    for row, size, column in zip(new, space.sizes, selected.T, strict=True):
        assert size == 1 or row[:size].min() >= margin / (size - 1) - 1e-12
        if size == 2:
            np.testing.assert_allclose(row[1], np.clip(column.mean(), margin, 1 - margin))


def test_the_fitted_vector_is_read_by_name():
    space = ek.Categorical({"solver": ["cg", "lu"], "depth": range(1, 9)})
    result = ek.maximize(lambda x: x["depth"], space, ek.pbil(), seed=1)
    assert result.model["depth"].argmax() == 7
    assert result.model["solver"].shape == (2,)
