import json

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from problems.bayesnet.data.warps import Warp, choose_warps, fit_warp, warp_all

NORMAL = np.random.default_rng(1).normal(size=2000)


def kept_plain(values):
    return [warp.is_identity for warp in choose_warps(values, np.ones(len(values)))]


def test_normal_columns_are_left_alone():
    columns = np.random.default_rng(1).normal(50, 10, (200, 500))
    assert sum(not fit_warp(column).is_identity for column in columns) <= 1
    assert fit_warp(columns[0].round()).is_identity


@pytest.mark.parametrize("bend", [np.exp, np.sinh, expit, lambda x: x**3])
def test_a_bent_column_is_straightened(bend):
    values = bend(NORMAL)
    assert np.corrcoef(fit_warp(values).forward(values), NORMAL)[0, 1] > 0.998


def test_outliers_are_drawn_in():
    values = np.append(NORMAL, [1e4, -1e7, 1e12])
    assert np.abs(fit_warp(values).forward(values)).max() < 4


def test_a_spike_keeps_apart_from_the_rest():
    values = np.maximum(NORMAL, 0)
    scores = fit_warp(values).forward(values)
    assert scores[values == 0] == pytest.approx(-0.67, abs=0.05)
    assert scores[values > 0].min() == pytest.approx(0, abs=0.05)


@given(
    st.lists(st.floats(-1e100, 1e100) | st.just(np.nan), min_size=0, max_size=30),
    st.sampled_from([1e-3, 1, 1e9]),
)
def test_any_column_gets_an_increasing_warp(values, weight):
    warp = fit_warp(values, np.full(len(values), weight))
    assert warp.forward(warp.values) == pytest.approx(warp.scores)
    assert np.isfinite(warp.log_slope(warp.values)).all()


def test_inverse_and_slope_agree_with_forward_everywhere():
    warp, points = fit_warp(np.exp(NORMAL)), np.append(np.exp(NORMAL[:50] + 0.01), [-5, 1e4])
    assert warp.inverse(warp.forward(points)) == pytest.approx(points)
    slopes = (warp.forward(points + 1e-7) - warp.forward(points)) / 1e-7
    assert warp.log_slope(points) == pytest.approx(np.log(slopes), abs=1e-3)
    assert np.isnan([warp.forward(np.nan), warp.inverse(np.nan), warp.log_slope(np.nan)]).all()


def test_weights_stand_for_rows_and_blanks_are_ignored():
    values, counts = np.exp(NORMAL[:300]), np.random.default_rng(1).integers(0, 4, 300)
    weighted = fit_warp(np.append(values, np.nan), np.append(counts, 5))
    assert weighted == fit_warp(np.repeat(values, counts))


def test_it_goes_through_json():
    warp = fit_warp(np.exp(NORMAL))
    assert Warp(**json.loads(json.dumps(attrs.asdict(warp)))) == warp


@pytest.mark.parametrize(
    "knots", [([0], [0]), ([0, 1], [0]), ([0, 1], [1, 1]), ([0, np.inf], [0, 1])]
)
def test_refuses_knots_that_do_not_increase(knots):
    with pytest.raises(ValueError, match="a warp"):
        Warp(*knots)


def test_a_sum_of_skewed_parts_stays_linear_while_a_bent_scale_is_warped():
    rng = np.random.default_rng(1)
    first, second = rng.exponential(size=(2, 2000))
    bent = np.exp([NORMAL, NORMAL + rng.normal(size=2000)])
    values = np.column_stack([first, second, first + second, *bent, rng.lognormal(size=2000)])
    assert kept_plain(values) == [True] * 3 + [False] * 3
    values[rng.random(values.shape) < 0.1] = np.nan
    assert kept_plain(values) == [True] * 3 + [False] * 3


def test_columns_that_are_never_seen_together_are_warped():
    values = np.exp(np.column_stack([NORMAL, NORMAL]))
    values[::2, 0] = values[1::2, 1] = np.nan
    assert kept_plain(values) == [False, False]


def test_close_relations_sharpen_a_warp():
    rng = np.random.default_rng(1)
    latent = rng.normal(size=(1000, 1)) + 0.05 * rng.normal(size=(1000, 9))
    values = np.column_stack([latent[:, 0], np.exp(latent[:, 1:5]), np.sinh(latent[:, 5:])])
    alone, together = (
        np.mean(1 - np.diag(np.corrcoef(warp_all(warps, values).T, latent.T), 9))
        for warps in (list(map(fit_warp, values.T)), choose_warps(values, np.ones(1000)))
    )
    assert together < alone / 4


def test_copies_and_uneven_weights_are_warped_alike():
    values = np.exp(np.column_stack([NORMAL, NORMAL, 2 * NORMAL]))
    weights = np.random.default_rng(1).exponential(size=2000) ** 4
    warped = warp_all(choose_warps(values, weights), values)
    assert np.corrcoef(warped.T).min() > 0.999
