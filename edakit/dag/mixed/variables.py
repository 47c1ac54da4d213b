"""A variable as columns of numbers: its lines or indicators, and its curves."""

import math
from abc import ABC, abstractmethod
from functools import cached_property

import attrs
import numpy as np
import scipy
from numpy.typing import NDArray

from edakit.arrays import Flags, Floats, Integers
from edakit.dag.columns import KNOT_COST, Basis, Warp, locate, standardise

RAW, WARPED = range(2)  # the scales of a number
MAX_CURVES = 24  # past these, more knots would be needed too
TRACE = 1e-6  # of the weight of rows that are not usable, so that no level's share is 0


@attrs.frozen(eq=False, slots=False)
class Variable(ABC):
    """Its columns have mean 0 and variance 1 over its own rows, on which it is scored. They are 0
    where it does not apply."""

    values: Floats
    """A number or a state for each row; NaN where the variable does not apply."""
    weights: Floats
    basis: Basis
    usable: Flags | bool = attrs.field(default=True, kw_only=True)
    """In other rows it is only a parent."""

    @cached_property
    def applies(self) -> Flags:
        return ~np.isnan(self.values)

    @cached_property
    def is_own(self) -> Flags:
        return self.applies & self.usable

    @cached_property
    def counts(self) -> Floats:
        """Of its own rows, for each level."""
        if np.all(self.usable):
            return self.basis.counts
        levels = np.searchsorted(self.basis.levels, self.values[self.is_own])
        own = np.bincount(levels, self.weights[self.is_own], len(self.basis.levels))
        return np.asarray(own + TRACE * (self.basis.counts - own))

    @cached_property
    def rows(self) -> float:
        return float(self.counts.sum())

    @property
    def tied_share(self) -> float:
        return float(self.counts.max() / self.rows)

    @property
    @abstractmethod
    def lines(self) -> list[Floats]:
        """For each scale, the knots x columns that it always brings as a parent."""

    @property
    def curves(self) -> Floats:
        """The knots x columns that it may bring too."""
        return self.lines[RAW][:, :0]

    @abstractmethod
    def at(self, rows: slice, functions: Floats) -> Floats:
        """Functions x rows."""


@attrs.frozen(eq=False, slots=False)
class Number(Variable):
    """A measurement or an ordered category. Unless it is flexible, it is only ever a raw line."""

    is_flexible: bool
    is_rank: bool = False
    """Ranks have no density by which to choose a scale, so they have only their normal scores."""
    warp: Warp = attrs.field(kw_only=True)

    @warp.default
    def _normal_scores(self) -> Warp:
        return self.basis.warp if self.is_flexible else Warp()

    @cached_property
    def knots(self) -> Floats:
        return self.basis.knots if self.is_flexible else self.basis.levels[[0, -1]]

    @cached_property
    def _scales(self) -> tuple[Floats, Floats]:
        """Knots x scales, standardised; and the deviation on each scale."""
        points = np.append(self.knots, self.basis.levels)
        scales = [points] if self.warp.is_identity else [points, self.warp.forward(points)]
        scales = scales[-1:] if self.is_rank else scales
        shares = np.append(np.zeros(len(self.knots)), self.counts / self.rows)
        standard, deviations = standardise(np.transpose(scales), shares)
        return standard[: len(self.knots)].copy(), deviations

    @property
    def lines(self) -> list[Floats]:
        return [line[:, None] for line in self._scales[0].T]

    @property
    def curves(self) -> Floats:
        return self.basis.curves[:, 1 : 1 + MAX_CURVES]

    @cached_property
    def fits(self) -> Floats:
        """By scale, the log-likelihood with no parents, in the column's own units."""
        fits = -self.rows * (np.log(self._scales[1]) + math.log(2 * math.pi * math.e) / 2)
        if len(fits) > 1:
            fits[WARPED] += self.counts @ self.warp.log_slope(self.basis.levels)
            fits[WARPED] -= KNOT_COST * (len(self.knots) - 2)
        return np.asarray(fits)

    @cached_property
    def entropy(self) -> float:
        """The most that parents can tell of it, in nats. A density knows no such limit, and would
        reward an exact fit to tied values without end."""
        entropy = self.rows * scipy.special.entr(self.counts / self.rows).sum()
        return float(entropy) if self.is_flexible else math.inf

    @cached_property
    def positions(self) -> tuple[NDArray[np.uint8], Floats]:
        """Each row's piece between knots, past the last if it has none; and its share of that."""
        pieces, shares = locate(self.values, self.knots)
        pieces[~self.applies], shares[~self.applies] = len(self.knots), 0
        return pieces.astype(np.uint8), shares

    def at(self, rows: slice, functions: Floats) -> Floats:
        heights = np.zeros((functions.shape[1], len(self.knots) + 2))
        heights[:, :-2], pieces = functions.T, self.positions[0][rows].astype(np.intp)
        columns = np.diff(heights).take(pieces, axis=1)
        columns *= self.positions[1][rows]
        columns += heights.take(pieces, axis=1)
        return columns


@attrs.frozen(eq=False, slots=False)
class Category(Variable):
    """It has an indicator for each state but the commonest, from the rarest on."""

    size: int
    max_indicators: int
    """Rarer states than these share the first."""

    @property
    def ranks(self) -> Integers:
        """By level, from 0 for the commonest. Those that share an indicator share a rank."""
        ranks = np.argsort(np.argsort(-self.basis.counts, kind="stable"))
        return ranks.clip(max=self.max_indicators)

    @cached_property
    def _indicators(self) -> Flags:
        """Levels x indicators."""
        return np.asarray(self.ranks[:, None] == np.arange(self.ranks.max(initial=0), 0, -1))

    @cached_property
    def lines(self) -> list[Floats]:
        if not self.rows:
            return [np.empty((1, 0))]
        return [standardise(self._indicators.astype(float), self.counts / self.rows)[0]]

    @property
    def shares(self) -> Floats:
        """Of its rows, for each indicator."""
        return np.asarray(self.counts @ self._indicators / (self.rows or 1))

    def at(self, rows: slice, functions: Floats) -> Floats:
        heights = np.vstack([functions, np.zeros(functions.shape[1])]).T  # NaN sorts last
        return heights.take(np.searchsorted(self.basis.levels, self.values[rows]), axis=1)
