"""What a column looks like on its own: its curves, its spike, its grid and its bounds."""

from functools import cached_property
from typing import Self

import attrs
import numpy as np

from edakit.arrays import Floats
from edakit.dag import Basis
from problems.bayesnet.network.distributions import NOT_APPLICABLE, Axis
from problems.bayesnet.network.distributions.measurement import decimals_of

TYPICAL_SHARES = (0.1, 0.5, 0.9)


@attrs.frozen(eq=False, slots=False)
class Profile:
    basis: Basis
    size: int
    """The number of states; 0 for a measurement."""
    is_number: bool
    """Whether it is a measurement, or a category whose order is used."""
    can_skip: bool
    is_flexible: bool

    @classmethod
    def of(
        cls,
        values: Floats,
        weights: Floats,
        size: int = 0,
        *,
        is_ordered: bool = False,
        is_flexible: bool = True,
    ) -> Self:
        is_number = not size or (is_ordered and is_flexible)
        can_skip = bool((values == NOT_APPLICABLE).any())
        return cls(Basis.of(values, weights), size, is_number, can_skip, is_flexible)

    @cached_property
    def spike(self) -> float | None:
        counts = self.basis.counts
        if not self.is_flexible or len(counts) < 2:
            return None
        second, first = np.partition(counts, -2)[-2:]
        stands_out = first >= max(5, 0.05 * counts.sum(), 2 * second)
        return float(self.basis.levels[counts.argmax()]) if stands_out else None

    @property
    def step(self) -> float:
        decimals = decimals_of(self.basis.levels)
        return 0.0 if decimals is None else 1 / 10**decimals

    @property
    def typical(self) -> Floats:
        reached = self.basis.counts.cumsum() / self.basis.counts.sum()
        return self.basis.levels[np.searchsorted(reached, TYPICAL_SHARES)]

    def functions(self, parent: int, count: int) -> tuple[Axis, Floats]:
        """An axis, and entries x functions: its line if `count` is 1."""
        if self.size:
            return Axis(parent), np.eye(self.size)[:, 1:]
        knots, curves = self.basis.knots, self.basis.curves[:, :count]
        if len(knots) < 2:
            knots, curves = np.array([0, 1]), np.empty((2, 0))
        elif count == 1:
            knots, curves = knots[[0, -1]], np.array([[-1.0], [1.0]])
        if self.can_skip:
            curves = np.pad(curves, (0, 1))
            curves[-1, -1] = 1
        return Axis(parent, knots, self.can_skip), curves
