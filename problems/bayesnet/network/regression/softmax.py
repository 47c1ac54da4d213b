"""Fitting a softmax."""

from collections.abc import Sequence

import numpy as np
import scipy

from edakit.arrays import Floats
from problems.bayesnet.network.distributions.softmax import Softmax, log_softmax
from problems.bayesnet.network.regression.profile import Profile
from problems.bayesnet.network.regression.selection import select, sum_of


def fit_softmax(
    codes: Floats, size: int, given: Floats, parents: Sequence[Profile], weights: Floats
) -> tuple[Softmax, float]:
    """The fit, and its log-likelihood less its number of parameters."""
    targets = np.eye(size)[codes.astype(np.int64)]
    blocks, matrix = select(targets, given, parents, weights)

    def loss(point: Floats) -> tuple[float, Floats]:
        logs = log_softmax(matrix @ point.reshape(-1, size))
        gradient = (matrix.T * weights) @ (np.exp(logs) - targets)
        return 0.05 * point @ point - (
            weights @ (logs * targets)
        ).sum(), gradient.ravel() + 0.1 * point

    found = scipy.optimize.minimize(
        loss, np.zeros(matrix.shape[1] * size), jac=True, method="L-BFGS-B"
    )
    return Softmax(sum_of(blocks, found.x.reshape(-1, size))), -found.fun - matrix.shape[1] * (
        size - 1
    )
