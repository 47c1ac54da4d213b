import numba
import numpy as np
import pytest

from edakit.compiled.vectors import exp, log


@pytest.mark.parametrize(
    ("own", "exact", "points"),
    [(exp, np.exp, np.linspace(-60, 0, 999)), (log, np.log, np.geomspace(1e-9, 1e9, 998))],
)
def test_the_functions_are_right_to_five_digits(own, exact, points):
    points, call = points.astype(np.float32), numba.njit(lambda point: own(point))
    assert [call(point) for point in points] == pytest.approx(exact(points), rel=1e-5, abs=0)
