import numpy as np
import pytest

from problems.bayesnet.network.smoothing import smoothed_table


def divergence(truth, table):
    return np.sum(truth * np.log(np.maximum(truth, 1e-300) / table))


@pytest.mark.parametrize("shape", [(1, 3), (4, 1), (5, 3), (2, 3, 4)])
@pytest.mark.parametrize("scale", [0, 0.25, 1e9])
def test_rows_are_distributions_with_no_zero(shape, scale):
    table = smoothed_table(np.random.default_rng(1).poisson(1, shape) * float(scale))
    assert table.shape == shape
    assert table.min() > 0
    assert table.sum(axis=-1) == pytest.approx(1)


def test_many_rows_outweigh_the_prior():
    truth = np.array([[0.2, 0.8], [0.7, 0.3]])
    assert smoothed_table(1e6 * truth) == pytest.approx(truth, abs=1e-4)


def test_certainties_are_smoothed_less_than_rows_that_are_alike():
    probe = [[2.0, 0, 0]]
    certain = smoothed_table(np.vstack([probe, np.tile(10 * np.eye(3), (10, 1))]))
    alike = smoothed_table(np.vstack([probe, np.full((30, 3), 4.0)]))
    assert certain[0, 0] > 0.95
    assert alike[0, 0] < 0.45


@pytest.mark.parametrize("concentration", [0.2, 3, 50])
def test_is_nearer_the_truth_than_one_row_spread_over_the_table(concentration):
    rng = np.random.default_rng(2)
    truth = rng.dirichlet(concentration * np.array([0.7, 0.2, 0.1]), 200)
    counts = rng.multinomial(5, truth).astype(float)
    plain = (counts + 1 / counts.size) / (5 + 3 / counts.size)
    assert divergence(truth, smoothed_table(counts)) < 0.8 * divergence(truth, plain)
