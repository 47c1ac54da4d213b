"""The best parents for a variable among those before it, from the ones that it has."""

import math
from typing import NamedTuple

import numpy as np

from edakit.arrays import Flags, Integers
from edakit.compiled import as_int64, inner
from edakit.dag import Workspace, family_score
from problems.bayesnet.ordering.refitted.memo import END, NONE, START, WORK, Memo, fill_list, find
from problems.bayesnet.space.genome import Graph

MIN_CHANGE = 1e-7  # in nats; less is rounding


class Rules(NamedTuple):
    free: Flags  # child x parent
    required: Graph
    max_parents: int
    edge_cost: float
    is_given: Flags  # as lags are: such variables have no parents, and stay first in the order


@inner
def is_required(rules: Rules, child: int, parent: int) -> bool:
    required, found = rules.required, False
    for edge in range(required.starts[child], required.starts[child + 1]):
        found |= required.parents[edge] == parent
    return found


@inner
def copy_family(source: Integers, target: Integers) -> None:
    for place in range(source[0] + 1):
        target[place] = source[place]


@inner
def _toggle(family: Integers, variable: int) -> None:
    """Add a parent, or drop it if it is one."""
    size, place = family[0], 1
    while place <= size and family[place] < variable:
        place += 1
    if place <= size and family[place] == variable:
        for later in range(place, size):
            family[later] = family[later + 1]
        family[0] -= 1
    else:
        for later in range(size, place - 1, -1):
            family[later + 1] = family[later]
        family[place], family[0] = variable, size + 1


@inner
def _best_entry(memo: Memo, position: Integers, limit: int) -> int:
    """Of the last list, among those whose variables stand before `limit`."""
    best, highest = as_int64(NONE), 0.0
    for entry in range(np.uint64(memo.counters[START]), np.uint64(memo.counters[END])):
        latest = max(position[memo.changes[entry, 0]], position[memo.changes[entry, 1]])
        if (memo.gains[entry] > highest) & (latest < limit):
            best, highest = as_int64(entry), memo.gains[entry]
    return best


@inner
def grow_and_shrink(
    memo: Memo,
    workspace: Workspace,
    rules: Rules,
    child: int,
    family: Integers,
    position: Integers,
    limit: int,
) -> float:
    """Refit a family among the variables placed before `limit`, and give its score.

    Each step makes the most promising change that pays. A full family may trade a parent for an
    addition. The family's changes are left as the memo's last list.
    """
    trial = memo.trial
    for place in range(family[0], 0, -1):
        if position[family[place]] >= limit:
            _toggle(family, as_int64(family[place]))
    while True:
        slot = find(memo, child, family)
        if memo.lists[slot, START] == NONE:
            fill_list(memo, workspace, rules.free[child], child, family, slot)
        memo.counters[START], memo.counters[END] = memo.lists[slot, START], memo.lists[slot, END]
        memo.counters[WORK] += memo.lists[slot, -1]
        score = best = memo.scores[slot]
        while best == score:
            entry = _best_entry(memo, position, limit)
            if entry == NONE:
                return float(score)
            one, other = as_int64(memo.changes[entry, 0]), as_int64(memo.changes[entry, 1])
            dropped = as_int64(NONE)
            for place in range(1 + family[0]):  # place 0 stands for trading no parent
                parent = as_int64(family[place] if place else NONE)
                _change(family, one, other, parent, trial)
                if trial[0] <= rules.max_parents and (place == 0 or rules.free[child, parent]):
                    slot = find(memo, child, trial)
                    if math.isnan(memo.scores[slot]):
                        memo.scores[slot] = family_score(workspace, child, trial[1 : 1 + trial[0]])
                    if memo.scores[slot] > max(best, score + MIN_CHANGE):
                        best, dropped = memo.scores[slot], parent
                    if place == 0:
                        break
            if best == score:
                memo.gains[entry] *= -1
            else:
                _change(family, one, other, dropped, family)


@inner
def _change(family: Integers, one: int, other: int, dropped: int, changed: Integers) -> None:
    copy_family(family, changed)
    for variable in dropped, one, as_int64(NONE if other == one else other):
        if variable != NONE:
            _toggle(changed, variable)
