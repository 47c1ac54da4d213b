"""The best parents for a variable among those before it, from the ones that it has."""

from typing import NamedTuple

import numpy as np

from edakit.arrays import Flags, Integers
from edakit.compiled import as_int64, inner
from edakit.dag.gaussian import (
    CHILD,
    SIZE,
    Regression,
    addition_merit,
    regression_score,
    removal_merit,
    toggle_parent,
)
from problems.bayesnet.space.genome import Graph

NONE = -1
INDEX_BITS = 0xFFFF  # of a merit, given over to its variable
MAX_STEPS = 1000  # in case rounding makes a parent come and go for ever


class Rules(NamedTuple):
    free: Flags  # child x parent
    required: Graph
    max_parents: int


@inner
def is_required(rules: Rules, child: int, parent: int) -> bool:
    required, found = rules.required, False
    for edge in range(required.starts[child], required.starts[child + 1]):
        found |= required.parents[edge] == parent
    return found


@inner
def matters(regression: Regression, free: Flags, variable: int) -> bool:
    """Whether the variable is a parent or would pay as one. `free` is the child's row."""
    is_parent = regression.variances[variable] == 0
    return bool(is_parent | (free[variable] & (addition_merit(regression, variable) > 0)))


@inner
def _best_addition(regression: Regression, free: Flags, position: Integers, limit: int) -> int:
    # Positive floats order as their bits do, and a maximum of integers vectorises.
    best = 0
    for variable in range(len(free)):
        bits = np.float64(addition_merit(regression, variable)).view(np.int64)
        is_allowed = free[variable] & (position[variable] < limit)
        best = max(best, as_int64(bits & ~INDEX_BITS | variable) if is_allowed else 0)
    return best & INDEX_BITS if best > INDEX_BITS else NONE


@inner
def _next_change(regression: Regression, rules: Rules, position: Integers, limit: int) -> int:
    """A parent that comes too late; else the best one to add; else the worst, if it should go."""
    child, size = regression.counters[CHILD], regression.counters[SIZE]
    for place in range(size):
        if position[regression.parents[place]] >= limit:
            return as_int64(regression.parents[place])
    # One too many is let in, so that a full family can trade its worst parent for a better.
    if size <= rules.max_parents:
        addition = _best_addition(regression, rules.free[child], position, limit)
        if addition != NONE:
            return addition
    worst, highest = NONE, 0.0 if size <= rules.max_parents else -np.inf
    for place in range(size):
        merit, parent = removal_merit(regression, place), as_int64(regression.parents[place])
        if merit > highest and rules.free[child, parent]:
            worst, highest = parent, merit
    return worst


@inner
def grow_and_shrink(
    regression: Regression, rules: Rules, first: Integers, position: Integers, limit: int
) -> float:
    """Add the parents `first`, then refit among the variables placed before `limit`. The score."""
    # One loop for both, since each further call of `toggle_parent` would be compiled in full.
    step, previous = -len(first), NONE
    while True:
        change = first[step] if step < 0 else _next_change(regression, rules, position, limit)
        if change == NONE:
            break
        toggle_parent(regression, as_int64(change))
        is_circling = step >= MAX_STEPS or (step > 0 and change == previous)
        if is_circling and regression.counters[SIZE] <= rules.max_parents:
            break
        step, previous = step + 1, change
    return regression_score(regression)
