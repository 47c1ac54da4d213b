"""A variable as columns of numbers: its lines or indicators, and its curves."""

import math
from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np
import scipy

from edakit.arrays import Flags, Floats
from edakit.dag.columns import KNOT_COST, Basis, standardise

RAW, WARPED = range(2)  # the scales of a number
MAX_CURVES = 24  # past these, more knots would be needed too


@attrs.frozen(eq=False, slots=False)
class Variable:
    """Its columns have mean 0 and variance 1 over its own rows, and are 0 in the others."""

    values: Floats
    """A number or a state for each row; NaN where the variable does not apply."""
    weights: Floats

    @cached_property
    def applies(self) -> Flags:
        return ~np.isnan(self.values)

    @cached_property
    def rows(self) -> float:
        return float(self.weights @ self.applies)

    @cached_property
    def basis(self) -> Basis:
        return Basis.of(self.values, self.weights)

    @property
    def lines(self) -> Sequence[Floats]:
        """For each scale, the knots x columns that it always brings as a parent."""
        raise NotImplementedError

    @property
    def curves(self) -> Floats:
        """The knots x columns that it may bring too."""
        return self.lines[RAW][:, :0]

    def at(self, rows: slice, functions: Floats) -> Floats:
        """Functions x rows."""
        return np.where(self.applies[rows], self._at(self.values[rows], functions).T, 0.0)

    def _at(self, values: Floats, functions: Floats) -> Floats:
        return self.basis.at(values, functions)


@attrs.frozen(eq=False, slots=False)
class Straight(Variable):
    """A measurement that only ever acts as a line, as in the textbook."""

    @cached_property
    def basis(self) -> Basis:
        return Basis.of([np.fmin.reduce(self.values), np.fmax.reduce(self.values)])

    @cached_property
    def _standard(self) -> tuple[Floats, float]:
        """The raw line at the knots, and the column's deviation."""
        knots, applies = self.basis.knots, self.applies
        shares = np.append(self.weights[applies] / self.rows, np.zeros(len(knots)))
        standard, deviations = standardise(np.append(self.values[applies], knots)[:, None], shares)
        return standard[-len(knots) :], float(deviations[0])

    @property
    def lines(self) -> Sequence[Floats]:
        return [self._standard[0]]

    @property
    def fits(self) -> list[float]:
        """By scale, the log-likelihood with no parents, in the column's own units."""
        return [self._normal_fit(self._standard[1])]

    @property
    def entropy(self) -> float:
        """The most that parents can tell of it, in nats."""
        return math.inf

    def _normal_fit(self, deviation: float) -> float:
        return -self.rows * (math.log(deviation) + math.log(2 * math.pi * math.e) / 2)


@attrs.frozen(eq=False, slots=False)
class Curved(Straight):
    """A measurement or an ordered category, which may be warped and may act as a curve."""

    @cached_property
    def basis(self) -> Basis:
        return Basis.of(self.values, self.weights)

    @property
    def lines(self) -> Sequence[Floats]:
        return [
            *super().lines,
            *([] if self.basis.warp.is_identity else [self.basis.curves[:, :1]]),
        ]

    @property
    def curves(self) -> Floats:
        return self.basis.curves[:, 1 : 1 + MAX_CURVES]

    @property
    def fits(self) -> list[float]:
        warp, levels, counts = self.basis.warp, self.basis.levels, self.basis.counts
        if warp.is_identity:
            return super().fits
        _, (deviation,) = standardise(warp.forward(levels)[:, None], counts / self.rows)
        jacobian = counts @ warp.log_slope(levels) - KNOT_COST * (len(warp.values) - 2)
        return [*super().fits, self._normal_fit(deviation) + float(jacobian)]

    @property
    def entropy(self) -> float:
        """A density knows no such limit, and would reward an exact fit to tied values for ever."""
        return float(self.rows * scipy.special.entr(self.basis.counts / self.rows).sum())


@attrs.frozen(eq=False, slots=False)
class Category(Variable):
    """It has an indicator for each state but the commonest, from the rarest on."""

    size: int
    max_indicators: int
    """Rarer states than these share the first."""

    @cached_property
    def _indicators(self) -> Flags:
        """Levels x indicators."""
        ranks = np.argsort(np.argsort(-self.basis.counts, kind="stable"))
        count = min(len(ranks) - 1, self.max_indicators)
        return np.asarray(np.minimum(ranks, count)[:, None] == np.arange(count, 0, -1))

    @cached_property
    def lines(self) -> Sequence[Floats]:
        shares = self.basis.counts / self.basis.counts.sum()
        return [standardise(self._indicators * 1.0, shares)[0] if len(shares) else np.empty((0, 0))]

    @property
    def entropies(self) -> Floats:
        """Of each indicator given the earlier ones, in nats. They add up to the whole."""
        counts = self.basis.counts @ self._indicators
        left, xlogy = self.rows - counts.cumsum(), scipy.special.xlogy
        return np.asarray(
            -xlogy(counts, counts / (left + counts)) - xlogy(left, left / (left + counts))
        )

    def _at(self, values: Floats, functions: Floats) -> Floats:
        return functions[np.searchsorted(self.basis.levels[:-1], values)]
