"""Counting row by row, in time and memory that do not grow with the number of configurations."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Integers, Words
from edakit.compiled import ONE, STEP, as_int64, inner, popcount
from edakit.dag.counting.data import Data
from edakit.dag.counting.terms import Terms, term

MAX_KEY = 2.0**63  # past it, keys are renumbered so that they stay within 64 bits
MAX_DIGIT = 2**16  # AVX2 multiplies sixteen such numbers at once, and has no 64-bit product
ROW_WORK = 10  # in rough nanoseconds, for a family of many cells


class Keys(NamedTuple):
    """A key for each row, equal for rows that agree on the variables seen so far."""

    of_row: Words
    digits: NDArray[np.uint16]  # the latest few variables, which are not yet in the keys
    owners: Words  # a hash table of keys plus one; zero between uses
    totals: Integers  # rows by slot; zero between uses
    slots: Words  # those in use
    cell_counts: Integers


def new_keys(data: Data) -> Keys:
    rows = len(data.counts)
    # A sparse table seldom collides, but a large one leaves the processor's cache.
    slots = 1 << max(2 * rows, min(16 * rows, 2**16)).bit_length()
    return Keys(
        of_row=np.empty(rows, np.uint64),
        digits=np.zeros(rows, np.uint16),
        owners=np.zeros(slots, np.uint64),
        totals=np.zeros(slots, np.int64),
        slots=np.empty(rows + 1, np.uint64),
        cell_counts=np.empty(rows, np.int64),
    )


@inner
def claim_slot(owners: Words, key: np.uint64) -> np.uint64:
    last = np.uint64(len(owners) - 1)
    slot = key * STEP >> np.uint64(64 - popcount(last))
    while min(owners[slot], owners[slot] ^ (key + ONE)) != 0:  # taken, and by another key
        slot = (slot + ONE) & last
    owners[slot] = key + ONE
    return slot


@inner
def _append(keys: Keys, bound: float, radix: int) -> float:
    """Append the digits, which are below `radix`, to the keys below `bound`; the new bound."""
    of_row, digits = keys.of_row, keys.digits
    if bound * radix > MAX_KEY:
        for row in range(len(of_row)):
            of_row[row] = claim_slot(keys.owners, of_row[row])
        for row in range(len(of_row)):
            keys.owners[of_row[row]] = 0
        bound = len(keys.owners)
    for row in range(len(of_row)):
        of_row[row] = of_row[row] * np.uint64(radix) + digits[row] if bound > 1 else digits[row]
    return bound * radix


@inner
def _merge(keys: Keys, counts: Integers, bound: float) -> int:
    """Add up the counts of equal keys. Leaves the distinct keys first, with their `cell_counts`."""
    of_row, owners, totals, slots = keys.of_row, keys.owners, keys.totals, keys.slots
    hashed, found = bound > len(totals), np.uint64(0)
    for row in range(len(counts)):
        if not counts[row]:
            continue
        slot = slots[found] = claim_slot(owners, of_row[row]) if hashed else of_row[row]
        found += np.uint64(totals[slot] == 0)
        totals[slot] += counts[row]
    for index in range(found):
        slot = of_row[index] = slots[index]
        keys.cell_counts[index], totals[slot] = totals[slot], 0
        if hashed:
            of_row[index], owners[slot] = owners[slot] - ONE, 0
    return as_int64(found)


@inner
def _sum_terms(counts: Integers, prior: float, terms: Terms) -> float:
    total = 0.0
    for index in range(len(counts)):
        total += term(terms, counts[index], prior)
    return total


@inner
def fit_by_rows(
    data: Data, keys: Keys, terms: Terms, child: int, parents: Integers, prior: float
) -> float:
    """A family's score before its penalty."""
    size, child_bits, digits = data.sizes[child], 0, keys.digits
    while 1 << child_bits < size:
        child_bits += 1
    bound, radix = 1.0, 1
    for place in range(len(parents) + 1):  # the child comes last, in bits of its own
        variable = parents[place] if place < len(parents) else child
        states = data.sizes[variable] if place < len(parents) else 1 << child_bits
        if radix * states > MAX_DIGIT:
            bound, radix = _append(keys, bound, radix), 1
        codes, factor = data.codes[variable], np.uint16(states if radix > 1 else 0)
        for row in range(len(digits)):
            digits[row] = digits[row] * factor + codes[row]
        radix *= states
    bound = _append(keys, bound, radix)
    cells = keys.cell_counts[: _merge(keys, data.own_counts[data.row_set[child]], bound)]
    fit = _sum_terms(cells, prior, terms)
    for cell in range(len(cells)):
        keys.of_row[cell] >>= np.uint64(child_bits)
    observed = keys.cell_counts[: _merge(keys, cells, bound / (1 << child_bits))]
    return fit - _sum_terms(observed, prior * size, terms)
