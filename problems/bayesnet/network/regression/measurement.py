"""Fitting a measurement: its scale, its mean, its spread and its shape."""

import math
from collections.abc import Sequence

import numpy as np

from edakit.arrays import Floats
from edakit.dag import Basis, Warp
from problems.bayesnet.network.distributions import Measurement, Sum
from problems.bayesnet.network.regression.profile import Profile
from problems.bayesnet.network.regression.selection import select, solve, sum_of


def fit_measurement(
    values: Floats, profile: Profile, given: Floats, parents: Sequence[Profile], weights: Floats
) -> Measurement:
    """With no gate: the values hold no special one."""
    fits = []
    for warp in {Warp(), profile.basis.warp if profile.is_flexible else Warp()}:
        scores = warp.forward(values)[:, None]
        blocks, matrix = select(scores, given, parents, weights)
        mean = sum_of(blocks, solve(matrix, scores, weights))
        errors = scores - mean.at(given)
        sd = math.sqrt(weights @ errors[:, 0] ** 2 / max(weights.sum() - matrix.shape[1], 1)) + 1e-9
        spread, shape = Sum.linear(math.log(sd)), Warp()
        if profile.is_flexible and sd > 1e-6 * scores.std() + 1e-8:
            logs = np.log(abs(errors) + 0.1 * sd)
            blocks, matrix = select(logs, given, parents, weights, keep=False)
            logs += np.log(np.std(errors / np.exp(matrix @ solve(matrix, logs, weights))))
            spread = sum_of(blocks, solve(matrix, logs, weights))
            shape = Basis.of((errors / np.exp(spread.at(given)))[:, 0], weights).warp
        lowest, highest = profile.basis.levels[[0, -1]].tolist()
        fit = Measurement(
            mean,
            spread,
            warp,
            shape,
            floor=0.0 if lowest >= 0 else -math.inf,
            step=profile.step,
            data_range=(lowest, highest),
            typical=profile.typical,
        )
        fits.append((weights @ fit.log_probability(values, given) - len(warp.values), fit))
    return max(fits, key=lambda each: each[0])[1]
