"""The part of a knapsack that takes a search, and the greedy repair of its solutions."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from edakit.arrays import Floats, Integers, Solutions
from edakit.compiled import inner, kernel

if TYPE_CHECKING:
    from problems.knapsack.instance import Knapsack


class Items(NamedTuple):
    """Whole numbers, with a row of `weights` an item. `places` are the items' positions in the
    knapsack, where a profit of 1 is worth `unit`."""

    profits: Floats
    weights: Floats
    limits: Floats
    places: Integers
    unit: float

    def value(self, solution: Solutions) -> float:
        return float(np.einsum("i,i", self.profits, solution))

    def load(self, solution: Solutions) -> Floats:
        load: Floats = np.einsum("ij,i->j", self.weights, solution)
        return load


def useful_items(knapsack: "Knapsack") -> Items:
    """Without the items that gain nothing or fit nowhere, and the resources that cannot run out."""
    (profits,), _, (scale,) = knapsack.whole_profits
    weights, limits, _ = knapsack.whole_weights
    places = np.flatnonzero((profits > 0) & (weights <= limits[:, None]).all(axis=0))
    scarce = weights[:, places].sum(axis=1) > limits
    divisor = int(np.gcd.reduce(profits[places].astype(np.int64))) or 1
    by_item = np.ascontiguousarray(weights[scarce][:, places].T)
    return Items(profits[places] / divisor, by_item, limits[scarce], places, float(divisor / scale))


@kernel
def repair(items: Items, order: Integers, solutions: Solutions) -> None:
    """In place: going by `order`, keep the chosen items that fit, then add others that do."""
    room = np.empty(len(items.limits))
    for solution in solutions:
        for row in range(len(room)):
            room[row] = items.limits[row]
        for item in order:
            solution[item] = solution[item] != 0 and _admit(items.weights, item, room)
        for item in order:
            solution[item] = solution[item] != 0 or _admit(items.weights, item, room)


@inner
def _admit(weights: Floats, item: int, room: Floats) -> bool:
    for row in range(len(room)):
        if weights[item, row] > room[row]:
            return False
    for row in range(len(room)):
        room[row] -= weights[item, row]
    return True
