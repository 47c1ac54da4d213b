"""Iterated local search: move variables while that gains, then kick, and undo a kick that loses."""

import numpy as np

from edakit.arrays import Floats
from edakit.compiled import as_int64, below, inner, kernel
from edakit.dag import Workspace
from problems.bayesnet.ordering.refitted.grow_shrink import copy_family
from problems.bayesnet.ordering.refitted.memo import WORK
from problems.bayesnet.ordering.refitted.moves import MIN_GAIN, move, reverse_an_edge
from problems.bayesnet.ordering.refitted.walk import (
    Walk,
    copy,
    length,
    pop,
    push,
    refit,
)

MAX_REVERSALS = 3  # in a kick; single ones cannot leave the wide plateaus around hubs
MOVES_AFTER_KICK = 12  # in a row that gain nothing; 8 to 30 did alike
USUAL_REACH = 12  # a slide seldom recovers from more; 5 and 30 were slower

# The entries of a schedule.
KICKS = 0  # still to come
REVERSALS = 1  # still to come in this kick
FOCUS = 2  # the variable that the next reversal starts from
PATIENCE = 3  # the moves in a row that may gain nothing
IDLE = 4  # and how many have
MOVED = 5  # above 0 once a move has followed the kick
GAIN = 6  # since before the kick
REACH = 7  # of a move


def new_schedule(kicks: int, reach: float = USUAL_REACH) -> Floats:
    """Where a search stands between calls. The first climb is patient, and is never undone."""
    schedule = np.zeros(REACH + 1)
    schedule[KICKS], schedule[PATIENCE], schedule[GAIN] = kicks, np.inf, np.inf
    schedule[REACH] = reach
    return schedule


def wind_up(schedule: Floats) -> None:
    """Leave only what must be done for the walk to hold a valid graph."""
    schedule[KICKS] = schedule[REVERSALS] = schedule[PATIENCE] = 0


@inner
def work_of(walk: Walk) -> int:
    return as_int64(walk.memo.counters[WORK])


@kernel
def advance(walk: Walk, workspace: Workspace, schedule: Floats, until: int) -> bool:
    """Take steps until the work reaches `until`. Returns whether the search is over."""
    while work_of(walk) < until:
        if length(walk.to_refit):
            schedule[GAIN] += refit(walk, workspace, pop(walk.to_refit, as_int64(0)))
        elif schedule[REVERSALS]:
            schedule[FOCUS] = reverse_an_edge(walk, int(schedule[FOCUS]))
            schedule[REVERSALS] -= 1
        elif length(walk.to_move):
            variable = pop(walk.to_move, below(walk.stream, length(walk.to_move)))
            if schedule[IDLE] < schedule[PATIENCE] and not _is_back(schedule):
                move(walk, workspace, variable, schedule[REACH])
                schedule[IDLE] = 0 if length(walk.to_refit) else schedule[IDLE] + 1
                schedule[MOVED] += length(walk.to_refit)
        elif schedule[GAIN] < -MIN_GAIN:
            _undo(walk)
            schedule[GAIN], schedule[PATIENCE] = np.inf, 0
        elif schedule[KICKS]:
            _begin_kick(walk, schedule)
        else:
            return True
    return False


@inner
def _is_back(schedule: Floats) -> bool:
    """Whether moves have brought the score back to what it was before the kick."""
    return bool(schedule[MOVED] > 0 and abs(schedule[GAIN]) < MIN_GAIN)


@inner
def _begin_kick(walk: Walk, schedule: Floats) -> None:
    size = len(walk.order)
    while length(walk.changed):
        pop(walk.changed, as_int64(0))
    copy(walk.order, walk.saved_order, size)
    walk.memo.counters[WORK] += 100 + size // 4
    schedule[KICKS] -= 1
    # A wrong part of the order shows as a tangle of large families.
    one, other = below(walk.stream, size), below(walk.stream, size)
    schedule[FOCUS] = one if walk.families[one, 0] >= walk.families[other, 0] else other
    schedule[REVERSALS] = 1 + below(walk.stream, as_int64(MAX_REVERSALS))
    schedule[PATIENCE], schedule[REACH] = MOVES_AFTER_KICK, USUAL_REACH
    schedule[IDLE] = schedule[MOVED] = schedule[GAIN] = 0


@inner
def _undo(walk: Walk) -> None:
    for place, variable in enumerate(walk.saved_order):
        walk.order[place], walk.position[variable] = variable, place
    while length(walk.changed):
        child = pop(walk.changed, as_int64(0))
        copy_family(walk.saved[child], walk.trials[child])
        push(walk.to_refit, child)
