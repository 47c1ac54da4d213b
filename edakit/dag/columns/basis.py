"""A column's knots, its normal scores, and the curves in it from the smoothest to the roughest."""

import math
from decimal import Decimal
from functools import cached_property
from typing import Self

import attrs
import numpy as np
import scipy
from numpy.typing import ArrayLike

from edakit.arrays import Floats, Integers
from edakit.dag.columns.warp import Warp, interpolate, locate

MAX_KNOTS = 40
MAX_EXACT_LEVELS = 32  # each is a knot, so a curve can follow every hour or day of the month
# Of N (1 - r²), with r the correlation of a column with its normal scores (Shapiro and Francia).
# Fewer than one normal column in 1,000 is above it.
MAX_NORMAL_MISFIT = 7.0
KNOT_COST = 1.0  # in nats: by Akaike's argument, what a warp gains by following chance
MIN_SPIKE_ROWS = 5
MIN_SPIKE_SHARE = 0.05  # if it is also twice as common as any other value
MIN_END_SPIKE_SHARE = 0.25  # if it is the lowest value or the highest
MIN_NOVELTY = 1e-8  # of a curve's variance; with less, the smoother curves already span it


@attrs.frozen(eq=False, slots=False)
class Basis:
    """Every function of the column is linear between `knots`, and given by its values there.

    >>> basis = Basis.of([1, 2, 2, 3, 3, 4])
    >>> basis.knots, basis.curves.shape
    (array([1., 2., 3., 4.]), (4, 3))
    """

    levels: Floats
    """The distinct values, in order."""
    counts: Floats
    """The weight of the rows at each level."""
    min_rows: float = 0
    """A knot at a level with fewer rows is rounded, so that a stored fit does not give it away."""

    @classmethod
    def of(cls, values: ArrayLike, weights: ArrayLike | None = None, min_rows: float = 0) -> Self:
        """Only finite values count. A weight is the number of observations in a row."""
        values = np.asarray(values, np.float64)
        weights = np.ones(len(values)) if weights is None else np.asarray(weights, np.float64)
        is_known = np.isfinite(values) & (weights > 0)
        levels, level_of = np.unique(values[is_known], return_inverse=True)
        return cls(levels, np.bincount(level_of, weights[is_known]).astype(np.float64), min_rows)

    @cached_property
    def knots(self) -> Floats:
        return self.blurred(self.levels[self._places])

    def blurred(self, values: Floats) -> Floats:
        """Rising values, with each rare one rounded to the longest step of 1, 5, 10, ... that fits
        four times between it and each neighbour. So they still rise. The ends go outwards."""
        rare = self.levels[(self.counts < self.min_rows) & (self.levels != self.spike)]
        if not len(rare) or len(values) < 2:
            return values
        gaps, values = np.diff(values / 4, prepend=-np.inf, append=np.inf), values.copy()
        for at in np.flatnonzero(np.isin(values, rare)).tolist():
            first, power = f"{gaps[at : at + 2].min():e}".split("e")
            step = Decimal(f"{5 if float(first) >= 5 else 1}e{power}")
            whole = {0: math.floor, len(values) - 1: math.ceil}.get(at, round)
            values[at] = step * whole(Decimal(str(values[at])) / step)
        return values

    @cached_property
    def warp(self) -> Warp:
        """The map to normal scores, or the identity if the column could be normal."""
        if len(self.levels) < 3:
            return Warp()
        both, _ = standardise(np.transpose([self.levels, self._scores]), self._shares)
        correlation = self._shares @ both.prod(axis=1)
        if self.counts.sum() * (1 - correlation**2) <= MAX_NORMAL_MISFIT:
            return Warp()
        places = self._places
        return Warp(self.knots, np.interp(self.knots, self.levels[places], self._scores[places]))

    @cached_property
    def curves(self) -> Floats:
        """Knots x curves, with mean 0, variance 1 and no correlation over the column's rows.

        The first is the line through the warp, and the next the raw line if that is another. The
        rest are ever rougher (Demmler and Reinsch 1975), so the first few are like a smoothing
        spline with that many degrees of freedom, and all together can take any value at each knot.
        """
        if len(self.knots) < 2:
            return np.empty((len(self.knots), 0))
        positions = self._positions[self._places]
        widths = np.diff(positions)
        slopes = np.diff(np.eye(len(positions)), axis=0) / widths[:, None]
        bends = np.diff(slopes, axis=0) / np.sqrt(widths[1:] + widths[:-1])[:, None]
        root = np.linalg.cholesky(self.hat_products).T
        inverse = np.linalg.inv(root)
        splines = np.linalg.eigh((bends @ inverse).T @ (bends @ inverse)).eigenvectors[:, 2:]
        lines = [np.ones(len(positions)), _scaled(self.knots)]
        if not self.warp.is_identity:
            lines.insert(1, self._scores[self._places])
        return inverse @ _orthonormal(np.hstack([root @ np.transpose(lines), splines]))[:, 1:]

    @cached_property
    def spike(self) -> float | None:
        """A value, such as an income of 0, in more rows than a smooth density would give it."""
        if len(self.levels) < 2:
            return None
        second, first = np.partition(self.counts, -2)[-2:]
        place, share = self.counts.argmax(), first / self.counts.sum()
        stands_out = share >= MIN_SPIKE_SHARE and first >= 2 * second
        fills_end = share >= MIN_END_SPIKE_SHARE and place in (0, len(self.levels) - 1)
        is_spike = first >= MIN_SPIKE_ROWS and (stands_out or fills_end)
        return float(self.levels[place]) if is_spike else None

    def at(self, values: ArrayLike, functions: Floats) -> Floats:
        """Values x functions, for functions that are given as knots x functions."""
        return interpolate(values, self.knots, functions).T

    @cached_property
    def _shares(self) -> Floats:
        return np.asarray(self.counts / self.counts.sum())

    @cached_property
    def _scores(self) -> Floats:
        # Light rows at the ends would get scores that no sample of this size has.
        margin = 0.25 / max(self.counts.sum(), 2)
        ranks = np.clip(self._shares.cumsum() - self._shares / 2, margin, 1 - margin)
        return np.asarray(scipy.special.ndtri(ranks))

    @cached_property
    def _positions(self) -> Floats:
        """From 0 to 1. A relation may be smooth in the raw values or in their normal scores."""
        return (_scaled(self.levels) + _scaled(self._scores)) / 2

    @cached_property
    def _places(self) -> Integers:
        """Of the knots among the levels: evenly spaced, and on both sides of any wide gap."""
        places = np.arange(len(self.levels))
        if len(places) > MAX_EXACT_LEVELS or 2 * self.counts.mean() < self.min_rows:
            # The number of bins that suits a histogram grows with the cube root of the rows.
            spacing = 1 / np.clip(2 * np.cbrt(self.counts.sum()), 2, MAX_KNOTS)
            starts_step = np.diff(self._positions // spacing, prepend=-np.inf) > 0
            places = places[starts_step | (np.diff(self._positions, append=np.inf) > spacing)]
        places = places[np.diff(self._scores[places], prepend=-np.inf) > 0]
        places[1:][-1:] = len(self.levels) - 1  # light rows at the top share one score
        return places

    @cached_property
    def hat_products(self) -> Floats:
        """The mean product of each two functions that are 1 at one knot and 0 at the others."""
        pieces, upper = locate(self.levels, self.knots)
        lower, size = 1 - upper, len(self.knots)
        squares = np.bincount(pieces, self._shares * lower**2, size)
        squares += np.bincount(pieces + 1, self._shares * upper**2, size)
        beside = np.bincount(pieces, self._shares * lower * upper, size - 1)
        return np.asarray(np.diag(squares) + np.diag(beside, 1) + np.diag(beside, -1))


def standardise(values: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """The columns with mean 0 and variance 1, or all 0 if constant; and their deviations.

    The rows' `shares` add up to 1.
    """
    standard = values - values[0]
    scales = np.maximum(standard.max(axis=0), -standard.min(axis=0))
    standard /= np.where(scales > 0, scales, 1)  # so that no square overflows
    standard -= shares @ standard
    deviations = np.sqrt(np.einsum("i,ij,ij->j", shares, standard, standard))
    standard /= np.where(deviations > 0, deviations, 1)
    return standard, deviations * scales


def _scaled(increasing: Floats) -> Floats:
    """From 0 to 1."""
    halves = increasing / 2  # so that no difference overflows
    return np.asarray((halves - halves[0]) / ((halves[-1] - halves[0]) or 1))


def _orthonormal(vectors: Floats) -> Floats:
    """The columns in turn, each less its part along the earlier ones; none that they span."""
    kept = np.empty((len(vectors), 0))
    for vector in (vectors / np.linalg.norm(vectors, axis=0)).T:
        novel = vector - kept @ (vector @ kept)
        novel -= kept @ (novel @ kept)  # what rounding left would pass for a new curve
        if (square := novel @ novel) > MIN_NOVELTY:
            kept = np.column_stack([kept, novel / np.sqrt(square)])
    return kept
