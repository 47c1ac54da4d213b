"""What a column looks like on its own: its line and curves, its spike and its grid."""

from functools import cached_property
from typing import Any, NamedTuple, Self

import attrs
import numpy as np
import scipy

from edakit.arrays import Flags, Floats
from edakit.dag import Basis, Warp, standardise
from problems.bayesnet.network.distributions import NOT_APPLICABLE
from problems.bayesnet.network.distributions.measurement import decimals_of

TYPICAL_SHARES = (0.1, 0.5, 0.9)
END_SHARE = 0.2  # of the range or the rows, for an end slope; the last piece alone is noisy
ROUGHNESS = 3.0  # the k-th curve has a prior variance of k to minus this; 4 gives a cubic spline
MAX_CONTRASTS = 63  # a factor with more has a sparse column a state, and joins no product
CELL_POINTS = np.array([-3, -1, 1, 3]) / 8  # they stand for all numbers that round to one value
MIN_SHARED_ROWS = 5


class Functions(NamedTuple):
    values: Any
    """Entries of an axis x functions, dense or sparse."""
    variances: Floats
    """Of the prior of each function's coefficient, but for a common factor."""


@attrs.frozen(eq=False, slots=False)
class Profile:
    basis: Basis
    """Of its numbers or states, without the skipped ones."""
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
        can_skip: bool = False,
        subject_rows: float = 1,
    ) -> Self:
        """Blanks are ignored. If a category can be skipped, its last state stands for that.

        `subject_rows` is the most that one subject has, and so can give the same value.
        """
        is_number = not size or (is_ordered and is_flexible and size - can_skip > 2)
        can_skip = is_number and (can_skip or NOT_APPLICABLE in values)
        weights = weights * (values != size - 1) if size and can_skip else weights
        basis = Basis.of(values, weights, 0 if size else MIN_SHARED_ROWS * subject_rows)
        return cls(basis, size, is_number, can_skip, is_flexible)

    @cached_property
    def knots(self) -> Floats:
        """Of its axis as a parent: none for a category. The outermost lie beyond the data."""
        if self.size:
            return np.empty(0)
        return extended(self.basis.knots) if self._varies else np.array([0.0, 1.0])

    @cached_property
    def line(self) -> Functions:
        """What it has at least as a parent: a line, or an effect for each state."""
        if not self.is_number:
            values = self._contrasts()
            return Functions(values, np.ones(values.shape[1]))
        values = np.empty((len(self._entries), 0))
        if self._varies:
            levels, shares = self.basis.levels, self.basis.counts / self.basis.counts.sum()
            standard, deviations = standardise(levels[:, None], shares)
            values = standard[0] + (self._entries[:, None] - levels[0]) / deviations
        if self.can_skip:
            values = np.pad(values, (0, 1))
            values[-1, -1] = 1
        return Functions(values, np.ones(values.shape[1]))

    @cached_property
    def curves(self) -> Functions | None:
        """From the smoothest to the roughest, and first a step up to the spike if it has one.

        They are a line and ever shorter waves, on a scale between values, ranks and normal scores.
        Being bounded, they make no product that runs far off where no rows are.
        """
        knots = self.basis.knots
        if not (self.is_number and self.is_flexible and len(knots) > 2):
            return None
        ranks = _ranks(self.basis)
        # Normal scores count half: they stretch a bounded column's ends, where a curve could hook.
        scales = [(x - x[0]) / np.ptp(x) for x in (knots, ranks, scipy.special.ndtri(ranks))]
        places = np.average(scales, axis=0, weights=[2, 2, 1])
        waves = np.sin(np.pi * np.outer(places, np.arange(1, len(knots) - 1)))
        values = np.column_stack([12**0.5 * places, 2**0.5 * waves])  # of about unit variance
        values -= self.basis.hat_products.sum(axis=0) @ values
        variances = np.arange(1.0, len(knots)) ** -ROUGHNESS
        values = (
            self.basis.at(self._entries, values) if self.size else continued(self.basis, values)
        )
        if self.spike is not None:
            values = np.column_stack([self._entries == self.spike, values])
            variances = np.append(1, variances)
        return Functions(np.pad(values, [(0, int(self.can_skip)), (0, 0)]), variances)

    @property
    def _varies(self) -> bool:
        return len(self.basis.levels) > 1

    @property
    def _entries(self) -> Floats:
        return np.arange(float(self.size - self.can_skip)) if self.size else self.knots

    def _contrasts(self) -> Any:
        """Each state against all rarer ones (Helmert). One that no row has is at their mean."""
        seen = self.basis.levels[np.argsort(-self.basis.counts, kind="stable")].astype(np.int64)
        if len(seen) > MAX_CONTRASTS + 1:
            return scipy.sparse.eye_array(self.size, format="csr")
        contrasts = np.zeros((self.size, max(len(seen) - 1, 0)))
        if self._varies:
            contrasts[seen] = scipy.linalg.helmert(len(seen))[::-1, ::-1].T
        return contrasts

    @cached_property
    def spike(self) -> float | None:
        return self.basis.spike if self.is_flexible and not self.size else None

    @cached_property
    def rest(self) -> Basis:
        """Without the spike."""
        basis, kept = self.basis, self.basis.levels != self.spike
        return Basis(basis.levels[kept], basis.counts[kept], basis.min_rows)

    @cached_property
    def grid(self) -> tuple[float, float]:
        """The longest step that leads to all of the rest, or 0; and the origin of the steps."""
        levels = self.rest.levels
        if (decimals := decimals_of(levels)) is None or abs(levels).max() * 10**decimals > 2**53:
            return 0.0, 0.0
        whole = np.rint(levels * 10**decimals).astype(np.int64)
        step = int(np.gcd.reduce(np.diff(whole))) if len(whole) >= MIN_SHARED_ROWS else 1
        return step / 10**decimals, int(whole[0]) % step / 10**decimals

    @property
    def is_shared(self) -> Flags:
        """For each value of the rest, whether it belongs to the column and not to a few people."""
        return self.rest.counts >= self.rest.min_rows

    def unrounded(self, values: Floats) -> Floats:
        """Points x values: evenly spread over the cell of each value that many rows share.

        A rare value stays a point, or its narrow cell would get a probability and be copied.
        """
        steps = self.grid[0] * np.isin(values, self.rest.levels[self.is_shared])
        return values + CELL_POINTS[:, None] * steps if steps.any() else values[None]

    @cached_property
    def warp(self) -> Warp:
        """To the normal scores of the rest, as it was before rounding."""
        if not self.is_flexible or len(self.rest.levels) < 3:
            return Warp()
        return self.warp_of(self.unrounded(self.rest.levels), self.rest.counts)

    @property
    def typical(self) -> Floats:
        distances = abs(_ranks(self.rest)[:, None] - TYPICAL_SHARES)
        return np.asarray(self.rest.knots[distances.argmin(axis=0)])

    def warp_of(self, points: Floats, weights: Floats) -> Warp:
        """To normal scores, with stable end slopes. Each column of points shares one weight."""
        weights = np.tile(weights / len(points), len(points))
        basis = Basis.of(points.ravel(), weights, self.basis.min_rows)
        if basis.warp.is_identity or len(basis.knots) < 3:
            return Warp()
        scores = continued(basis, np.array(basis.warp.scores)[:, None])
        return Warp(extended(basis.knots), scores[:, 0])


def extended(knots: Floats) -> Floats:
    span = knots[-1] - knots[0]
    return np.array([knots[0] - span, *knots, knots[-1] + span])


def continued(basis: Basis, values: Floats) -> Floats:
    """Knots x functions, as those functions at the extended knots."""
    ends, span = basis.knots[[0, -1]], basis.knots[-1] - basis.knots[0]
    by_rows = np.interp([END_SHARE, 1 - END_SHARE], _ranks(basis), basis.knots)
    by_rows = by_rows.clip(basis.knots[1], basis.knots[-2])
    by_range = ends + np.array([1, -1]) * END_SHARE * span
    inner = np.array([min(by_rows[0], by_range[0]), max(by_rows[1], by_range[1])])
    changes = (values[[0, -1]] - basis.at(inner, values)) * (span / abs(ends - inner))[:, None]
    return np.vstack([values[0] + changes[0], values, values[-1] + changes[1]])


def _ranks(basis: Basis) -> Floats:
    """Of the knots among the rows, from 0 to 1."""
    middles = (basis.counts.cumsum() - basis.counts / 2) / basis.counts.sum()
    return np.asarray(np.interp(basis.knots, basis.levels, middles))
