"""All 32 x 32 swaps of a chosen item for an unchosen one, weighed at once in 16 bits.

The numbers are rounded in a swap's favour, so one that fits always shows no overweight; the
caller confirms it exactly.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Floats, Integers
from edakit.compiled import inner
from problems.knapsack.solver.lanes import (
    AS_PAIR,
    SATURATED,
    WIDTH,
    excess,
    lesser,
    load,
    plus,
    repeat,
    where_less,
    zeros,
)

NO_ITEM = -1
ROUNDING = 2
"""The steps that a swap is forgiven: each of two weights is off by half a step, the room by 1."""
BLOCK = 4
"""The chosen items that `overweights` weighs together, so that they share each load from memory."""


class Core(NamedTuple):
    """The items that may swap. Chosen ones have a slot, and the others a lane.

    The tables have a column an item and a row a resource, and a last row for what else it costs to
    move the item. A swap's overweight is `entering + shifts - leaving`: `shifts` holds minus the
    room, and `spans` is added to it and to `leaving`, to keep both positive.
    """

    inside: Integers
    outside: Integers
    leaving: NDArray[np.uint32]
    entering: NDArray[np.uint16]
    shifts: NDArray[np.uint32]
    spans: NDArray[np.uint32]


def empty_core(spans: NDArray[np.uint32]) -> Core:
    shape = len(spans) + 1, WIDTH
    inside, outside = np.full((2, WIDTH), NO_ITEM)
    leaving, entering = np.zeros(shape, np.uint32), np.zeros(shape, np.uint16)
    return Core(inside, outside, leaving, entering, np.zeros_like(spans), spans)


@inner
def copy_weights(core: Core, levels: NDArray[np.uint16], slot: int, lane: int) -> None:
    """Copy the rounded weights of the items in this slot and this lane into the tables."""
    # Unsigned indexes spare numba's test for negative ones. An empty place is never swapped.
    chosen = np.uint64(max(core.inside[slot], 0))
    unchosen = np.uint64(max(core.outside[lane], 0))
    for row in range(len(core.spans)):
        core.leaving[row, np.uint64(slot)] = (levels[chosen, row] + core.spans[row]) * AS_PAIR
        core.entering[row, np.uint64(lane)] = levels[unchosen, row]


@inner
def set_room(core: Core, room: Floats, scales: Floats) -> None:
    """Beyond a span either way, more room or more overweight changes no swap's rank."""
    for row in range(len(room)):
        span = float(core.spans[row])
        shift = min(max(span - room[row] * scales[row] - ROUNDING, 0.0), 2 * span)
        core.shifts[row] = np.int32(shift) * AS_PAIR


@inner
def overweights(core: Core, slot: int) -> tuple[Any, Any, Any, Any]:
    """For four chosen items from `slot` on, the overweight after each swap."""
    leaving, block = core.leaving, np.uint64(slot)
    first = second = third = fourth = repeat(0)
    for row in range(len(core.shifts)):
        needed = plus(load(core.entering, row, 0), repeat(core.shifts[row]))
        first = plus(first, excess(needed, repeat(leaving[row, block])))
        second = plus(second, excess(needed, repeat(leaving[row, block + np.uint64(1)])))
        third = plus(third, excess(needed, repeat(leaving[row, block + np.uint64(2)])))
        fourth = plus(fourth, excess(needed, repeat(leaving[row, block + np.uint64(3)])))
    return first, second, third, fourth


@inner
def weigh_swaps(core: Core) -> tuple[Any, Any, bool]:
    """For each unchosen item, its cheapest swap's cost and partner; and whether any swap fits."""
    last = len(core.shifts)
    costs = partners = lightest = repeat(SATURATED * AS_PAIR)
    for block in range(0, WIDTH, BLOCK):
        slot = block
        for overweight in overweights(core, block):
            lightest = lesser(lightest, overweight)
            cost = plus(overweight, repeat(core.leaving[last, np.uint64(slot)]))
            partners = where_less(cost, costs, repeat(slot * AS_PAIR), partners)
            costs = lesser(cost, costs)
            slot += 1
    return plus(costs, load(core.entering, last, 0)), partners, zeros(lightest) != 0
