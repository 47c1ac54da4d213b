"""What walks remember of families, since they meet the same ones again and again.

A family is a row: the number of its parents, and then they, in order. What a memo happens to hold
changes no result, and no count of work.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Flags, Floats, Integers, Words
from edakit.compiled import inner
from edakit.dag import Workspace, estimate_changes, family_hash, work_done

NONE = -1
SLOTS_A_VARIABLE, MAX_SLOTS = 4096, 2**20
ENTRIES_A_SLOT = 16
USUAL_VISITS = 4  # to a family, among which the work on it is shared
START, END, USED, WORK = range(4)


class Memo(NamedTuple):
    """Families by hash. A newer one takes an older one's slot."""

    keys: Words
    scores: Floats
    lists: NDArray[np.int32]  # slots x 3: its entries' START (or NONE) and END, and their work
    # By entry: a change that might pay.
    changes: NDArray[np.uint16]  # entries x 2: a variable, and its partner or else itself
    gains: NDArray[np.float32]  # estimates; negative once a change has been found not to pay
    counters: Integers  # the START and END of the last list, the entries USED, and nanoseconds
    # Scratch space.
    trial: Integers
    estimates: Floats
    partners: Integers


def new_memo(variables: int) -> Memo:
    slots = min(1 << (SLOTS_A_VARIABLE * variables).bit_length() - 1, MAX_SLOTS)
    return Memo(
        keys=np.zeros(slots, np.uint64),
        scores=np.empty(slots),
        lists=np.empty((slots, 3), np.int32),
        changes=np.empty((ENTRIES_A_SLOT * slots, 2), np.uint16),
        gains=np.empty(ENTRIES_A_SLOT * slots, np.float32),
        counters=np.zeros(4, np.int64),
        trial=np.empty(variables + 3, np.int64),
        estimates=np.empty(variables),
        partners=np.empty(variables, np.int64),
    )


@inner
def find(memo: Memo, child: int, family: Integers) -> np.uint64:
    """The family's slot. If that held another, it now has no score and no list."""
    key = family_hash(child, family[1 : 1 + family[0]])
    slot = key & np.uint64(len(memo.keys) - 1)
    if memo.keys[slot] != key:
        memo.keys[slot], memo.scores[slot], memo.lists[slot, START] = key, np.nan, NONE
    return np.uint64(slot)


@inner
def fill_list(
    memo: Memo, workspace: Workspace, free: Flags, child: int, family: Integers, slot: np.uint64
) -> None:
    """Score the family, and list its changes."""
    gains, partners, before = memo.estimates, memo.partners, work_done(workspace)
    parents = family[1 : 1 + family[0]]
    memo.scores[slot] = estimate_changes(workspace, child, parents, gains, partners)
    if memo.counters[USED] + len(gains) > len(memo.gains):
        memo.counters[USED] = 0
        for other in range(len(memo.keys)):
            memo.lists[other, START] = NONE
    start = end = memo.counters[USED]
    for variable in range(len(gains)):
        if gains[variable] > 0:
            partner = variable if partners[variable] == NONE else partners[variable]
            if free[variable] and free[partner]:
                memo.changes[end, 0], memo.changes[end, 1] = variable, partner
                memo.gains[end], end = gains[variable], end + 1
    work = (work_done(workspace) - before + len(gains)) // USUAL_VISITS + 50 + 4 * (end - start)
    memo.lists[slot, START], memo.lists[slot, END], memo.lists[slot, -1] = (
        start,
        end,
        min(work, 2**31 - 1),
    )
    memo.counters[USED] = end
