"""Setting up one tabu walk: where it starts, which items it may move, and what it must beat."""

from typing import NamedTuple

import numpy as np

from edakit.arrays import Floats, Integers, Solutions
from problems.knapsack import tabu
from problems.knapsack.items import Items
from problems.knapsack.relaxation import Relaxation

IN_DOUBT = 52
"""So many items, and one more for each resource, set the scale of a small margin."""
CORE_WIDTHS = (0.4, 1.5)
"""The margin, on that scale, that is worth one unit of leaning. Each walk draws its own."""
SAMPLE_SAY = 2.0
"""The leaning that the sample adds to the items that it holds, in choosing the start."""
POOL_SIDE = 100
"""A walk can move so many chosen items, and so many others."""
STEPS = 120
STRAY = 0.5
"""The share of the gap that a walk spends on margins; unused room takes the rest."""
WORTH_KEEPING = 0.4
"""A walk looks only for solutions within this share of the gap below the best."""
OWN_PRICE, MEAN_PRICE = 0.5, 2.5
"""Overweight costs these multiples of its resource's price and of the mean price."""


class Plan(NamedTuple):
    """What is one walk's own, drawn beforehand so that threads do not change the result."""

    sample: Solutions
    size: int
    relaxation: Relaxation
    rng: np.random.Generator


class Round(NamedTuple):
    """What a generation's walks share: the model's leaning, and the best value so far."""

    leaning: Floats
    best: float
    legs: int
    pull: float


def standardised(margins: Floats, resources: int) -> Floats:
    """Margins on a scale where those of the items in doubt lie between -1 and 1."""
    sizes = np.abs(margins[np.isfinite(margins)])
    rank = min(IN_DOUBT + resources, len(sizes)) - 1
    return margins / max(np.partition(sizes, rank)[rank], 1e-9) if len(sizes) else margins


class Walker:
    def __init__(self, items: Items, prices: Floats) -> None:
        self.items = items
        self.rows = np.ascontiguousarray(np.column_stack([items.weights, -items.profits]))
        self.kinds = np.unique(self.rows, axis=0, return_inverse=True)[1].ravel()
        totals = items.weights.sum(axis=0)
        self.mean_prices = (prices * totals).sum() / (totals * len(totals))

    def walk(self, plan: Plan, shared: Round) -> tuple[Solutions, float]:
        """The best solution met, or else the sample; and the pull at the end."""
        sample, count, relaxation, rng = plan
        items = self.items
        leaning = self._leaning(relaxation, rng) + shared.leaning
        ranked = np.argsort(-(leaning + SAMPLE_SAY * sample + rng.random(len(sample))))
        start = np.zeros_like(sample)
        start[ranked[:count]] = 1
        sides = ranked[:count][::-1], ranked[count:]
        movable = np.concatenate([self._nearest(side, leaning) for side in sides])

        gap = relaxation.bound - shared.best
        aim = max(items.value(sample) + 1, np.floor(shared.best - WORTH_KEEPING * gap))
        # A last item of nothing, on either side, lets a swap add or drop one.
        pool = tabu.Pool(
            weights=np.vstack([self.rows[movable], np.zeros(self.rows.shape[1])]),
            margins=np.append(relaxation.margins[movable], 0),
            leaning=np.append(leaning[movable], 0),
            kinds=np.append(self.kinds[movable], -1),
        )
        found, pull = tabu.search(
            pool,
            penalties=np.append(OWN_PRICE * relaxation.prices + MEAN_PRICE * self.mean_prices, 1),
            chosen=np.append(start[movable], np.int8(rng.integers(2))),
            room=np.append(items.limits - items.load(start), items.value(start) - aim),
            effort=tabu.Effort(shared.legs, STEPS, shared.pull, STRAY * gap),
            stream=rng.bit_generator.random_raw(1),
        )
        if found is None:
            return sample, pull
        start[movable] = found[:-1]
        return start, pull

    def _leaning(self, relaxation: Relaxation, rng: np.random.Generator) -> Floats:
        """A large item has a large margin even when it is in doubt, so walks differ in how far
        they discount a margin for size."""
        margins = relaxation.margins / self.items.profits ** rng.uniform(0, 1.5)
        width: float = np.exp(rng.uniform(*np.log(CORE_WIDTHS)))
        return standardised(margins, len(self.items.limits)) / width

    def _nearest(self, side: Integers, leaning: Floats) -> Integers:
        """The first items of a side that are not held, with at most two of a kind."""
        side = side[np.isfinite(leaning[side])][: 20 * POOL_SIDE]
        labels = 2 * self.kinds[side] + np.arange(len(side)) % 2
        return side[np.sort(np.unique(labels, return_index=True)[1])[:POOL_SIDE]]
