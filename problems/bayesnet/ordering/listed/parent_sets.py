"""Each variable's scored parent sets, best first."""

from typing import NamedTuple

import numpy as np

from edakit.arrays import Floats, Integers, Words
from edakit.compiled import bit, inner
from edakit.storage import stored
from problems.bayesnet.ordering.traversal import Families, Places

QUAD = 4
"""Members are tested four at a time, which saves more in branches than it costs."""


@stored("order-search.parent-sets", version_1="problems.bayesnet.ordering.parent_sets:ParentSets")
class ParentSets(NamedTuple):
    """Arrays of variables x ranks. A variable's last set is its required parents alone.

    The padding of members stands for a variable whose position is always -1.
    """

    members: Families  # variables x ranks x places
    scores: Floats
    signatures: Words  # a bit for each member, modulo 64
    last_used: Places  # a generation
    counts: Integers
    tolerance: float  # scores closer than this differ by rounding alone


def new_parent_sets(
    variables: int, capacity: int, most_members: int, tolerance: float
) -> ParentSets:
    shape = (variables, capacity)
    return ParentSets(
        members=np.zeros((*shape, QUAD * max(1, -(-most_members // QUAD))), np.uint16),
        scores=np.zeros(shape),
        signatures=np.zeros(shape, np.uint64),
        last_used=np.zeros(shape, np.int32),
        counts=np.zeros(variables, np.int64),
        tolerance=tolerance,
    )


@inner
def latest_member(sets: ParentSets, position: Places, child: int, rank: int) -> int:
    """The position of a set's last member in the order; -1 for the empty set."""
    members, latest, at = sets.members[np.uint64(child), np.uint64(rank)], -1, 0
    while True:
        first = max(position[members[at]], position[members[at + 1]])
        latest = max(latest, first, position[members[at + 2]], position[members[at + 3]])
        at += QUAD
        if at == len(members) or members[at] == len(sets.counts):
            return latest


@inner
def size_of(sets: ParentSets, child: int, rank: int) -> int:
    members, size = sets.members[child, rank], 0
    while size < len(members) and members[size] != len(sets.counts):
        size += 1
    return size


@inner
def _is_subset(sets: ParentSets, child: int, rank: int, parents: Integers) -> bool:
    found, size = 0, size_of(sets, child, rank)
    for member in sets.members[child, rank, :size]:
        for parent in parents:
            found += member == parent
    return found == size


@inner
def _copy(sets: ParentSets, child: int, source: int, target: int) -> None:
    row, old, new = np.uint64(child), np.uint64(source), np.uint64(target)
    for place in range(sets.members.shape[2]):
        sets.members[row, new, place] = sets.members[row, old, place]
    sets.scores[row, new] = sets.scores[row, old]
    sets.signatures[row, new] = sets.signatures[row, old]
    sets.last_used[row, new] = sets.last_used[row, old]


@inner
def _stalest(sets: ParentSets, child: int) -> int:
    """The set to forget: of those unused for longest, the worst. The last one must stay."""
    last_used = sets.last_used[child, : sets.counts[child] - 1]
    oldest = last_used[0]
    for rank in range(len(last_used)):
        oldest = min(oldest, last_used[rank])
    rank = len(last_used) - 1
    while last_used[rank] != oldest:
        rank -= 1
    return rank


@inner
def offer(sets: ParentSets, child: int, parents: Integers, score: float, generation: int) -> int:
    """List a set and give its rank, or -1 if it or a subset that scores as high is listed."""
    signature, rank, free = np.uint64(0), 0, sets.counts[child]
    for parent in parents:
        signature |= bit(parent)
    scores, signatures = sets.scores[child, :free], sets.signatures[child]
    while rank < free and scores[rank] >= score - sets.tolerance:
        if not signatures[rank] & ~signature and _is_subset(sets, child, rank, parents):
            return -1
        rank += 1
    if free == sets.scores.shape[1]:
        free = _stalest(sets, child)
        rank -= free < rank
    else:
        sets.counts[child] += 1
    while free != rank:
        neighbour = free + 1 if free < rank else free - 1
        _copy(sets, child, neighbour, free)
        free = neighbour
    for place in range(sets.members.shape[2]):
        sets.members[child, rank, place] = (
            parents[place] if place < len(parents) else len(sets.counts)
        )
    sets.scores[child, rank], sets.signatures[child, rank] = score, signature
    sets.last_used[child, rank] = generation
    return rank
