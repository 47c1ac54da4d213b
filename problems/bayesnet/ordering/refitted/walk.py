"""The state of one local search: an order, the families that it allows, and what is left to do."""

from typing import NamedTuple

import numpy as np

from edakit.arrays import Flags, Floats, Integers, Words
from edakit.compiled import as_int64, inner
from edakit.dag import Workspace
from problems.bayesnet.ordering.refitted.grow_shrink import Rules, copy_family, grow_and_shrink
from problems.bayesnet.ordering.refitted.memo import END, START, WORK, Memo

HEAD, TAIL = range(2)


class Queue(NamedTuple):
    """Variables in a ring, each at most once."""

    items: Integers
    holds: Flags
    ends: Integers  # HEAD and TAIL, which only grow


class Walk(NamedTuple):
    """A row of `families`, `trials` or `saved` is the number of parents, and then they."""

    rules: Rules
    order: Integers
    position: Integers
    families: Integers
    scores: Floats
    matters: Flags  # child x variable: is it a parent, or would it pay as one?
    trials: Integers
    to_refit: Queue  # from their trials
    to_move: Queue
    # What a kick has changed, and how it was before.
    changed: Queue
    saved: Integers
    saved_order: Integers
    mover: Integers  # the family of the variable that is sliding
    matters_to_mover: Flags
    memo: Memo
    marks: Flags  # all false between steps
    pulled: Integers  # scratch space
    stream: Words


def new_walk(rules: Rules, order: Integers, families: Integers, stream: Words, memo: Memo) -> Walk:
    """Every variable waits to be refitted from its family, and then to be moved."""
    size, memo.counters[WORK] = len(order), 0

    def queue(is_full: bool) -> Queue:
        return Queue(order.copy(), np.full(size, is_full), np.array([0, size * is_full]))

    return Walk(
        rules,
        order.copy(),
        np.argsort(order),
        np.zeros_like(families),
        np.zeros(size),
        np.empty((size, size), np.bool_),
        families,
        queue(True),
        queue(False),
        queue(False),
        np.empty_like(families),
        order.copy(),
        np.zeros_like(families[0]),
        np.zeros(size, np.bool_),
        memo,
        np.zeros(size, np.bool_),
        np.empty(size, np.int64),
        stream,
    )


@inner
def length(queue: Queue) -> int:
    return as_int64(queue.ends[TAIL] - queue.ends[HEAD])


@inner
def push(queue: Queue, variable: int) -> None:
    if not queue.holds[variable]:
        queue.items[queue.ends[TAIL] % len(queue.items)], queue.holds[variable] = variable, True
        queue.ends[TAIL] += 1


@inner
def pop(queue: Queue, skipped: int) -> int:
    """Take out the variable that has `skipped` others before it."""
    items, head = queue.items, queue.ends[HEAD] % len(queue.items)
    place = (head + skipped) % len(items)
    variable, items[place] = as_int64(items[place]), items[head]
    queue.holds[variable] = False
    queue.ends[HEAD] += 1
    return variable


@inner
def copy(source: Integers, target: Integers, count: int) -> None:
    for index in range(count):
        target[index] = source[index]


@inner
def mark_what_matters(memo: Memo, family: Integers, matters: Flags) -> None:
    """The family that was fitted last, and the variables that might pay as further parents."""
    for variable in range(len(matters)):
        matters[variable] = False
    for parent in family[1 : 1 + family[0]]:
        matters[parent] = True
    for entry in range(memo.counters[START], memo.counters[END]):
        matters[memo.changes[entry, 0]] = matters[memo.changes[entry, 1]] = True
    memo.counters[WORK] += 10 + len(matters) // 32


@inner
def refit(walk: Walk, workspace: Workspace, child: int) -> float:
    """Give a variable the best parents that its trial leads to, and return the gain.

    It, and each parent that it has gained or lost, may now have a better place.
    """
    family, trial, limit = walk.families[child], walk.trials[child], as_int64(walk.position[child])
    if not walk.changed.holds[child]:
        push(walk.changed, child)
        copy_family(family, walk.saved[child])
    score = grow_and_shrink(walk.memo, workspace, walk.rules, child, trial, walk.position, limit)
    mark_what_matters(walk.memo, trial, walk.matters[child])
    push(walk.to_move, child)
    for own in family, trial:
        for parent in own[1 : 1 + own[0]]:
            walk.marks[parent] = not walk.marks[parent]
    for own in family, trial:
        for parent in own[1 : 1 + own[0]]:
            if walk.marks[parent]:
                push(walk.to_move, parent)
                walk.marks[parent] = False
    copy_family(trial, family)
    gain, walk.scores[child] = score - walk.scores[child], score
    return float(gain)
