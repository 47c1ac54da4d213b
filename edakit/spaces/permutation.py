"""Orders of a fixed set of items."""

import math
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Floats, Solutions, Words
from edakit.compiled import kernel
from edakit.spaces.base import KeyedSpace
from edakit.spaces.categorical import label_keys
from edakit.spaces.labels import as_items, codes_of_items, in_order, label_column

_COUNTABLE = 17  # with more items, a float cannot count the orders


class ItemSpace(KeyedSpace):
    """The base of `Permutation` and `Subset`, whose codes hold the indexes of items."""

    items: tuple[Any, ...] | None

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.int16)

    def keys(self, solutions: Solutions) -> Words:
        return label_keys(solutions)

    def decode(self, solution: Solutions) -> Any:
        if self.items is None:
            return solution.astype(np.int64)
        return [self.items[code] for code in solution.tolist()]

    def decode_batch(self, solutions: Solutions) -> NDArray[Any]:
        return solutions.astype(np.int64) if self.items is None else self._column[solutions]

    @cached_property
    def _column(self) -> NDArray[Any]:
        return label_column(self.items or ())


@attrs.frozen(eq=False, repr=False, slots=False, init=False)
class Permutation(ItemSpace):
    """The orders of a set of items. A code holds the index of the item at each position.

    Args:
        items: The number of items, in which case the function gets a vector of indexes. Or the
            items themselves, in which case it gets a list of them.
    """

    length: int
    items: tuple[Any, ...] | None

    def __init__(self, items: int | Iterable[Any]) -> None:
        self.__attrs_init__(*as_items("permutation", items))

    def __len__(self) -> int:
        return self.length

    @property
    def size(self) -> float:
        return float(math.factorial(len(self))) if len(self) <= _COUNTABLE else math.inf

    def model_bytes(self) -> int:
        return 16 * len(self) ** 2

    def random(self, count: int, rng: np.random.Generator) -> Solutions:
        return rng.permuted(np.tile(np.arange(len(self), dtype=self.dtype), (count, 1)), axis=1)

    def neighbours(self, solutions: Solutions, rng: np.random.Generator) -> Solutions:
        rows, swapped = np.arange(len(solutions)), solutions.copy()
        one, other = rng.integers(len(self), size=(2, len(rows)))
        swapped[rows, one], swapped[rows, other] = solutions[rows, other], solutions[rows, one]
        return swapped

    def numbered(self, number: int) -> Solutions:
        left, order = list(range(len(self))), []
        while left:
            number, place = divmod(number, len(left))
            order.append(left.pop(place))
        return np.array(order, self.dtype)

    def from_random_keys(self, numbers: Floats) -> Solutions:
        return numbers.argsort(kind="stable").astype(self.dtype)

    def to_random_keys(self, solutions: Solutions) -> Floats:
        return (solutions.argsort() + 0.5) / len(self)

    def check(self, solutions: Any, source: str) -> Solutions:
        array = self._rows(solutions, source, "indexes")
        codes = np.ascontiguousarray(array, self.dtype)
        if (codes is not array and (codes != array).any()) or not _are_orders(codes):
            raise ValueError(f"{source} gave an order that does not have each item once")
        return codes

    def encode(self, solutions: Iterable[Any]) -> Solutions:
        positions = range(len(self))
        codes = [in_order(each, positions) for each in solutions]
        if self.items is not None:
            codes = [codes_of_items(order, self.items, "permutation") for order in codes]
        return self.check(np.array(codes).reshape(-1, len(self)), "a known solution")


@kernel
def _are_orders(solutions: Solutions) -> bool:
    length = solutions.shape[1]
    seen_in = np.full(length, -1)
    for row in range(len(solutions)):
        for item in solutions[row]:
            if not 0 <= item < length or seen_in[item] == row:
                return False
            seen_in[item] = row
    return True
