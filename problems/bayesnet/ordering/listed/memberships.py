"""An index of the parent sets, which lets a move pass over most of them with one AND each."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Integers, Words
from edakit.compiled import ONE, inner, kernel
from problems.bayesnet.ordering.listed.parent_sets import ParentSets, latest_member, size_of
from problems.bayesnet.ordering.traversal import Places

WATCHED = 64  # the bits of a mask


class Memberships(NamedTuple):
    """Where each variable is a member: a run of ascending ranks for each child that lists it.

    A child watches the first 64 variables in its sets, and has a bit for each in its masks.
    """

    watched: NDArray[np.uint16]  # child x bit
    watched_counts: Integers
    masks: Words  # child x rank
    first_run: Integers  # by variable
    children: NDArray[np.uint32]  # by run
    bits: Words  # by run: the variable's bit for this child, or zero
    first_entry: NDArray[np.uint32]  # by run
    ranks: NDArray[np.uint16]  # by entry
    others: Words  # by entry: the mask, less the run's own bit


def index_memberships(sets: ParentSets) -> Memberships:
    """Two passes: one counts each variable's runs and entries, and one writes them."""
    variables = len(sets.counts)
    cursors = np.zeros((2, variables + 1), np.int64)
    for _ in range(2):
        runs, entries = cursors.sum(axis=1)
        cursors = cursors.cumsum(axis=1) - cursors
        memberships = Memberships(
            watched=np.empty((variables, WATCHED), np.uint16),
            watched_counts=np.zeros(variables, np.int64),
            masks=np.empty(sets.scores.shape, np.uint64),
            first_run=cursors[0].copy(),
            children=np.empty(runs, np.uint32),
            bits=np.empty(runs, np.uint64),
            first_entry=np.full(runs + 1, entries, np.uint32),
            ranks=np.empty(entries, np.uint16),
            others=np.empty(entries, np.uint64),
        )
        last_child, bit_of = np.full(variables, -1), np.empty(variables, np.uint64)
        _index(sets, memberships, cursors[0], cursors[1], last_child, bit_of)
    return memberships


@kernel
def _index(
    sets: ParentSets,
    memberships: Memberships,
    next_run: Integers,
    next_entry: Integers,
    last_child: Integers,
    bit_of: Words,
) -> None:
    writing = len(memberships.ranks) > 0
    for child in range(len(sets.counts)):
        for rank in range(sets.counts[child]):
            members, mask = sets.members[child, rank, : size_of(sets, child, rank)], np.uint64(0)
            for member in members:
                if last_child[member] != child:
                    run, last_child[member] = next_run[member], child
                    bit_of[member], next_run[member] = _watch(memberships, child, member), run + 1
                    if writing:
                        memberships.children[run], memberships.bits[run] = child, bit_of[member]
                        memberships.first_entry[run] = next_entry[member]
                mask |= bit_of[member]
            memberships.masks[child, rank] = mask
            for member in members:
                entry, next_entry[member] = next_entry[member], next_entry[member] + 1
                if writing:
                    memberships.ranks[entry], memberships.others[entry] = (
                        rank,
                        mask & ~bit_of[member],
                    )


@inner
def _watch(memberships: Memberships, child: int, member: np.uint16) -> np.uint64:
    count = memberships.watched_counts[child]
    if count == WATCHED:
        return np.uint64(0)
    memberships.watched[child, count], memberships.watched_counts[child] = member, count + 1
    return ONE << np.uint64(count)


@inner
def watched_from(memberships: Memberships, position: Places, child: int, limit: int) -> np.uint64:
    """The mask of the child's watched variables that stand at `limit` or after."""
    watched, mask = memberships.watched[child], np.uint64(0)
    for index in range(memberships.watched_counts[child]):
        mask |= np.uint64(position[watched[index]] >= limit) << np.uint64(index)
    return mask


@inner
def first_allowed(
    sets: ParentSets,
    memberships: Memberships,
    position: Places,
    child: int,
    first: int,
    limit: int,
    barred: np.uint64,
) -> int:
    """The best set from rank `first` on that is wholly before `limit`; -1 if none.

    `barred` is a mask of variables that are known not to be.
    """
    masks = memberships.masks[child, first : sets.counts[child]]
    for index in range(len(masks)):
        if (
            not masks[index] & barred
            and latest_member(sets, position, child, first + index) < limit
        ):
            return first + index
    return -1
