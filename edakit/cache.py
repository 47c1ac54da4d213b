"""A bounded memory of evaluations, so that a solution is not paid for twice."""

import attrs
import numpy as np

from edakit.arrays import Flags, Floats, Integers, Solutions, Words
from edakit.compiled import STEP, below, kernel, mix, streams
from edakit.spaces import Space
from edakit.storage import stored

# So many random changes in vain mean that the space is nearly full, and a sweep is quicker.
LONGEST_WALK = 64


@stored("cache", version_1="edakit.run.cache:Cache")
@attrs.define
class Cache:
    """Entries in order of arrival, known by a 128-bit hash. When full, it drops the older half."""

    limit: int
    count: int = 0
    keys: Words = attrs.Factory(lambda: np.zeros((0, 2), np.uint64))
    outcomes: Floats = attrs.Factory(lambda: np.zeros((0, 2)))
    slots: Integers = attrs.Factory(lambda: np.zeros(1, np.int64))  # entry + 1, or 0 if free
    swept: int = 0  # how far `renew` has counted through the space

    def enter(self, solutions: Solutions) -> tuple[Integers, Flags]:
        """Each solution's row in `outcomes`, and whether that row is new and yet to be filled."""
        self._make_room(len(solutions))
        entries, new = np.empty(len(solutions), np.int64), np.empty(len(solutions), np.bool_)
        self.count = _enter(solutions, self.keys, self.slots, self.count, entries, new)
        return entries, new

    def unseen(self, solutions: Solutions) -> Integers:
        """The rows that would cost an evaluation: neither remembered nor repeated."""
        rows = self.enter(solutions)[1].nonzero()[0]
        self.count -= len(rows)
        _withdraw(self.keys, self.slots, self.count, len(rows))
        return rows

    def renew(self, solutions: Solutions, space: Space, rng: np.random.Generator) -> None:
        """Change each row, a random variable at a time, until it is unseen or nothing is left."""
        self._make_room(len(solutions))
        full, stream = int(min(space.size, self.count + len(solutions))), streams(rng, 1)[0]
        self.swept = _renew(
            solutions, space.sizes, self.keys, self.slots, self.count, full, self.swept, stream
        )

    def _make_room(self, needed: int) -> None:
        if self.count + needed <= len(self.keys):
            return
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
def _withdraw(keys: Words, slots: Integers, first: int, count: int) -> None:
    """Take out the latest entries. Last first, so that no other key's path is broken."""
    for entry in range(first + count - 1, first - 1, -1):
        slots[_slot(keys, slots, entry)] = 0


@kernel
def _entry(solution: Solutions, keys: Words, slots: Integers, count: int) -> int:
    """The solution's entry: `count` itself, if it is new and has just been given that one."""
    first = second = np.uint64(0)
    for variable in range(len(solution)):
        word = mix(np.uint64(variable * 65536 + solution[variable] + 1) * STEP)
        first += word
        second += mix(word)
    keys[count, 0], keys[count, 1] = first, second
    slot = _slot(keys, slots, count)
    if slots[slot] == 0:
        slots[slot] = count + 1
    return int(slots[slot] - 1)


@kernel
def _enter(
    solutions: Solutions, keys: Words, slots: Integers, count: int, entries: Integers, new: Flags
) -> int:
    for row in range(len(solutions)):
        entries[row] = _entry(solutions[row], keys, slots, count)
        new[row] = entries[row] == count
        count += new[row]
    return count


@kernel
def _renew(
    solutions: Solutions,
    sizes: Integers,
    keys: Words,
    slots: Integers,
    count: int,
    full: int,
    swept: int,
    stream: Words,
) -> int:
    for row in range(full - count):
        solution, steps = solutions[row], 0
        while _entry(solution, keys, slots, count + row) != count + row:
            steps += 1
            if steps <= LONGEST_WALK:
                variable = below(stream, len(sizes))
                step = 1 + below(stream, sizes[variable] - 1)
                solution[variable] = (solution[variable] + step) % sizes[variable]
            else:
                _spell(swept, sizes, solution)
                swept += 1
    _withdraw(keys, slots, count, full - count)
    return swept


@kernel
def _spell(number: int, sizes: Integers, solution: Solutions) -> None:
    """Write the solution that has this number, with the variables as its digits."""
    for variable in range(len(sizes)):
        solution[variable] = number % sizes[variable]
        number //= sizes[variable]
