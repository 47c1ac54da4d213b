"""Moving one variable in an order. Each variable takes its best set that precedes it."""

from typing import NamedTuple

import numpy as np

from edakit.arrays import Flags, Floats, Integers, Words
from edakit.compiled import ONE, as_int64, below, bit, inner, lowest_bit, uniform
from problems.bayesnet.ordering.listed.memberships import Memberships, first_allowed, watched_from
from problems.bayesnet.ordering.listed.parent_sets import ParentSets, latest_member, size_of
from problems.bayesnet.ordering.traversal import Places, positions_in

ORDER, POSITION, CHOICE = range(3)
HEAD, TAIL, WORK = range(3)


class Walk(NamedTuple):
    """One search's place, and its scratch space. Gap g is the one before position g."""

    state: Places  # the order, each variable's position, and the rank of its chosen set
    later: Words  # each variable's mask of those that stand after it
    saved: Places  # the state before a kick
    saved_later: Words
    stamp: int  # for `last_used`
    steps: Floats  # how the score changes from one gap to the next; zero between moves
    stepped: Words  # the gaps that have a step
    dependants: Integers  # rows of: child, its rank with the moving variable, its rank without
    options: Integers  # rows of: the moving variable's rank, the first gap that allows it
    queue: Integers
    queued: Flags
    pulled: Flags
    counters: Integers  # the queue's two ends, and the work done
    stream: Words


