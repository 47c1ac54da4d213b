"""Matching a fit to its column's own distribution, by the quantiles of draws from the fit."""

import numpy as np
import scipy

from edakit.arrays import Floats
from edakit.dag import KNOT_COST, Warp
from problems.bayesnet.network.distributions import Measurement
from problems.bayesnet.network.regression.profile import MIN_SHARED_ROWS, Profile
from problems.bayesnet.network.regression.selection import COST


def matched(warp: Warp, scores: Floats, draws: Floats, weights: Floats) -> Warp:
    """The warp under which the draws follow the column's scores, which are points x rows."""
    scores, ranks = _ranked(scores, np.tile(weights / weights.sum() / len(scores), len(scores)))
    quantiles = np.interp(ranks * len(draws) - 0.5, np.arange(len(draws)), np.sort(draws))
    moves = np.interp(warp.scores, scores, quantiles - scores)
    # Past the data, the scores are stretched so that draws pass an end by as much as normal ones.
    ends, sides = np.take(warp.scores, [1, -2]), np.array([-1, 1])
    inner = moves[[1, -2]] - np.interp(ends - sides, warp.scores, moves)
    excesses = ((draws[:, None] - ends - moves[[1, -2]]) * sides).clip(0)
    usual = np.sqrt(2 / np.pi) / scipy.special.erfcx(abs(ends) / np.sqrt(2)) - abs(ends)
    outer = excesses.sum(axis=0) / np.count_nonzero(excesses, axis=0).clip(1) / usual - 1
    stretches = sides * np.maximum(sides * inner, outer)
    moves[[0, -1]] = moves[[1, -2]] + stretches * abs(np.take(warp.scores, [0, -1]) - ends)
    return Warp(warp.values, warp.scores + 0.99 * moves)  # a whole move could join two knots


def heaps_of(
    own: Measurement, profile: Profile, draws: Floats, values: Floats, weights: Floats
) -> Floats:
    """The map that gives each value which many rows share its own number of the draws.

    It is empty if the draws, once rounded, come as near to those numbers as chance allows.
    """
    heaps, bounds = profile.rest.levels[profile.is_shared], (own.floor, own.ceiling)
    lows, highs = heaps - 0.499 * own.step, heaps + 0.499 * own.step
    # Filled blanks lie on no grid, so they are taken off the draws instead of being counted.
    known = weights * np.isin(values, profile.rest.levels)
    points = np.append(draws, values).clip(*bounds)
    masses = np.append(np.full(len(draws), weights.sum() / len(draws)), known - weights)
    counts, expected = (
        np.bincount(lows.searchsorted(x, "right") + highs.searchsorted(x), each, 2 * len(heaps) + 1)
        for x, each in [(values, known), (points, masses)]
    )
    expected = expected.clip(1e-9)
    freedom = np.count_nonzero(counts) + len(heaps)  # the data chose the heaps' places too
    if scipy.special.rel_entr(counts, expected).sum() < COST + KNOT_COST * freedom:
        return np.empty((0, 2))
    # Neighbouring gaps between heaps pool their rows, so that none gives a rare value away.
    gaps = slice(2, -1, 2)
    pooled = scipy.ndimage.uniform_filter1d([counts[gaps], expected[gaps]], MIN_SHARED_ROWS)
    counts[gaps] = expected[gaps] * pooled[0].clip(0) / pooled[1].clip(1e-9)
    # Draws that a bound stopped stay there, however few rows it has.
    inside = np.array([known @ (values <= own.floor), known @ (values < own.ceiling)])
    free = inside.clip(masses @ (points <= own.floor), masses @ (points < own.ceiling))
    wanted = np.interp(counts.cumsum()[:-1] * known.sum() / counts.sum(), inside, free)
    points, reached = _ranked(points[masses != 0], masses[masses != 0])
    pairs = np.column_stack([np.interp(wanted, reached, points), np.ravel([lows, highs], "F")])
    ends = np.array([[pairs.min() - np.ptp(points)] * 2, [pairs.max() + np.ptp(points)] * 2])
    return np.vstack([ends[0], pairs, ends[1]]).clip(*bounds)


def _ranked(points: Floats, masses: Floats) -> tuple[Floats, Floats]:
    """The distinct points in order, and the mass that lies below the middle of each."""
    points, places = np.unique(points.ravel(), return_inverse=True)
    masses = np.bincount(places, masses).astype(np.float64)
    return points, np.maximum.accumulate(masses.cumsum() - masses / 2)
