"""The ways to choose a fixed number of items."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Set
from functools import cached_property, partial
from typing import Any

import attrs
import numpy as np

from edakit.arrays import Floats, Solutions
from edakit.checks import check_whole
from edakit.spaces.labels import as_items, codes_of_items, in_order
from edakit.spaces.permutation import ItemSpace


@attrs.frozen(eq=False, repr=False, slots=False, init=False)
class Subset(ItemSpace):
    """Exactly `k` different items, in no order. A code holds their indexes, lowest first.

    Args:
        items: The number of items, in which case the function gets `k` sorted indexes. Or the
            items themselves, in which case it gets a list of `k` of them, in their given order.
        k: How many to choose.
    """

    n: int
    items: tuple[Any, ...] | None
    k: int

    def __init__(self, items: int | Iterable[Any], k: int) -> None:
        n, given = as_items("subset", items)
        check_whole("the number of items to choose", k)
        if k > n:
            raise ValueError(f"Subset cannot choose {k} of {n} items: it takes the items first")
        self.__attrs_init__(n, given, int(k))

    def __len__(self) -> int:
        return self.k

    def __repr__(self) -> str:
        return f"<Subset space of {self.k} of {self.n} items>"

    @cached_property
    def size(self) -> float:
        count = math.comb(self.n, self.k)
        return float(count) if count <= 2**52 else math.inf

    @property
    def free(self) -> int:
        return min(self.k, self.n - self.k)

    @property
    def key_count(self) -> int:
        return self.n

    def from_random_keys(self, numbers: Floats) -> Solutions:
        """The items of the highest keys."""
        return np.sort((-numbers).argsort(kind="stable")[..., : self.k]).astype(self.dtype)

    def to_random_keys(self, solutions: Solutions) -> Floats:
        numbers = np.full((*solutions.shape[:-1], self.n), 1 / 3)
        np.put_along_axis(numbers, solutions, 2 / 3, axis=-1)
        return numbers

    def random(self, count: int, rng: np.random.Generator) -> Solutions:
        return self.from_random_keys(rng.random((count, self.n)))

    def neighbours(self, solutions: Solutions, rng: np.random.Generator) -> Solutions:
        """One item is exchanged for one that was not chosen."""
        changed, count = solutions.copy(), len(solutions)
        if self.free:
            ranks = rng.integers(self.n - self.k, size=count)  # among the others
            skipped = (solutions - np.arange(self.k) <= ranks[:, None]).sum(axis=1)
            changed[np.arange(count), rng.integers(self.k, size=count)] = ranks + skipped
        return np.sort(changed)

    def numbered(self, number: int) -> Solutions:
        """By the combinatorial number system."""
        chosen = []
        for place in range(self.k, 0, -1):
            before = partial(_ways, place)
            chosen.append(bisect_right(range(self.n), number, key=before) - 1)
            number -= before(chosen[-1])
        return np.array(chosen[::-1], self.dtype)

    def check(self, solutions: Any, source: str) -> Solutions:
        array = np.sort(self._rows(solutions, source, "indexes"))
        codes = np.ascontiguousarray(array, self.dtype)
        is_stray = (codes != array) | (codes < 0) | (codes >= self.n)
        if is_stray.any() or (codes[:, 1:] == codes[:, :-1]).any():
            raise ValueError(
                f"{source} must give {self.k} different indexes from 0 to {self.n - 1}"
            )
        return codes

    def encode(self, solutions: Iterable[Any]) -> Solutions:
        listed = (list(each) if isinstance(each, Set) else each for each in solutions)
        codes = [in_order(each, range(self.k)) for each in listed]
        if self.items is not None:
            codes = [codes_of_items(chosen, self.items, "subset") for chosen in codes]
        return self.check(np.array(codes).reshape(-1, self.k), "a known solution")


def _ways(k: int, n: int) -> int:
    return math.comb(n, k)
