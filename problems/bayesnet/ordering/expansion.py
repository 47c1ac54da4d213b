"""To expand a parent set is to score it with each other variable added, and list the best."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Flags, Floats, Integers, Words
from edakit.dag import Counter, configurations, extension_scores, family_hash, family_score, inner
from problems.bayesnet.genome import Graph
from problems.bayesnet.ordering.parent_sets import ParentSets, Places, offer

LISTED_SINGLES = 30
LISTED = 4
LISTED_THAT_PRECEDE = 2


class Expanded(NamedTuple):
    """The sets that each variable has expanded, by hash. A newer one takes an older one's slot."""

    keys: Words
    ceilings: Floats  # the best extension that was left unlisted
    partners: Integers  # how many variables each has been paired with


class Growth(NamedTuple):
    """One round of looking for parent sets that suit an order."""

    sets: ParentSets
    expanded: Expanded
    required: Graph
    free: Flags
    max_parents: int
    position: Places
    generation: int


class Scratch(NamedTuple):
    parents: Integers
    scores: Floats
    gainers: Integers


def new_scratch(variables: int) -> Scratch:
    parents, gainers = np.empty((2, variables + 1), np.int64)
    return Scratch(parents, np.empty(variables), gainers)


@inner
def load(
    growth: Growth, child: int, members: NDArray[np.uint16], without: int, parents: Integers
) -> int:
    """Copy the required parents, then the free members but for number `without`; the size."""
    required, size = growth.required, 0
    for edge in range(required.starts[child], required.starts[child + 1]):
        parents[size], size = required.parents[edge], size + 1
    for place in range(len(members)):
        member = members[place]
        if member == len(growth.free) or size == growth.max_parents:
            break
        if place != without and growth.free[child, member]:
            parents[size], size = member, size + 1
    return size


@inner
def is_promising(growth: Growth, child: int, parents: Integers, to_beat: float) -> bool:
    """Whether expanding the set could list a new one that scores above `to_beat`."""
    key = family_hash(child, parents)
    slot = key % np.uint64(growth.expanded.keys.shape[1])
    unseen = growth.expanded.keys[child, slot] != key
    return bool(unseen or growth.expanded.ceilings[child, slot] > to_beat + growth.sets.tolerance)


@inner
def _find_gainers(
    growth: Growth, counter: Counter, scratch: Scratch, child: int, size: int, bar: float
) -> tuple[int, int]:
    """The variables that lift the set above `bar`: their number, and the work done."""
    sizes, parents, count = counter.data.sizes, scratch.parents[:size], 0
    fewest_parameters = 2 * configurations(sizes, parents) * (sizes[child] - 1)
    if size == growth.max_parents or -counter.rule.parameter_cost * fewest_parameters <= bar:
        return 0, 0
    work = extension_scores(counter, child, parents, scratch.scores)
    for variable in range(len(sizes)):
        scratch.gainers[count] = variable
        count += (scratch.scores[variable] > bar) & growth.free[child, variable]
    return count, work + len(sizes)


@inner
def _pop_best(scratch: Scratch, count: int) -> int:
    gainers, scores, best = scratch.gainers, scratch.scores, 0
    for index in range(count):
        if scores[gainers[index]] > scores[gainers[best]]:
            best = index
    winner, gainers[best] = gainers[best], gainers[count - 1]
    return int(winner)


@inner
def _keep_before(scratch: Scratch, count: int, position: Places, limit: int) -> tuple[int, float]:
    """Drop the gainers from `limit` on; how many are left, and the best score dropped."""
    kept, dropped = 0, -np.inf
    for gainer in scratch.gainers[:count]:
        if position[gainer] < limit:
            scratch.gainers[kept], kept = gainer, kept + 1
        else:
            dropped = max(dropped, scratch.scores[gainer])
    return kept, dropped


@inner
def expand(
    growth: Growth,
    counter: Counter,
    scratch: Scratch,
    child: int,
    size: int,
    limit: int,
    floor: float,
    extend: bool,
) -> tuple[int, int]:
    """List the set in `scratch` and, if `extend`, its best extensions; none below `floor`.

    A few are the best of all, and a few the best by a variable that stands before `limit`.
    Gives the work done, and the best rank that has changed.
    """
    sets, parents = growth.sets, scratch.parents
    score, left, work = family_score(counter, child, parents[:size]), 0, 0
    if extend:
        bar = max(score, floor) + sets.tolerance
        left, work = _find_gainers(growth, counter, scratch, child, size, bar)
    changed, ceiling, length = sets.scores.shape[1], -np.inf, size
    wanted, wanted_before = LISTED + 1 if size else LISTED_SINGLES, LISTED_THAT_PRECEDE
    while True:
        rank = -1
        if score >= floor:
            rank = offer(sets, child, parents[:length], score, growth.generation)
        work += 50 + left + sets.counts[child] * (2 if rank >= 0 else 1) // 2
        changed = min(changed, rank) if rank >= 0 else changed
        wanted -= rank >= 0 or length == size
        if wanted <= 0:
            left, dropped = _keep_before(
                scratch, left, growth.position, limit if wanted_before > 0 else 0
            )
            ceiling = max(ceiling, dropped)
        if not left:
            break
        gainer = parents[size] = _pop_best(scratch, left)
        score, length, left = scratch.scores[gainer], size + 1, left - 1
        wanted_before -= growth.position[gainer] < limit
    if extend and floor == -np.inf:
        key = family_hash(child, parents[:size])
        slot = key % np.uint64(growth.expanded.keys.shape[1])
        growth.expanded.keys[child, slot], growth.expanded.ceilings[child, slot] = key, ceiling
    return work + 500 + 2 * len(counter.data.counts), changed
