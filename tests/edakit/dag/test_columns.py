import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtri

from edakit.dag import Basis, Warp

DRAWS = {
    "normal": lambda rng, rows: rng.normal(size=rows),
    "lognormal": lambda rng, rows: rng.lognormal(0, 2, rows),
    "hours": lambda rng, rows: rng.integers(0, 24, rows),
    "spiked": lambda rng, rows: np.maximum(rng.normal(size=rows), 0),
    "outlier": lambda rng, rows: np.append(rng.normal(size=rows - 1), 1e12),
    "vast": lambda rng, rows: 1e300 * rng.normal(size=rows),
}


@pytest.mark.parametrize("draw", DRAWS.values(), ids=DRAWS)
@given(st.integers(0, 2**32), st.sampled_from([20, 300, 3000]))
def test_curves_are_orthonormal_and_span_every_function_of_the_knots(draw, seed, rows):
    rng = np.random.default_rng(seed)
    values, weights = draw(rng, rows), rng.integers(1, 4, rows)
    basis = Basis.of(values, weights)
    columns = np.column_stack([np.ones(rows), basis.at(values, basis.curves)])
    products = (columns.T * weights) @ columns / weights.sum()
    assert products == pytest.approx(np.eye(len(basis.knots)), abs=1e-6)


def test_few_curves_follow_a_smooth_function():
    values = np.random.default_rng(1).normal(size=5000)
    basis, wave = Basis.of(values), np.sin(2 * values)
    columns = basis.at(values, basis.curves[:, :10])
    assert (wave - columns @ (wave @ columns) / 5000).var() < 0.005 * wave.var()


def test_a_normal_column_keeps_its_scale_and_a_skewed_one_gets_its_normal_scores():
    normal = ndtri((np.arange(2000) + 0.5) / 2000)
    assert Basis.of(normal).warp == Warp()
    assert Basis.of(np.exp(normal)).warp.forward(np.exp(normal)) == pytest.approx(normal, abs=0.05)


def test_blanks_and_rows_of_no_weight_are_ignored():
    basis = Basis.of([1, np.nan, 2, np.inf, 3, 9], [1, 1, 2, 1, 1, 0])
    assert (basis.levels.tolist(), basis.counts.tolist()) == ([1, 2, 3], [1, 2, 1])


def test_rounding_makes_no_spike():
    values = np.random.default_rng(1).normal(size=2000)
    assert Basis.of(values.round(1)).spike is None
    assert Basis.of(np.maximum(values, 0)).spike == 0


def test_a_warp_has_an_inverse_and_slopes_beyond_its_knots_too():
    warp, values = Warp([0, 1, 101], [-1, 0, 1]), np.array([-2, 0.5, 51, 301, np.nan])
    assert warp.forward(values) == pytest.approx([-3, -0.5, 0.5, 3, np.nan], nan_ok=True)
    assert warp.inverse(warp.forward(values)) == pytest.approx(values, nan_ok=True)
    assert np.exp(warp.log_slope(values)) == pytest.approx([1, 1, 0.01, 0.01, np.nan], nan_ok=True)


@pytest.mark.parametrize("knots", [([0], [0]), ([0, 0], [0, 1]), ([0, 1], [1, 0]), ([0, 1], [0])])
def test_a_warp_must_increase(knots):
    with pytest.raises(ValueError, match="warp"):
        Warp(*knots)


def test_a_light_outlier_is_a_knot():
    basis = Basis.of([0, 1, 2, 3, 1e12], [1, 1, 1, 0.001, 0.001])
    assert basis.knots[-1] == 1e12
    assert np.isfinite(basis.curves).all()
