"""The part of a knapsack that takes a search."""

from typing import NamedTuple

import numpy as np

from edakit.arrays import Floats, Integers, Solutions
from problems.knapsack.amounts import Amounts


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


def useful_items(whole_profits: Amounts, whole_weights: Amounts) -> Items:
    """Without the items that gain nothing or fit nowhere, and the resources that cannot run out."""
    profits, scale = whole_profits.rows[0], whole_profits.scales[0]
    weights, limits = whole_weights.rows, whole_weights.limits
    fits_alone = (weights <= limits[:, None]).all(axis=0)
    places = np.flatnonzero((profits > 0) & fits_alone)
    scarce = weights[:, places].sum(axis=1) > limits
    # A better solution is worth a whole unit more, so the largest unit proves the most.
    divisor = int(np.gcd.reduce(profits[places].astype(np.int64))) or 1
    by_item = np.ascontiguousarray(weights[scarce][:, places].T)
    return Items(profits[places] / divisor, by_item, limits[scarce], places, float(divisor / scale))
