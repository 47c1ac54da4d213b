"""Which measurements to warp: those whose relations it does not bend.

A column may be skewed because it was recorded on another scale, and then its warp makes its
relations linear. Or it may be a sum of skewed causes, and then they are linear already.
"""

import numpy as np

from edakit.arrays import Floats, Integers
from edakit.dag.gaussian import standardise
from problems.bayesnet.data.warps.refinement import refine_warps
from problems.bayesnet.data.warps.warp import Warp, fit_warp, warp_all

WARPED, PLAIN = range(2)
# In standard errors of curvature. A warp is the safer choice where the rows cannot tell.
PLAIN_COST = 1.5
KURTOSIS_COST = 2.5  # times kurtosis / sqrt(rows): on few rows, a heavy tail hides true edges
MISMATCH_COST = 2.0  # a warp of one of two related columns bends more than a warp of both
MIN_STRENGTH = 0.5  # of the correlation between warped columns; outliers leave less
NOISE = 1e-10  # a variance that is rounding alone


def choose_warps(values: Floats, weights: Floats) -> list[Warp]:
    """Each column's `fit_warp`, refined; or the identity where that leaves relations straighter.

    The relations are those of the tree that joins the most correlated columns, on which the
    best choice for all columns together takes one pass each way. NaN is ignored.
    """
    warps = [fit_warp(column, weights) for column in values.T]
    is_doubtful = np.array([not warp.is_identity for warp in warps])
    if not is_doubtful.any():
        return warps
    forms = [_standard(each, weights) for each in (warp_all(warps, values), values)]
    order, parents = _strongest_tree(forms[WARPED], weights)
    # For each form of a column: the least cost of the branch below it, and its children's forms.
    kurtosis = weights @ np.square(forms[PLAIN] ** 2) / weights.sum()
    plain_costs = PLAIN_COST + KURTOSIS_COST * kurtosis / np.sqrt(weights.sum())
    costs = np.column_stack([np.zeros(len(warps)), np.where(is_doubtful, plain_costs, np.inf)])
    form_given_parent = np.zeros((len(warps), 2), np.int64)
    for child in order[:0:-1]:
        pair = [parents[child], child]
        known = np.isfinite(values[:, pair]).all(axis=1) & (weights > 0)
        totals = np.tile(costs[child], (2, 1))
        if is_doubtful[pair].any() and known.any():
            columns = np.hstack([form[:, pair][known] for form in forms])
            totals += _curvatures(columns, weights[known])
            totals += MISMATCH_COST * is_doubtful[pair].all() * (1 - np.eye(2))
        form_given_parent[child] = totals.argmin(axis=1)
        costs[parents[child]] += totals.min(axis=1)
    chosen = np.full(len(warps), costs[order[0]].argmin())
    for child in order[1:]:
        chosen[child] = form_given_parent[child, chosen[parents[child]]]
    kept = [warp if form == WARPED else Warp() for warp, form in zip(warps, chosen, strict=True)]
    return refine_warps(kept, values, weights)


def _standard(values: Floats, weights: Floats) -> Floats:
    """Standardised, with the mean for NaN."""
    known = np.isfinite(values)
    means = np.where(known, values, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    filled = np.asfortranarray(np.where(known, values, means))
    return standardise(filled, weights / weights.sum())[0]


def _strongest_tree(standard: Floats, weights: Floats) -> tuple[Integers, Integers]:
    """By Prim's algorithm: the columns as they join, and the column that each joins."""
    scaled = standard * np.sqrt(weights)[:, None]
    products, size = scaled.T @ scaled, standard.shape[1]
    order, parents = np.zeros((2, size), np.int64)
    strongest, is_outside = np.zeros(size), np.ones(size, np.bool_)
    for step in range(size):
        newest = order[step] = np.where(is_outside, strongest, -1).argmax()
        is_outside[newest] = False
        is_stronger = is_outside & (np.abs(products[newest]) > strongest)
        strongest[is_stronger], parents[is_stronger] = np.abs(products[newest, is_stronger]), newest
    return order, parents


def _curvatures(columns: Floats, weights: Floats) -> Floats:
    """How bent a pair's relation is, by the form of the first and the form of the second.

    The columns are the pair warped, and then the pair plain. Only an effect need be linear in its
    cause, so the straighter of the two regressions counts; but normal columns are linear both ways.
    """
    shares = weights / weights.sum()
    standard, _ = standardise(columns, shares)
    first, second = standard[:, ::2], standard[:, 1::2]
    bends = np.array([_bends(first, second, weights), _bends(second, first, weights).T])
    curvatures = bends.min(axis=0)
    curvatures[WARPED, WARPED] = bends[:, WARPED, WARPED].max()
    strengths = np.abs((first.T * shares) @ second)
    return np.where(strengths >= MIN_STRENGTH * strengths[WARPED, WARPED], curvatures, np.inf)


def _bends(causes: Floats, effects: Floats, weights: Floats) -> Floats:
    """For each form of both, how far the residuals of a straight line follow a curve.

    It is a score test against powers of the warped cause, in standard errors that allow for
    unequal variances.
    """
    shares, scores = weights / weights.sum(), causes[:, WARPED]
    powers = np.column_stack([scores, scores * scores, scores * scores * scores])
    bends = np.empty((2, 2))
    for form, curves in (WARPED, powers[:, 1:]), (PLAIN, powers[:, :2]):
        cause, both = causes[:, form], np.hstack([curves - shares @ curves, effects])
        residuals = both - np.outer(cause, (shares * cause) @ both)
        for effect_form in WARPED, PLAIN:
            products = residuals[:, :2] * residuals[:, 2 + effect_form, None]
            sums, spread = weights @ products, (products.T * weights) @ products
            spread += NOISE * weights.sum() * np.eye(2)
            bends[form, effect_form] = np.sqrt(sums @ np.linalg.solve(spread, sums))
    return bends
