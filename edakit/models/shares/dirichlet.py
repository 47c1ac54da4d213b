"""The model of PBIL and UMDA on weights that add up to 1."""

from typing import ClassVar, NamedTuple

import attrs
import numpy as np

from edakit.arrays import Floats, Solutions
from edakit.checks import number
from edakit.models.convergence import FULL_RESET
from edakit.models.shares.fitted import FittedShares
from edakit.spaces import Simplex
from edakit.storage import stored

COLLAPSED = 1e-28  # a variance at which the samples agree in nearly all digits


@stored("dirichlet")
class Moments(NamedTuple):
    mean: Floats
    variance: float  # of all weights together


@attrs.frozen
class Dirichlet:
    """A Dirichlet distribution on a `Simplex`, with the mean and variance of the selected weights.

    Args:
        learning_rate: The weight of the selected solutions. Below 1, the new mean and variance are
            those of a mixture of them and the old model.
    """

    learning_rate: float = attrs.field(default=1.0, validator=number(0, 1, above=True))
    serves: ClassVar = (Simplex,)

    def start(self, space: Simplex, prior: None) -> Moments:
        return _even(len(space))

    def sample(self, moments: Moments, count: int, rng: np.random.Generator) -> Solutions:
        mean, variance = moments
        concentration = float(1 - mean @ mean) / max(variance, COLLAPSED) - 1
        # Below 1, nearly all samples would be corners.
        return rng.dirichlet(mean * max(concentration, 1), count)

    def update(self, moments: Moments, selected: Solutions, rng: np.random.Generator) -> Moments:
        rate, shift = self.learning_rate, selected.mean(axis=0) - moments.mean
        variance = (1 - rate) * (moments.variance + rate * shift @ shift)
        variance += rate * selected.var(axis=0).sum()
        return Moments(np.maximum(moments.mean + rate * shift, 0), float(variance))

    def convergence_level(self, moments: Moments, space: Simplex) -> float:
        """The deviation, scaled so that an even distribution has the level of fair bits."""
        if moments.variance <= 2 * COLLAPSED or not space.free:
            return 0.0
        return FULL_RESET * min(float(np.sqrt(moments.variance / _even(len(space)).variance)), 1)

    def reset_to_level(
        self, moments: Moments, prior: None, level: float, rng: np.random.Generator
    ) -> Moments:
        even, share = _even(len(moments.mean)), level / FULL_RESET
        return Moments(moments.mean + share * (even.mean - moments.mean), share**2 * even.variance)

    def mode(self, moments: Moments, space: Simplex) -> Solutions:
        return space.from_random_keys(moments.mean)

    def inspect(self, moments: Moments, space: Simplex) -> FittedShares:
        mean = self.mode(moments, space)
        return FittedShares(space, mean.copy(), range(len(space)), mean)


def _even(n: int) -> Moments:
    return Moments(np.full(n, 1 / n), (1 - 1 / n) / (n + 1))
