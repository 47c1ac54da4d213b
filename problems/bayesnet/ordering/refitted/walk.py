"""The state of one local search: an order, the families that it allows, and what is left to do."""

from typing import NamedTuple

import numpy as np

from edakit.arrays import Flags, Floats, Integers, Words
from edakit.compiled import as_int64, inner
from edakit.dag.gaussian import CHILD, SIZE, WORK, Regression, Terms, new_regression, restart
from problems.bayesnet.ordering.refitted.grow_shrink import Rules, grow_and_shrink, matters

MAX_KEPT_BYTES = 2**25  # so that a walk for each thread fits in memory
MAX_KEPT_PARENTS = 32  # larger families are rare, and the room grows with the square
HEAD, TAIL = range(2)


class Queue(NamedTuple):
    """Variables in a ring, each at most once."""

    items: Integers
    holds: Flags
    ends: Integers  # HEAD and TAIL, which only grow


class Kept(NamedTuple):
    """Regressions on the present parents: copying one is cheaper than fitting it again.

    Variable v uses the slot v modulo their number.
    """

    children: Integers
    coefficients: Floats
    precision: Floats
    covariances: Floats
    variances: Floats


class Walk(NamedTuple):
    """A row of `families`, `trials` or `saved` is the number of parents, and then the parents."""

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
    mover: Regression
    passed: Regression
    kept: Kept
    marks: Flags  # all false between steps
    pulled: Integers  # scratch space
    stream: Words


def new_walk(
    terms: Terms, rules: Rules, order: Integers, families: Integers, stream: Words
) -> Walk:
    """Every variable waits to be refitted from its family, and then to be moved."""
    size, width = len(order), rules.max_parents + 1
    slots, kept_width = min(size, MAX_KEPT_BYTES // (16 * size)), min(width, MAX_KEPT_PARENTS)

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
        new_regression(terms, width),
        new_regression(terms, width),
        Kept(
            np.full(slots, -1),
            np.empty((slots, kept_width)),
            np.empty((slots, kept_width, kept_width)),
            np.empty((slots, size)),
            np.empty((slots, size)),
        ),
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
def copy(source: Integers | Floats, target: Integers | Floats, count: int) -> None:
    for index in range(count):
        target[index] = source[index]


@inner
def write_family(regression: Regression, family: Integers) -> None:
    family[0] = regression.counters[SIZE]
    copy(regression.parents, family[1:], as_int64(family[0]))


@inner
def load(walk: Walk, regression: Regression, child: int) -> int:
    """Begin the regression of a variable on its parents. Returns how many are yet to be added."""
    kept, size = walk.kept, as_int64(walk.families[child, 0])
    slot = child % len(kept.children)
    if kept.children[slot] != child:
        restart(regression, child)
        return size
    regression.counters[CHILD], regression.counters[SIZE] = child, size
    copy(walk.families[child, 1:], regression.parents, size)
    copy(kept.coefficients[slot], regression.coefficients, size)
    for row in range(size):
        copy(kept.precision[slot, row], regression.precision[row], size)
    copy(kept.covariances[slot], regression.covariances, len(walk.order))
    copy(kept.variances[slot], regression.variances, len(walk.order))
    regression.counters[WORK] += 100 + len(walk.order)
    return 0


@inner
def _keep(kept: Kept, regression: Regression) -> None:
    child, size = regression.counters[CHILD], as_int64(regression.counters[SIZE])
    slot = child % len(kept.children)
    kept.children[slot] = child if size <= kept.coefficients.shape[1] else -1
    if kept.children[slot] == child:
        copy(regression.coefficients, kept.coefficients[slot], size)
        for row in range(size):
            copy(regression.precision[row], kept.precision[slot, row], size)
        copy(regression.covariances, kept.covariances[slot], len(regression.variances))
        copy(regression.variances, kept.variances[slot], len(regression.variances))


@inner
def refit(walk: Walk, child: int) -> float:
    """Give a variable the best parents that its trial leads to, and return the gain.

    It is fitted from nothing, so rounding errors do not pile up. It, and each parent that it has
    gained or lost, may now have a better place.
    """
    regression, family, trial = walk.passed, walk.families[child], walk.trials[child]
    if not walk.changed.holds[child]:
        push(walk.changed, child)
        copy(family, walk.saved[child], as_int64(family[0] + 1))
    restart(regression, child)
    limit = as_int64(walk.position[child])
    score = grow_and_shrink(regression, walk.rules, trial[1 : 1 + trial[0]], walk.position, limit)
    push(walk.to_move, child)
    former = family[1 : 1 + family[0]]
    for parent in former:
        walk.marks[parent] = True
        if regression.variances[parent] != 0:
            push(walk.to_move, parent)
    for parent in regression.parents[: regression.counters[SIZE]]:
        if not walk.marks[parent]:
            push(walk.to_move, parent)
    for parent in former:
        walk.marks[parent] = False
    write_family(regression, family)
    _keep(walk.kept, regression)
    free, row = walk.rules.free[child], walk.matters[child]
    for variable in range(len(row)):
        row[variable] = matters(regression, free, variable)
    regression.counters[WORK] += 200 + 3 * len(row)
    gain, walk.scores[child] = score - walk.scores[child], score
    return float(gain)
