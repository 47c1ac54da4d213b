"""Tabu search by swaps, through overweight solutions, for one that fits and beats the last.

Profit is treated as one more resource: an item weighs minus its profit, and the limit is just past
the best profit so far. A swap that leaves no overweight is then a new best. A pull towards the
relaxation's choices keeps the walk where good solutions can be.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Floats, Integers, Solutions, Words
from edakit.compiled import inner, kernel, mix, uniform
from problems.knapsack.solver.lanes import AS_PAIR, SATURATED, WIDTH, least, load, plus, zeros
from problems.knapsack.solver.swaps import (
    BLOCK,
    NO_ITEM,
    ROUNDING,
    Core,
    copy_weights,
    empty_core,
    overweights,
    set_room,
    weigh_swaps,
)

LEVELS = 20_000
"""The 16-bit steps that the resources share between them. Three spans of them fit in 16 bits."""
MAX_PULL = 6_000
"""The most that the pull adds to or takes from the cost of moving one item, in such steps. A swap's
cost then stays within 16 bits."""
PULL_STEP = 1.2
"""The factor by which a leg steers the pull: small, as one leg is a noisy guide."""
PULL_RANGE = (0.02, 30.0)
"""Wide enough to go from no pull to all pull, and narrow enough to come back within a few walks."""
SEEN_WORDS = 1 << 13
"""The table of visited solutions. A walk's 3,000 set under 1% of its bits."""
_ONE_LANE = np.eye(WIDTH, dtype=np.uint16) * np.uint16(SATURATED)


class Pool(NamedTuple):
    """The items of one walk, a row each. An item that `leaning` favours in either direction, and
    that is on that side, seldom gets to move. Identical items share their number in `kinds`."""

    weights: Floats
    reduced_costs: Floats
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
    steered, so that the reduced costs given up average `allowance`."""

    legs: int
    steps: int
    pull: float
    allowance: float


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
    return (walk.best if found else None), pull


@kernel
def _walk(
    pool: Pool, rounded: Rounded, walk: Walk, core: Core, effort: Effort
) -> tuple[bool, float]:
    found, pull = False, effort.pull
    costs = np.empty(len(pool.reduced_costs), np.int64)
    for _ in range(effort.legs):
        for item in range(len(costs)):
            cost = -pull * rounded.profit_scale * pool.reduced_costs[item]
            costs[item] = min(max(cost, -MAX_PULL), MAX_PULL)
        _draw_core(pool, walk, core)
        improved, given_up = _leg(pool, rounded, walk, core, costs, effort.steps)
        found |= improved
        pull *= PULL_STEP if given_up > effort.allowance else 1 / PULL_STEP
        pull = min(max(pull, PULL_RANGE[0]), PULL_RANGE[1])
    return found, pull


@kernel
def _draw_core(pool: Pool, walk: Walk, core: Core) -> None:
    """Fill the slots with the items that are least firmly where they are, give or take chance."""
    keys = np.empty((2, WIDTH))
    for slot in range(WIDTH):
        core.inside[slot] = core.outside[slot] = NO_ITEM
        keys[0, slot] = keys[1, slot] = np.inf
    for item in range(len(walk.chosen)):
        side = walk.chosen[item]
        slots = core.inside if side else core.outside
        firmness = pool.leaning[item] if side else -pool.leaning[item]
        key = firmness + np.log(1 - uniform(walk.stream))
        # Insert the item among the least keys so far.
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
    """Whether a new best was met, and the mean of the reduced costs given up on the way."""
    code, given_up = np.uint64(0), 0.0
    for item in range(len(walk.chosen)):
        code += _item_hash(pool, item) * np.uint64(walk.chosen[item])
        gain = pool.reduced_costs[item]
        given_up += max(gain, 0.0) - gain * walk.chosen[item]
    for slot in range(WIDTH):
        copy_weights(core, rounded.levels, slot, slot)
        _release(core, costs, slot, slot)
    improved, total_given_up, slot, lane = False, 0.0, 0, 0
    for _ in range(steps):
        set_room(core, walk.room, rounded.scales)
        swap_costs, partners, any_fits = weigh_swaps(core)
        if any_fits:
            improved |= _keep_what_fits(pool, walk, core)
        _release(core, costs, slot, lane)
        while True:
            cost, slot, lane = _cheapest(swap_costs, partners)
            if cost == SATURATED:  # every swap is barred
                return improved, 0.0
            leaver, enterer = core.inside[slot], core.outside[lane]
            next_code = code - _item_hash(pool, leaver) + _item_hash(pool, enterer)
            if _is_new(walk.seen, next_code):
                code = next_code
                given_up += pool.reduced_costs[leaver] - pool.reduced_costs[enterer]
                _swap(pool, rounded, walk, core, slot, lane)
                break
            swap_costs = plus(swap_costs, load(_ONE_LANE, lane, 0))
        total_given_up += given_up
    return improved, total_given_up / steps


@inner
def _cheapest(costs: Any, partners: Any) -> tuple[int, int, int]:
    """The cost, the slot and the lane of the cheapest swap."""
    packed = least(costs, partners)
    return packed >> 16, (packed >> 8) & 0xFF, packed & 0xFF


@inner
def _item_hash(pool: Pool, item: int) -> np.uint64:
    """A solution is known by the sum of these, so swapping an item for its twin is nothing new."""
    return mix(np.uint64(pool.kinds[item] + 2))


@inner
def _is_new(seen: Words, code: np.uint64) -> bool:
    """Mark a solution as visited. Now and then two share a bit, which only bars a swap."""
    word = code % np.uint64(SEEN_WORDS)
    bit = np.uint64(1) << (code >> np.uint64(58))  # the top 6 bits choose one of 64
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
    copy_weights(core, rounded.levels, slot, lane)
    core.leaving[-1, slot], core.entering[-1, lane] = SATURATED * AS_PAIR, SATURATED


@inner
def _release(core: Core, costs: Integers, slot: int, lane: int) -> None:
    """Let the items in this slot and this lane move again, at the cost of the pull."""
    chosen, unchosen = core.inside[slot], core.outside[lane]
    core.leaving[-1, slot] = (
        SATURATED if chosen == NO_ITEM else MAX_PULL - costs[chosen]
    ) * AS_PAIR
    core.entering[-1, lane] = SATURATED if unchosen == NO_ITEM else MAX_PULL + costs[unchosen]


@inner
def _keep_what_fits(pool: Pool, walk: Walk, core: Core) -> bool:
    """Check exactly the swaps that seem to fit. Each that does raises the profit to beat."""
    improved = False
    for block in range(0, WIDTH, BLOCK):
        slot = block
        for overweight in overweights(core, block):
            fitting = zeros(overweight)
            if fitting:
                for lane in range(WIDTH):
                    if (fitting >> lane) & 1:
                        improved |= _keep(pool, walk, core.inside[slot], core.outside[lane])
            slot += 1
    return improved


@inner
def _keep(pool: Pool, walk: Walk, leaver: int, enterer: int) -> bool:
    if leaver == NO_ITEM or enterer == NO_ITEM:
        return False
    for row in range(len(walk.room) - 1, -1, -1):  # the profit, which is last, first
        if walk.room[row] + pool.weights[leaver, row] < pool.weights[enterer, row]:
            return False
    for item in range(len(walk.chosen)):
        walk.best[item] = walk.chosen[item]
    walk.best[leaver], walk.best[enterer] = 0, 1
    walk.room[-1] = pool.weights[enterer, -1] - pool.weights[leaver, -1] - 1
    return True
