"""Shares of a whole."""

import math
from collections.abc import Iterable
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Floats, Solutions, Words
from edakit.spaces.base import KeyedSpace
from edakit.spaces.box import number_keys
from edakit.spaces.labels import check_count, in_order

SUM_TOLERANCE = 1e-6  # so that weights in single precision pass


@attrs.frozen(eq=False, repr=False, slots=False)
class Simplex(KeyedSpace):
    """Weights that are not negative, and add up to 1. The function gets a vector of them.

    Args:
        n: The number of weights.
    """

    n: int = attrs.field(validator=lambda _, __, n: check_count(n))

    def __len__(self) -> int:
        return self.n

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float64)

    @property
    def size(self) -> float:
        return math.inf if self.free else 1.0

    @property
    def free(self) -> int:
        return self.n - 1

    def from_random_keys(self, numbers: Floats) -> Solutions:
        """Each key's share of their sum. A key at its bound thus gives a weight of exactly 0."""
        numbers = numbers + ~numbers.any(axis=-1, keepdims=True)
        return np.asarray(numbers / numbers.sum(axis=-1, keepdims=True))

    def to_random_keys(self, solutions: Solutions) -> Floats:
        return np.asarray(solutions / (2 * solutions.max(axis=-1, keepdims=True)))

    def random(self, count: int, rng: np.random.Generator) -> Solutions:
        return self.from_random_keys(rng.standard_exponential((count, self.n)))

    def numbered(self, number: int) -> Solutions:
        return np.ones(1)

    def keys(self, solutions: Solutions) -> Words:
        return number_keys(solutions)

    def check(self, solutions: Any, source: str) -> Solutions:
        weights = np.ascontiguousarray(self._rows(solutions, source, "weights"), np.float64)
        is_valid = (weights >= 0).all(axis=1) & (abs(weights.sum(axis=1) - 1) <= SUM_TOLERANCE)
        for row in weights[~is_valid]:
            raise ValueError(
                f"{source} must give weights that are at least 0 and add up to 1, but the least "
                f"is {row.min():g} and the sum is {row.sum():.9g}"
            )
        return weights

    def encode(self, solutions: Iterable[Any]) -> Solutions:
        rows = np.array([in_order(each, range(self.n)) for each in solutions])
        return self.check(rows.reshape(-1, self.n), "a known solution")

    def decode(self, solution: Solutions) -> Floats:
        return solution.astype(np.float64)

    def decode_batch(self, solutions: Solutions) -> NDArray[Any]:
        return solutions.copy()
