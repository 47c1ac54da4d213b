import math

import numpy as np
import pytest
from scipy import stats

from edakit.dag import Warp
from problems.bayesnet import Network, Table
from tests.problems.bayesnet.inference.curved import (
    CASES,
    HEAVY,
    KNOTS,
    around,
    chain,
    curve,
    level,
    posterior,
    product,
)


def figures(x, weights):
    """The chance of a skip, and the mean and the sd of the rest."""
    applies = np.isfinite(x)
    mean = np.average(x[applies], weights=weights[applies])
    variance = np.average((x[applies] - mean) ** 2, weights=weights[applies])
    return np.average(~applies, weights=weights), mean, math.sqrt(variance)


@pytest.mark.parametrize("case", CASES)
def test_a_grid_weighs_every_peak(case):
    network, y = CASES[case]
    x, weights = posterior(network, y)
    skipped, mean, sd = figures(x, weights)
    answer = network.query("x", {"y": y})
    assert answer.error == 0
    assert answer.not_applicable == pytest.approx(skipped, abs=1e-4)
    assert (answer.mean, answer.sd) == pytest.approx((mean, sd), abs=0.004 * sd)
    below = np.average(x <= mean, weights=weights) / (1 - skipped)
    assert answer.cdf(mean) == pytest.approx(below, abs=0.004)
    # A row of a table has a coarser grid.
    assert network.predict("x", {"y": y}) == pytest.approx([mean], abs=0.03 * sd)
    row = {"x": None, "y": y}
    assert network.log_likelihood(row) == pytest.approx(math.log(weights.mean()), abs=0.02)


def test_a_grid_finds_two_peaks_far_beyond_the_prior():
    network = chain(around(level(0.01)), around(curve([-1, 0, 1], [1, 0, 1]), sd=0.01))
    answer = network.query("x", {"y": 20})
    assert answer.cdf(0) == pytest.approx(1 / (1 + math.exp(0.4)), abs=1e-3)


@pytest.mark.parametrize("case", CASES)
def test_the_sampler_weighs_every_peak(case):
    pair, y = CASES[case]
    # A second blank parent, of no effect, rules out the grid.
    network = Network("xyz", [()] * 3, [[], [0, 2], []], [*pair.distributions, around(level(0))])
    x, weights = posterior(pair, y)
    skipped, mean, sd = figures(x, weights)
    answer = network.query("x", {"y": y}, effort=0.25)
    assert 0 < answer.error < 0.03 * sd
    assert answer.mean == pytest.approx(mean, abs=4 * answer.error)
    assert answer.sd == pytest.approx(sd, rel=0.05)
    assert answer.not_applicable == pytest.approx(skipped, abs=0.02)


@pytest.mark.parametrize("sd", [0.5, 0.02])
def test_both_parents_of_a_product_are_sampled_on_both_branches(sd):
    x = np.linspace(-7, 7, 20_001)
    weights = stats.norm.pdf(x, 0.5) * stats.norm.pdf(2, 0.2 * x, np.hypot(x, sd))
    answer = product(sd).query("x", {"y": 2}, effort=0.25)
    assert abs(answer.mean - np.average(x, weights=weights)) < 4 * answer.error < 0.15
    assert answer.cdf(0) == pytest.approx(np.average(x < 0, weights=weights), abs=0.03)


def test_a_product_with_a_known_number_is_a_line():
    answer = product(0.5).query("x", {"w": 3, "y": 2})
    assert (answer.mean, answer.sd) == pytest.approx((24.5 / 37, 37**-0.5), rel=1e-12)


def test_lines_in_warped_scores_have_a_closed_form():
    warp = Warp([0, 1, 3, 10], [-2, 0, 1, 2])
    line = curve(warp.values, 0.6 * np.array(warp.scores))
    linked = around(line, sd=0.8, warp=warp)
    answer = chain(around(level(0), warp=warp), linked, linked).query("x", {"z": 3})
    assert answer.error == 0
    scores = stats.norm.ppf([0.1, 0.5], 0.36, math.sqrt(1 - 0.36**2))
    assert answer.quantile([0.1, 0.5]) == pytest.approx(warp.inverse(scores), rel=1e-12)


def test_a_line_far_from_zero_keeps_its_digits():
    start = 1.7e9
    line = curve([start, start + 100], [5, 35])
    answer = chain(around(level(start), sd=100), around(line, sd=40)).query("x", {"y": 55})
    assert (answer.mean - start, answer.sd) == pytest.approx((60, 80), abs=1e-4)


def test_known_parents_give_the_distribution_itself():
    own = around(curve(KNOTS, np.sin(KNOTS)), sd=0.4, shape=HEAVY, warp=Warp([0, 1, 5], [0, 1, 2]))
    network, shares = chain(around(level(0)), own), (np.arange(200_000) + 0.5) / 200_000
    values = own.draw(shares, np.full((len(shares), 1), 1.3))
    answer = network.query("y", {"x": 1.3})
    assert (answer.mean, answer.sd, answer.error) == pytest.approx(
        (values.mean(), values.std(), 0), rel=1e-3
    )
    assert answer.quantile([0.1, 0.9]) == pytest.approx(np.quantile(values, [0.1, 0.9]), rel=1e-3)
    table = Table.of_numbers("xy", np.array([[1.3, np.nan]]))
    assert network.predict("y", table) == pytest.approx([values.mean()], abs=0.005 * values.std())
