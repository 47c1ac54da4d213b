"""Local search over orders: sweeps of moves, then kicks, which are accepted as in annealing."""

import math

import numpy as np

from edakit.arrays import Words
from edakit.compiled import as_int64, below, inner, kernel, uniform
from problems.bayesnet.ordering.listed.memberships import Memberships, first_allowed, watched_from
from problems.bayesnet.ordering.listed.moves import (
    CHOICE,
    HEAD,
    ORDER,
    POSITION,
    TAIL,
    WORK,
    Walk,
    choose,
    enqueue,
    move,
    note_move,
)
from problems.bayesnet.ordering.listed.parent_sets import ParentSets, size_of
from problems.bayesnet.ordering.traversal import Places

REVERSAL_SHARE = 0.6  # of kicks; the others make way for a better parent set
MOVES_AFTER_KICK = 8  # a kick is local, so this many idle moves in a row end its repair
FIRST_TEMPERATURE = 12.0  # nats: about the worth of a weak edge, which a kick may then lose
COOLING_SHARE = 0.8  # of the budget; the rest accepts no loss, so that a search ends on a peak


@inner
def _pull(
    sets: ParentSets, memberships: Memberships, walk: Walk, variable: int, target: int
) -> None:
    """Bring a variable before `target`, along with its ancestors that stand between the two."""
    order, position, pulled = walk.state[ORDER], walk.state[POSITION], walk.pulled
    start, end, waiting = position[target], position[variable], walk.options
    moved, free, pulled[variable] = 0, end, True
    for place in range(end, start - 1, -1):
        current = as_int64(order[place])
        if pulled[current]:
            pulled[current] = False
            waiting[moved, 0] = current
            moved += 1
            rank = as_int64(walk.state[CHOICE, current])
            for parent in sets.members[current, rank, : size_of(sets, current, rank)]:
                pulled[parent] = position[parent] > start
        else:
            order[free], position[current] = current, free
            free -= 1
    for index in range(moved):
        order[free - index], position[waiting[index, 0]] = waiting[index, 0], free - index
    for index in range(moved):
        note_move(memberships, walk, waiting[index, 0])
    walk.counters[WORK] += 2 * (end - start) + 150 * moved


@inner
def _kick(sets: ParentSets, memberships: Memberships, walk: Walk) -> float:
    """Reverse an edge, or make way for a better set. The gain; -inf if it breaks a constraint."""
    position, choice, stream = walk.state[POSITION], walk.state[CHOICE], walk.stream
    target = variable = below(stream, len(sets.counts))
    rank = as_int64(choice[variable])
    size = size_of(sets, variable, rank)
    reverses = size > 0 and (rank == 0 or uniform(stream) < REVERSAL_SHARE)
    if reverses:
        target, size = as_int64(sets.members[variable, rank, below(stream, size)]), 1
    else:
        rank = int(rank * uniform(stream) ** 2)
        size = size_of(sets, variable, rank)
    for index in range(size):
        pulled = variable if reverses else as_int64(sets.members[variable, rank, index])
        if position[pulled] > position[target]:
            _pull(sets, memberships, walk, pulled, target)
    gain = 0.0
    for place in range(walk.saved[POSITION, target], position[target] + 1):
        child = as_int64(walk.state[ORDER, place])
        first = as_int64(0 if child == target else choice[child])
        rank = first_allowed(sets, memberships, position, child, first, place, walk.later[child])
        if rank < 0:
            return -np.inf
        gain += choose(sets, walk, child, rank)
    return gain


@inner
def _copy(state: Places, later: Words, state_copy: Places, later_copy: Words) -> None:
    for row in range(len(state)):
        for column in range(state.shape[1]):
            state_copy[row, column] = state[row, column]
    for variable in range(len(later)):
        later_copy[variable] = later[variable]


@kernel
def search(sets: ParentSets, memberships: Memberships, walk: Walk, budget: int) -> int:
    """Sweep until that gains nothing, then kick until the budget is spent. Returns the work."""
    size, position = len(sets.counts), walk.state[POSITION]
    for child in range(size):
        limit = as_int64(position[child])
        later = walk.later[child] = watched_from(memberships, position, child, limit)
        walk.state[CHOICE, child] = first_allowed(
            sets, memberships, position, child, as_int64(0), limit, later
        )
    climbing, kicks = True, 0
    while climbing or walk.counters[WORK] < budget:
        _copy(walk.state, walk.later, walk.saved, walk.saved_later)
        if climbing or kicks == size:
            gain, patience, kicks, start = 0.0, size, 0, below(walk.stream, size)
            for variable in range(size):
                enqueue(walk, (start + variable) % size)
        else:
            gain, kicks = _kick(sets, memberships, walk), kicks + 1
            patience = MOVES_AFTER_KICK if gain > -np.inf else 0
        idle = 0
        while walk.counters[HEAD] < walk.counters[TAIL]:
            variable = walk.queue[walk.counters[HEAD] % size]
            if idle < patience:  # moves in a row that have gained nothing
                moved = move(sets, memberships, walk, variable)
                gain += moved
                idle = 0 if moved > sets.tolerance else idle + 1
            walk.counters[HEAD] += 1
            walk.queued[variable] = False
        warmth = max(0.0, 1 - walk.counters[WORK] / (COOLING_SHARE * budget + 1))
        if gain + sets.tolerance < FIRST_TEMPERATURE * warmth * math.log(1 - uniform(walk.stream)):
            _copy(walk.saved, walk.saved_later, walk.state, walk.later)
        climbing &= gain > sets.tolerance
        walk.counters[WORK] += 100 + size // 4
    return int(walk.counters[WORK])
