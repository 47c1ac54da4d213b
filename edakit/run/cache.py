"""A bounded memory of evaluations, so that a solution is not paid for twice."""

import attrs
import numpy as np

from edakit.arrays import Flags, Floats, Integers, Solutions, Words
from edakit.compiled import kernel
from edakit.streams import STEP, mix


@attrs.define
class Cache:
    """Entries in order of arrival, known by a 128-bit hash. When full, it drops the older half."""

    limit: int
    count: int = 0
    keys: Words = attrs.Factory(lambda: np.zeros((0, 2), np.uint64))
    outcomes: Floats = attrs.Factory(lambda: np.zeros((0, 2)))
    slots: Integers = attrs.Factory(lambda: np.zeros(1, np.int64))  # entry + 1, or 0 if free

    def enter(self, solutions: Solutions) -> tuple[Integers, Flags]:
        """Each solution's row in `outcomes`, and whether that row is new and yet to be filled."""
        if self.count + len(solutions) > len(self.keys):
            self._make_room(len(solutions))
        entries, new = np.empty(len(solutions), np.int64), np.empty(len(solutions), np.bool_)
        self.count = _enter(solutions, self.keys, self.slots, self.count, entries, new)
        return entries, new

    def _make_room(self, needed: int) -> None:
        kept = self.count if self.count < self.limit else self.limit // 2
        capacity = min(max(2 * kept, 1024), self.limit) + needed
        keys, outcomes = np.zeros((capacity, 2), np.uint64), np.zeros((capacity, 2))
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
def _enter(
    solutions: Solutions, keys: Words, slots: Integers, count: int, entries: Integers, new: Flags
) -> int:
    for row in range(len(solutions)):
        first = second = np.uint64(0)
        for variable in range(solutions.shape[1]):
            word = mix(np.uint64(variable * 65536 + solutions[row, variable] + 1) * STEP)
            first += word
            second += mix(word)
        keys[count, 0], keys[count, 1] = first, second
        slot = _slot(keys, slots, count)
        new[row] = slots[slot] == 0
        if new[row]:
            count += 1
            slots[slot] = count
        entries[row] = slots[slot] - 1
    return count
