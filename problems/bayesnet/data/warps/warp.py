"""The warp of one column to its normal scores."""

from collections.abc import Sequence

import numpy as np
import scipy
from numpy.typing import ArrayLike

from edakit.arrays import Floats, Integers
from edakit.dag import Warp as Warp

# Of N (1 - r²), with r the correlation of a column with its normal scores (Shapiro and Francia).
# Fewer than one normal column in 1,000 is above it.
MAX_NORMAL_MISFIT = 7.0
KNOT_SPACING = 0.25  # in normal scores; it follows a logarithm to within 0.01


def warp_all(warps: Sequence[Warp], values: Floats) -> Floats:
    """Each column through its warp."""
    warped = values.copy(order="K")
    for column, warp in enumerate(warps):
        if not warp.is_identity:
            warped[:, column] = warp.forward(values[:, column])
    return warped


def fit_warp(values: ArrayLike, weights: ArrayLike | None = None) -> Warp:
    """The warp to a column's normal scores, or the identity if the column could be normal.

    NaN is ignored. A weight is the number of observations that a row stands for.
    """
    values = np.asarray(values, np.float64)
    weights = np.ones(len(values)) if weights is None else np.asarray(weights, np.float64)
    known = np.isfinite(values) & (weights > 0)
    levels, level_of = np.unique(values[known], return_inverse=True)
    if len(levels) < 3:
        return Warp()
    counts = np.bincount(level_of, weights[known])
    total = counts.sum()
    # Light rows at the ends would get scores that no sample of this size has.
    margin = 0.5 / max(total, 2)
    scores = scipy.special.ndtri(
        np.clip((counts.cumsum() - counts / 2) / total, margin / 2, 1 - margin / 2)
    )
    covariance = np.cov(levels / np.abs(levels).max(), scores, ddof=0, aweights=counts)
    if total * (1 - covariance[0, 1] ** 2 / covariance.diagonal().prod()) <= MAX_NORMAL_MISFIT:
        return Warp()
    knots = _knots(scores)
    return Warp(levels[knots], scores[knots])


def _knots(scores: Floats) -> Integers:
    """The ends, the first score in each step, and both sides of the gaps that a spike leaves."""
    starts_step = np.diff(scores // KNOT_SPACING, prepend=-np.inf) > 0
    precedes_gap = np.diff(scores, append=np.inf) > KNOT_SPACING
    knots = np.flatnonzero(starts_step | precedes_gap)
    distinct: Integers = knots[np.diff(scores[knots], prepend=-np.inf) > 0]
    return distinct
