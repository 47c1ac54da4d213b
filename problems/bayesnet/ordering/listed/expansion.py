"""To expand a parent set is to score it with each other variable added, and list the best."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Flags, Floats, Integers, Words
from edakit.compiled import inner
from edakit.dag import Workspace, extension_bound, family_hash
from edakit.storage import stored
from problems.bayesnet.ordering.listed.parent_sets import ParentSets, offer
from problems.bayesnet.ordering.traversal import Places
from problems.bayesnet.space.genome import Graph

# How many extensions an expansion lists. Single parents are the seeds of all larger sets, so many
# are kept; beyond them, longer lists slow every move of the order search.
LISTED_SINGLES = 30
LISTED = 4
LISTED_THAT_PRECEDE = 2  # more, which suit the current order and so can be used at once


@stored("order-search.expanded", version_1="problems.bayesnet.ordering.expansion:Expanded")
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
def can_grow(
    growth: Growth, workspace: Workspace, child: int, parents: Integers, bar: float
) -> bool:
    """Whether there is room for another parent, and it might lift the score above `bar`."""
    return len(parents) < growth.max_parents and extension_bound(workspace, child, parents) > bar


@inner
def find_gainers(growth: Growth, scratch: Scratch, child: int, bar: float) -> int:
    """Gather the free variables whose extensions score above `bar`, and count them."""
    count = 0
    for variable in range(len(scratch.scores)):
        scratch.gainers[count] = variable
        count += (scratch.scores[variable] > bar) & growth.free[child, variable]
    return count


@inner
def note_expanded(growth: Growth, child: int, parents: Integers, ceiling: float) -> None:
    key = family_hash(child, parents)
    slot = key % np.uint64(growth.expanded.keys.shape[1])
    growth.expanded.keys[child, slot], growth.expanded.ceilings[child, slot] = key, ceiling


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
def list_best(
    growth: Growth, scratch: Scratch, child: int, size: int, score: float, left: int, limit: int
) -> tuple[int, int, float]:
    """List the set in `scratch`, and its best extensions by the `left` gainers.

    A few are the best of all, and a few the best by a variable that stands before `limit`.
    Gives the work done, the best rank that has changed, and the best score left unlisted.
    """
    sets, parents, work = growth.sets, scratch.parents, 0
    changed, ceiling, length = sets.scores.shape[1], -np.inf, size
    wanted, wanted_before = LISTED + 1 if size else LISTED_SINGLES, LISTED_THAT_PRECEDE
    while True:
        rank = -1
        if score > -np.inf:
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
    return work, changed, ceiling
