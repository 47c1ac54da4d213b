import numpy as np
import pytest
from scipy import stats

from problems.bayesnet import Network
from problems.bayesnet.network.distributions import Softmax, Sum
from problems.bayesnet.network.filling.sampler import redraw_blanks
from problems.bayesnet.network.marginalising import Graph, with_ancestors
from tests.problems.bayesnet.inference.curved import CASES, around, level, posterior, product

ROWS = 3000


def filled(network, row, start, sweeps=2, rounds=24):
    """So many fillings of one row, each from a chain of its own."""
    is_blank = np.tile(np.isnan(row), (ROWS, 1))
    cells, rng = np.where(is_blank, start, row), np.random.default_rng(1)
    informs = with_ancestors(Graph.of(network.parents), ~is_blank)
    family = network.sizes, network.parents, network.distributions
    for _ in range(rounds):
        redraw_blanks(*family, cells, is_blank, informs, sweeps, rng)
    assert (cells == row)[~is_blank].all()
    return cells


@pytest.mark.parametrize("case", CASES)
def test_fillings_follow_the_posterior(case):
    network, y = CASES[case]
    x, weights = posterior(network, y)
    start = np.random.default_rng(0).choice(x, (ROWS, 1))
    drawn = filled(network, [np.nan, y], start)[:, 0]
    for cut in np.quantile(x, [0.1, 0.3, 0.5, 0.7, 0.9], weights=weights, method="inverted_cdf"):
        assert np.mean(drawn < cut) == pytest.approx(np.average(x < cut, weights=weights), abs=0.04)


def test_the_parents_of_a_product_are_filled_together():
    x = np.linspace(-7, 7, 20_001)
    weights = stats.norm.pdf(x, 0.5) * stats.norm.pdf(2, 0.2 * x, np.hypot(x, 0.3))
    cells = filled(product(0.3), [np.nan, np.nan, 2], start=-1.0)
    assert np.mean(cells[:, 0] < 0) == pytest.approx(np.average(x < 0, weights=weights), abs=0.04)
    assert np.std(cells[:, 0] * cells[:, 1]) == pytest.approx(0.3, rel=0.1)


def test_categories_that_copy_one_another_leave_a_wrong_start():
    copy, weak = np.eye(2), [[0.8, 0.2], [0.3, 0.7]]
    network = Network("abc", ["ny"] * 3, [[], [0], [1]], [[0.5, 0.5], copy, weak])
    cells = filled(network, [np.nan, np.nan, 1], start=0.0, rounds=3)
    assert (cells[:, 0] == cells[:, 1]).all()
    assert cells[:, 0].mean() == pytest.approx(7 / 9, abs=0.03)


def test_a_blank_with_no_known_descendant_is_drawn_from_its_parents():
    distributions = [around(level(0)), Softmax(Sum.linear([0, 0], [0, 2]))]
    cells = filled(Network("xy", [(), "ny"], [[], [0]], distributions), [0.5, np.nan], 0.0, 1, 1)
    assert cells[:, 1].mean() == pytest.approx(1 / (1 + np.exp(-1)), abs=0.03)
