"""Convex quadratic programs, by Lawson and Hanson's reduction to non-negative least squares."""

import numpy as np

from edakit.arrays import Floats

ELASTICITY = 1e-6  # of a constraint that cannot hold, beside the pull of the objective


def solve(
    hessian: Floats, gradient: Floats, rows: Floats, limits: Floats, low: Floats, high: Floats
) -> tuple[Floats, Floats]:
    """The step d of least `gradient @ d + d @ hessian @ d / 2`, and the multipliers of `rows`.

    It lies from `low` to `high`, and has `rows @ d <= limits`, or else as nearly so as it can.
    """
    from scipy.linalg.lapack import dtrtri

    soft, identity = len(rows), np.eye(len(gradient))
    rows, limits = np.vstack([rows, identity, -identity]), np.concatenate([limits, high, -low])
    whitener = dtrtri(np.linalg.cholesky(hessian), lower=True)[0]
    newton, normals = whitener @ gradient, whitener @ rows.T
    gaps = -limits - newton @ normals
    found = _least_distance(normals, gaps)
    if found is None:
        slack = np.eye(soft, len(rows)) * np.sqrt(ELASTICITY) * np.linalg.norm(normals, axis=0)
        found = _least_distance(np.vstack([normals, slack]), gaps)
    if found is None:
        raise np.linalg.LinAlgError("the constraints are too ill-conditioned")
    return -(newton + normals @ found) @ whitener, found[:soft]


def _least_distance(normals: Floats, gaps: Floats) -> Floats | None:
    """The multipliers of the shortest z with `z @ normals >= gaps`; None if there is no such z."""
    from scipy.optimize import nnls

    lengths = np.linalg.norm(normals, axis=0)
    distances = gaps / lengths
    if not (unit := distances.max()) > 0:
        return np.zeros(len(gaps))
    matrix = np.vstack([normals / lengths, distances / unit])
    weights, residual = nnls(matrix, np.eye(len(matrix))[-1], maxiter=10 * len(gaps))
    return weights * unit / lengths / residual**2 if residual > ELASTICITY else None
