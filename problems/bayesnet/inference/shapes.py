"""The distribution of a measurement in an answer: weighted points, or a mixture of normals."""

from functools import cached_property

import attrs
import numpy as np
import scipy

from edakit.arrays import Floats
from problems.bayesnet.inference.engine.mixtures import Mixture, values_of
from problems.bayesnet.network.distributions import NOT_APPLICABLE, Measurement

BISECTIONS = 60


@attrs.frozen(eq=False, slots=False)
class Points:
    weights: Floats
    values: Floats
    atoms: tuple[float, ...] = ()
    """Values that can have a probability of their own. Others stand for their surroundings."""

    @cached_property
    def _steps(self) -> tuple[Floats, Floats]:
        """Values in order, and the share up to each. An atom is there twice: before and after."""
        values, places = np.unique(self.values[self.weights > 0], return_inverse=True)
        weights = np.bincount(places, self.weights[self.weights > 0]) / self.weights.sum()
        is_atom = np.isin(values, self.atoms)
        middles, halves = weights.cumsum() - weights / 2, is_atom * weights / 2
        return values.repeat(2), np.column_stack([middles - halves, middles + halves]).ravel()

    def quantile(self, shares: Floats) -> Floats:
        values, reached = self._steps
        return np.asarray(np.interp(shares, reached, values))

    def cdf(self, points: Floats) -> Floats:
        values, reached = self._steps
        return np.where(points >= values[-1], 1, np.interp(points, values, reached, left=0))


@attrs.frozen(eq=False)
class Normals:
    """On the warped scale of `own`, and then kept within its bounds."""

    weights: Floats
    means: Floats
    sds: Floats
    own: Measurement

    def quantile(self, shares: Floats) -> Floats:
        scores = self.means + self.sds * scipy.special.ndtri(shares)[:, None]
        low, high = scores.min(axis=1), scores.max(axis=1)
        for _ in range(BISECTIONS if len(self.means) > 1 else 0):
            middle = (low + high) / 2
            is_below = self._reached(middle) < shares
            low, high = np.where(is_below, middle, low), np.where(is_below, high, middle)
        return self.own.warp.inverse(low).clip(self.own.floor, self.own.ceiling)

    def cdf(self, points: Floats) -> Floats:
        shares = self._reached(self.own.warp.forward(points))
        return np.where(points >= self.own.ceiling, 1, shares * (points >= self.own.floor))

    def _reached(self, scores: Floats) -> Floats:
        return np.asarray(
            scipy.special.ndtr((scores[:, None] - self.means) / self.sds) @ self.weights
        )


@attrs.frozen(eq=False)
class Stretched:
    """Another shape, with its `origin` moved to `place` and its distances times `factor`."""

    shape: "Normals | Points | Stretched"
    origin: float
    place: float
    factor: float

    def carry(self, values: Floats) -> Floats:
        return self.place + self.factor * (values - self.origin)

    def quantile(self, shares: Floats) -> Floats:
        return self.carry(self.shape.quantile(shares))

    def cdf(self, points: Floats) -> Floats:
        return self.shape.cdf(self.origin + (points - self.place) / self.factor)


def shape_of(mixture: Mixture, variable: int, own: Measurement) -> Normals | Points:
    """Among those to whom it applies."""
    place = int((mixture.blanks == variable).argmax())
    latents = mixture.latents[:, place]
    if len(mixture.spreads):
        return Normals(mixture.weights, latents.copy(), mixture.spreads[:, place].copy(), own)
    values = values_of(latents, own)
    applies = values != NOT_APPLICABLE
    atoms = (*own.specials, own.floor, own.ceiling)
    return Points(mixture.weights[applies], values[applies], atoms)
