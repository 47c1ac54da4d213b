"""What every kind of distribution can do."""

from collections.abc import Iterable, Sequence
from typing import Protocol, runtime_checkable

import attrs
import numpy as np
from numpy.typing import ArrayLike

from edakit.arrays import Floats

SAME_ARRAY = attrs.cmp_using(np.array_equal)


@runtime_checkable
class Distribution(Protocol):
    """One variable given its parents.

    `given` has a column for each parent and no blanks. In it and in `values`, a measurement is a
    number in the user's units or `NOT_APPLICABLE`, and a category is the index of its state.
    """

    def check(self, size: int, parent_sizes: Sequence[int]) -> None:
        """Raise a ValueError unless it suits variables of so many states; 0 is a measurement."""

    def log_probability(self, values: Floats, given: Floats) -> Floats:
        """For each row, the logarithm of the value's probability, or of its density."""

    def draw(self, uniforms: Floats, given: Floats) -> Floats:
        """Turn numbers from 0 to 1 into values, so that uniform ones follow the distribution."""


def as_floats(numbers: Iterable[float]) -> tuple[float, ...]:
    return tuple(map(float, numbers))


def frozen_array(numbers: ArrayLike) -> Floats:
    array = np.array(numbers, np.float64)
    array.flags.writeable = False
    return array
