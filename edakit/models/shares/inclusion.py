"""The model of PBIL and UMDA on subsets."""

from typing import ClassVar, NamedTuple

import attrs
import numpy as np

from edakit.arrays import Floats, Solutions
from edakit.checks import number
from edakit.models.convergence import FULL_RESET
from edakit.models.shares.fitted import FittedShares
from edakit.spaces import Subset
from edakit.storage import stored


@stored("inclusion")
class Inclusions(NamedTuple):
    probabilities: Floats  # they add up to k
    k: int


@attrs.frozen
class InclusionVector:
    """A probability for each item of a `Subset`, which moves towards the selected frequencies.

    Rosén's Pareto sampling draws exactly k items, with very nearly those probabilities.

    Args:
        learning_rate: The share of the way that they move in each generation.
        exchanges: Keeps them from certainty: about so many items of a sample differ from the mode.
    """

    learning_rate: float = attrs.field(default=0.1, validator=number(0, 1, above=True))
    exchanges: float = attrs.field(default=0.0, validator=number(0))
    serves: ClassVar = (Subset,)

    def start(self, space: Subset, prior: None) -> Inclusions:
        return Inclusions(np.full(space.n, space.k / space.n), space.k)

    def sample(self, vector: Inclusions, count: int, rng: np.random.Generator) -> Solutions:
        chances, k = vector
        drawn = 1 - rng.random((count, len(chances)))
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            ranks = drawn / (1 - drawn) * (1 - chances) / chances
        return np.sort(ranks.argpartition(k - 1)[:, :k])

    def update(
        self, vector: Inclusions, selected: Solutions, rng: np.random.Generator
    ) -> Inclusions:
        old, k = vector
        frequencies = np.bincount(selected.ravel(), minlength=len(old)) / len(selected)
        new = Inclusions(old + self.learning_rate * (frequencies - old), k)
        return _spread(new, self.exchanges)

    def convergence_level(self, vector: Inclusions, space: Subset) -> float:
        """From the number of a sample's items that are not among the k likeliest."""
        return FULL_RESET * _exchanges(vector) / max(_most_exchanges(vector), 1e-9)

    def reset_to_level(
        self, vector: Inclusions, prior: None, level: float, rng: np.random.Generator
    ) -> Inclusions:
        return _spread(vector, level / FULL_RESET * _most_exchanges(vector))

    def mode(self, vector: Inclusions, space: Subset) -> Solutions:
        return space.from_random_keys(vector.probabilities)

    def inspect(self, vector: Inclusions, space: Subset) -> FittedShares:
        names = space.items or range(space.n)
        return FittedShares(space, vector.probabilities.copy(), names, self.mode(vector, space))


def _exchanges(vector: Inclusions) -> float:
    return float(np.sort(vector.probabilities)[: -vector.k].sum())


def _most_exchanges(vector: Inclusions) -> float:
    return vector.k * (1 - vector.k / len(vector.probabilities))


def _spread(vector: Inclusions, exchanges: float) -> Inclusions:
    """Mixed with the even distribution, until a sample has at least so many exchanges."""
    (chances, k), now, most = vector, _exchanges(vector), _most_exchanges(vector)
    if now >= min(exchanges, most):
        return vector
    share = min((exchanges - now) / (most - now), 1)
    return Inclusions(chances + share * (k / len(chances) - chances), k)
