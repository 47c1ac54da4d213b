"""Tabu search by swaps, through overweight solutions, for one that fits and beats the last.

Profit is treated as one more resource: an item weighs minus its profit, and the limit is just past
the best profit so far. A swap that leaves no overweight is then a new best. A pull towards the
relaxation's choices keeps the walk where good solutions can be.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Floats, Integers, Solutions, Words
from edakit.compiled import inner, kernel, mix, uniform
from problems.knapsack.lanes import FULL, TWICE, WIDTH, least, load, plus, zeros
from problems.knapsack.swaps import (
    NOBODY,
    ROUNDING,
    Core,
    empty_core,
    overweights,
    seat,
    set_room,
    weigh_swaps,
)

LEVELS = 20_000
"""The 16-bit steps that the resources share between them."""
MOST_PULL = 6_000
"""The most that the pull adds to or takes from the cost of moving one item, in such steps."""
PULL_STEP = 1.2
PULL_RANGE = (0.02, 30.0)
SEEN_WORDS = 1 << 13
_ONE_LANE = np.eye(WIDTH, dtype=np.uint16) * np.uint16(FULL)


class Pool(NamedTuple):
    """The items of one walk, a row each. An item that `leaning` favours in either direction, and
    that is on that side, seldom gets to move. Identical items share their number in `kinds`."""

    weights: Floats
    margins: Floats
    leaning: Floats
    kinds: Integers


class Rounded(NamedTuple):
    """The weights in 16-bit steps, the steps in a unit of each, and those in a unit of profit."""

    levels: NDArray[np.uint16]
    scales: Floats
    profit_scale: float


class Walk(NamedTuple):
    chosen: Solutions
    room: Floats
    best: Solutions
    seen: Words
    stream: Words


class Effort(NamedTuple):
    """A walk has `legs` of `steps` swaps, each leg on a core drawn afresh. Between legs `pull` is
    steered, so that the margins given up average `stray`."""

    legs: int
    steps: int
    pull: float
    stray: float


def search(
    pool: Pool,
    penalties: Floats,
    chosen: Solutions,
    room: Floats,
    effort: Effort,
    stream: Words,
) -> tuple[Solutions | None, float]:
    """The best choice of these items that fits, if one was met, and the pull at the end.

    `room` is what `chosen` leaves of each resource, and `penalties` the cost of a unit over.
    """
    lightest = pool.weights.min(axis=0)
    ranges = pool.weights.max(axis=0) - lightest
    profit_scale = LEVELS / (float((ranges * penalties).sum()) or 1.0)
    scales = penalties * profit_scale
    levels = np.rint((pool.weights - lightest) * scales).astype(np.uint16)
    rounded = Rounded(levels, scales, profit_scale)
    walk = Walk(chosen.copy(), room.copy(), chosen.copy(), np.zeros(SEEN_WORDS, np.uint64), stream)
    core = empty_core((ranges * scales).astype(np.uint32) + np.uint32(2 * ROUNDING))
    found, pull = _walk(pool, rounded, walk, core, effort)
    return walk.best if found else None, pull


@kernel
def _walk(
    pool: Pool, rounded: Rounded, walk: Walk, core: Core, effort: Effort
) -> tuple[bool, float]:
    found, pull = False, effort.pull
    costs = np.empty(len(pool.margins), np.int64)
    for _ in range(effort.legs):
        for item in range(len(costs)):
            cost = -pull * rounded.profit_scale * pool.margins[item]
            costs[item] = min(max(cost, -MOST_PULL), MOST_PULL)
        _draw_core(pool, walk, core)
        improved, strayed = _leg(pool, rounded, walk, core, costs, effort.steps)
        found |= improved
        pull *= PULL_STEP if strayed > effort.stray else 1 / PULL_STEP
        pull = min(max(pull, PULL_RANGE[0]), PULL_RANGE[1])
    return found, pull


@kernel
def _draw_core(pool: Pool, walk: Walk, core: Core) -> None:
    """Fill the slots with the items that are least firmly where they are, give or take chance."""
    keys = np.empty((2, WIDTH))
    for slot in range(WIDTH):
        core.inside[slot] = core.outside[slot] = NOBODY
        keys[0, slot] = keys[1, slot] = np.inf
    for item in range(len(walk.chosen)):
        side = walk.chosen[item]
        slots = core.inside if side else core.outside
        key = (2 * side - 1) * pool.leaning[item] + np.log(1 - uniform(walk.stream))
        slot = WIDTH
        while slot and key < keys[side, slot - 1]:
            slot -= 1
            if slot + 1 < WIDTH:
                keys[side, slot + 1], slots[slot + 1] = keys[side, slot], slots[slot]
        if slot < WIDTH:
            keys[side, slot], slots[slot] = key, item


@inner
def _leg(
    pool: Pool, rounded: Rounded, walk: Walk, core: Core, costs: Integers, steps: int
) -> tuple[bool, float]:
    """Whether a new best was met, and the mean of the margins given up on the way."""
    code, given_up = np.uint64(0), 0.0
    for item in range(len(walk.chosen)):
        code += _code(pool, item) * np.uint64(walk.chosen[item])
        given_up += max(pool.margins[item], 0.0) - pool.margins[item] * walk.chosen[item]
    for slot in range(WIDTH):
        seat(core, rounded.levels, slot, slot)
        _release(core, costs, slot, slot)
    improved, strayed, slot, lane = False, 0.0, 0, 0
    for _ in range(steps):
        set_room(core, walk.room, rounded.scales)
        swap_costs, partners, any_fits = weigh_swaps(core)
        if any_fits:
            improved |= _keep_what_fits(pool, walk, core)
        _release(core, costs, slot, lane)
        while True:
            cheapest = least(swap_costs, partners)
            if cheapest >> 16 == FULL:
                return improved, 0.0
            slot, lane = cheapest >> 8 & 0xFF, cheapest & 0xFF
            leaver, enterer = core.inside[slot], core.outside[lane]
            next_code = code - _code(pool, leaver) + _code(pool, enterer)
            if _is_new(walk.seen, next_code):
                code = next_code
                given_up += pool.margins[leaver] - pool.margins[enterer]
                _swap(pool, rounded, walk, core, slot, lane)
                break
            swap_costs = plus(swap_costs, load(_ONE_LANE, lane, 0))
        strayed += given_up
    return improved, strayed / steps


@inner
def _code(pool: Pool, item: int) -> np.uint64:
    """A solution is known by the sum of these, so swapping an item for its twin is nothing new."""
    return mix(np.uint64(pool.kinds[item] + 2))


@inner
def _is_new(seen: Words, code: np.uint64) -> bool:
    """Mark a solution as visited. Now and then two share a bit, which only bars a swap."""
    word, bit = code % np.uint64(SEEN_WORDS), np.uint64(1) << (code >> np.uint64(58))
    before = seen[word]
    seen[word] = before | bit
    return not before & bit


@inner
def _swap(pool: Pool, rounded: Rounded, walk: Walk, core: Core, slot: int, lane: int) -> None:
    """Make a swap, and bar its two items from the next one."""
    leaver, enterer = core.inside[slot], core.outside[lane]
    core.inside[slot], core.outside[lane] = enterer, leaver
    walk.chosen[leaver], walk.chosen[enterer] = 0, 1
    for row in range(len(walk.room)):
        walk.room[row] += pool.weights[leaver, row] - pool.weights[enterer, row]
    seat(core, rounded.levels, slot, lane)
    core.leaving[-1, slot], core.entering[-1, lane] = FULL * TWICE, FULL


@inner
def _release(core: Core, costs: Integers, slot: int, lane: int) -> None:
    chosen, unchosen = core.inside[slot], core.outside[lane]
    core.leaving[-1, slot] = (FULL if chosen == NOBODY else MOST_PULL - costs[chosen]) * TWICE
    core.entering[-1, lane] = FULL if unchosen == NOBODY else MOST_PULL + costs[unchosen]


@inner
def _keep_what_fits(pool: Pool, walk: Walk, core: Core) -> bool:
    """Check exactly the swaps that seem to fit. Each that does raises the profit to beat."""
    improved = False
    for block in range(0, WIDTH, 4):
        slot = block
        for overweight in overweights(core, block):
            fitting = zeros(overweight)
            for lane in range(WIDTH if fitting else 0):
                if fitting >> lane & 1:
                    improved |= _keep(pool, walk, core.inside[slot], core.outside[lane])
            slot += 1
    return improved


@inner
def _keep(pool: Pool, walk: Walk, leaver: int, enterer: int) -> bool:
    if leaver == NOBODY or enterer == NOBODY:
        return False
    for row in range(len(walk.room) - 1, -1, -1):
        if walk.room[row] + pool.weights[leaver, row] < pool.weights[enterer, row]:
            return False
    for item in range(len(walk.chosen)):
        walk.best[item] = walk.chosen[item]
    walk.best[leaver], walk.best[enterer] = 0, 1
    walk.room[-1] = pool.weights[enterer, -1] - pool.weights[leaver, -1] - 1
    return True
