import numpy as np
import pytest
from scipy.spatial.distance import cdist

from edakit.dag import stress_layout


@pytest.mark.parametrize("count", [1, 2, 3, 10, 80])
def test_distances_that_fit_a_plane_are_kept(count):
    points = np.random.default_rng(1).uniform(0, 10, (count, 2))
    distances = cdist(points, points)
    found = stress_layout(distances)
    assert found.shape == (count, 2)
    np.testing.assert_allclose(cdist(found, found), distances, atol=0.1)
