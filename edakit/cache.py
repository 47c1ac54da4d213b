"""A bounded memory of evaluations, so that a solution is not paid for twice."""

import attrs
import numpy as np

from edakit.arrays import Flags, Floats, Integers, Words
from edakit.compiled import kernel
from edakit.storage import stored

MAX_NUMBERS = 2**25  # of outcomes, so that many constraints cannot fill the memory


@stored("cache", version_1="edakit.run.cache:Cache")
@attrs.define
class Cache:
    """Entries in order of arrival, known by `Space.keys`. When full, it drops the older half."""

    limit: int
    count: int = 0
    keys: Words = attrs.Factory(lambda: np.zeros((0, 2), np.uint64))
    outcomes: Floats = attrs.Factory(lambda: np.zeros((0, 2)))
    slots: Integers = attrs.Factory(lambda: np.zeros(1, np.int64))  # entry + 1, or 0 if free
    swept: int = 0  # how far `Novelty` has counted through the space

    def enter(self, keys: Words) -> tuple[Integers, Flags]:
        """Each key's row in `outcomes`, and whether that row is new and yet to be filled."""
        self.make_room(len(keys))
        entries, new = np.empty(len(keys), np.int64), np.empty(len(keys), np.bool_)
        self.count = _enter(keys, self.keys, self.slots, self.count, entries, new)
        return entries, new

    def unseen(self, keys: Words) -> Integers:
        """The rows that would cost an evaluation: neither remembered nor repeated."""
        rows = self.enter(keys)[1].nonzero()[0]
        self.count -= len(rows)
        withdraw(self.keys, self.slots, self.count, len(rows))
        return rows

    def make_room(self, needed: int) -> None:
        if self.count + needed <= len(self.keys):
            return
        width = self.outcomes.shape[1]
        limit = min(self.limit, max(MAX_NUMBERS // width, 1)) if width > 2 else self.limit
        kept = self.count if self.count < limit else limit // 2
        capacity = min(max(2 * kept, 1024), limit) + needed
        keys, outcomes = np.zeros((capacity, 2), np.uint64), np.zeros((capacity, width))
        keys[:kept] = self.keys[self.count - kept : self.count]
        outcomes[:kept] = self.outcomes[self.count - kept : self.count]
        self.keys, self.outcomes, self.count = keys, outcomes, kept
        self.slots = np.zeros(1 << (capacity * 3 // 2).bit_length(), np.int64)
        _index(self.keys, self.slots, kept)


@kernel
def _slot(keys: Words, slots: Integers, entry: int) -> int:
    """Where this entry's key stands in `slots`, or the free place where it would go."""
    mask = len(slots) - 1
    slot = int(np.int64(keys[entry, 0])) & mask
    while slots[slot]:
        other = slots[slot] - 1
        if keys[other, 0] == keys[entry, 0] and keys[other, 1] == keys[entry, 1]:
            break
        slot = (slot + 1) & mask
    return slot


@kernel
def _index(keys: Words, slots: Integers, count: int) -> None:
    for entry in range(count):
        slots[_slot(keys, slots, entry)] = entry + 1


@kernel
def withdraw(keys: Words, slots: Integers, first: int, count: int) -> None:
    """Take out the latest entries. Last first, so that no other key's path is broken."""
    for entry in range(first + count - 1, first - 1, -1):
        slots[_slot(keys, slots, entry)] = 0


@kernel
def claim(keys: Words, slots: Integers, entry: int) -> int:
    """Enter the key in row `entry`, unless an earlier entry has it. Gives the entry that has it."""
    slot = _slot(keys, slots, entry)
    if slots[slot] == 0:
        slots[slot] = entry + 1
    return int(slots[slot] - 1)


@kernel
def _enter(
    given: Words, keys: Words, slots: Integers, count: int, entries: Integers, new: Flags
) -> int:
    for row in range(len(given)):
        keys[count, 0], keys[count, 1] = given[row, 0], given[row, 1]
        entries[row] = claim(keys, slots, count)
        new[row] = entries[row] == count
        count += new[row]
    return count