def new_walk(order: Integers, stream: Words, stamp: int) -> Walk:
    size = len(order)
    state = np.zeros((3, size + 1), np.int32)
    state[ORDER, :size], state[POSITION] = order, positions_in(order)
    return Walk(
        state=state,
        later=np.zeros(size, np.uint64),
        saved=state.copy(),
        saved_later=np.zeros(size, np.uint64),
        stamp=stamp,
        steps=np.zeros(size + 2),
        stepped=np.zeros(size // 64 + 2, np.uint64),
        dependants=np.empty((size, 3), np.int64),
        options=np.empty((size + 1, 2), np.int64),
        queue=np.empty(size, np.int64),
        queued=np.zeros(size, np.bool_),
        pulled=np.zeros(size, np.bool_),
        counters=np.zeros(3, np.int64),
        stream=stream,
    )


@inner
def enqueue(walk: Walk, variable: int) -> None:
    if not walk.queued[variable]:
        walk.queued[variable] = True
        walk.queue[walk.counters[TAIL] % len(walk.queue)] = variable
        walk.counters[TAIL] += 1


@inner
def choose(sets: ParentSets, walk: Walk, child: int, rank: int) -> float:
    """Give a variable another set, and queue all whom that concerns. Returns the gain."""
    old = walk.state[CHOICE, child]
    if rank == old:
        return 0.0
    walk.state[CHOICE, child] = rank
    if sets.last_used[child, rank] != walk.stamp:  # threads share it, and all write the same
        sets.last_used[child, rank] = walk.stamp
    for either in (rank, as_int64(old)):
        for member in sets.members[child, either, : size_of(sets, child, either)]:
            enqueue(walk, as_int64(member))
    enqueue(walk, child)
    return float(sets.scores[child, rank] - sets.scores[child, old])


@inner
def _step(walk: Walk, gap: int, change: float) -> None:
    walk.steps[np.uint64(gap)] += change
    walk.stepped[np.uint64(gap >> 6)] |= bit(gap)


@inner
def note_move(memberships: Memberships, walk: Walk, variable: int) -> None:
    """Bring `later` up to date, for the variable and for those that watch it."""
    position, later, place = walk.state[POSITION], walk.later, walk.state[POSITION, variable]
    later[variable] = watched_from(memberships, position, variable, as_int64(place))
    for run in range(
        np.uint64(memberships.first_run[variable]), np.uint64(memberships.first_run[variable + 1])
    ):
        child, own = memberships.children[run], memberships.bits[run]
        is_later = np.uint64(place > position[child])  # a factor, as a branch is mispredicted
        later[child] = (later[child] & ~own) | (own * is_later)


@inner
def _find_dependants(sets: ParentSets, memberships: Memberships, walk: Walk, variable: int) -> int:
    """The children that would score higher with `variable` before them than after."""
    position, choice, count, work = walk.state[POSITION], walk.state[CHOICE], 0, 0
    position[variable] = -1
    for run in range(
        np.uint64(memberships.first_run[variable]), np.uint64(memberships.first_run[variable + 1])
    ):
        index = memberships.children[run]
        child, chosen, later = as_int64(index), as_int64(choice[index]), walk.later[index]
        entry, end = np.uint64(memberships.first_entry[run]), memberships.first_entry[run + ONE]
        while entry < end and memberships.ranks[entry] <= chosen:
            if not memberships.others[entry] & later:
                rank, limit = as_int64(memberships.ranks[entry]), as_int64(position[child])
                if latest_member(sets, position, child, rank) < limit:
                    position[variable] = len(position)  # for now, after every other
                    barred = later | memberships.bits[run]
                    without = first_allowed(
                        sets, memberships, position, child, chosen, limit, barred
                    )
                    position[variable] = -1
                    found = walk.dependants[count]
                    found[0], found[1], found[2] = child, rank, without
                    count, work = count + 1, work + 40 + max(without - chosen, 0) // 2
                    break
            entry += ONE
        work += 5 + as_int64(entry - memberships.first_entry[run]) // 2
    walk.counters[WORK] += work
    return count


@inner
def _find_options(
    sets: ParentSets, memberships: Memberships, walk: Walk, variable: int, floor: float
) -> int:
    """The variable's best set for every gap, as far as they score above `floor`."""
    position, count, rank = walk.state[POSITION], 0, as_int64(-1)
    gap, barred = as_int64(len(position) + 1), np.uint64(0)
    while gap > 0:
        better = rank
        rank = first_allowed(sets, memberships, position, variable, rank + 1, gap - 1, barred)
        walk.counters[WORK] += 50 + max(rank - better, 0) // 2
        if rank < 0 or sets.scores[variable, rank] < floor:
            break
        gap = latest_member(sets, position, variable, rank) + 1
        walk.options[count, 0], walk.options[count, 1] = rank, gap
        barred, count = watched_from(memberships, position, variable, gap - 1), count + 1
    return count


@inner
def _best_gap(walk: Walk, first: int, last: int, tolerance: float) -> int:
    """Add up the steps, and draw a gap from `first` to `last` whose total is highest."""
    _step(walk, first, 0.0)
    _step(walk, last + 1, 0.0)
    total, best, start, best_start, best_end = 0.0, -np.inf, -1, 0, 0
    for word in range(len(walk.stepped)):
        stepped, walk.stepped[word] = walk.stepped[word], 0
        while stepped:
            end = 64 * word + lowest_bit(stepped)
            stepped &= stepped - ONE
            drawn = total + tolerance * uniform(walk.stream)
            if first <= start <= last and drawn > best:
                best, best_start, best_end = drawn, start, end
            total += walk.steps[end]
            walk.steps[end], start = 0.0, end
    return best_start + below(walk.stream, best_end - best_start)


@inner
def _shift(walk: Walk, source: int, target: int) -> None:
    order, position = walk.state[ORDER], walk.state[POSITION]
    variable, way = order[source], 1 if target > source else -1
    for place in range(source, target, way):
        neighbour = order[np.uint64(place)] = order[np.uint64(place + way)]
        position[np.uint64(neighbour)] = place
    order[target], position[variable] = variable, target
    walk.counters[WORK] += 100 + abs(target - source) // 2


@inner
def move(sets: ParentSets, memberships: Memberships, walk: Walk, variable: int) -> float:
    """Move a variable to its best position, with ties broken at random. Returns the gain."""
    position, dependants, options = walk.state[POSITION], walk.dependants, walk.options
    source, last = as_int64(position[variable]), len(position) - 1
    # Moving earlier is not worth more of its own score than its dependants would gain.
    floor = sets.scores[variable, walk.state[CHOICE, variable]] - sets.tolerance
    dependant_count = _find_dependants(sets, memberships, walk, variable)
    for index in range(dependant_count):
        child, without = dependants[index, 0], dependants[index, 2]
        if without < 0:  # the edge is required
            last = min(last, position[child])
        else:
            gain = sets.scores[child, dependants[index, 1]] - sets.scores[child, without]
            _step(walk, position[child] + 1, -gain)
            floor -= max(gain, 0.0) * (position[child] < source)
    option_count = _find_options(sets, memberships, walk, variable, floor)
    for index in range(option_count - 1):
        scores = sets.scores[variable]
        _step(walk, options[index, 1], scores[options[index, 0]] - scores[options[index + 1, 0]])
    gap = _best_gap(walk, options[option_count - 1, 1], last, sets.tolerance)
    gain, option = 0.0, 0
    while options[option, 1] > gap:
        option += 1
    for index in range(dependant_count):
        child = dependants[index, 0]
        gain += choose(sets, walk, child, dependants[index, 1 if gap <= position[child] else 2])
    _shift(walk, source, gap - (gap > source))
    note_move(memberships, walk, variable)
    return gain + choose(sets, walk, variable, options[option, 0])
