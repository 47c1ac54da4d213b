"""Counting row by row, in time and memory that do not grow with the number of configurations."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Floats, Integers, Words
from edakit.dag.bits import ONE, inner
from edakit.dag.data import Data
from edakit.dag.terms import term
from edakit.streams import STEP

LARGEST_KEY = 2.0**63


class Keys(NamedTuple):
    """A key for each row, equal for rows that agree on the variables seen so far."""

    of_row: Words
    owners: Words  # a hash table of keys plus one; zero between uses
    totals: Integers  # rows by key; zero between uses
    distinct: NDArray[np.uint64]


def new_keys(data: Data) -> Keys:
    rows = len(data.counts)
    # A sparse table seldom collides, but a large one leaves the processor's cache.
    slots = 1 << max(2 * rows, min(16 * rows, 2**16)).bit_length()
    return Keys(
        of_row=np.empty(rows, np.uint64),
        owners=np.zeros(slots, np.uint64),
        totals=np.zeros(slots, np.int64),
        distinct=np.empty(rows + 1, np.uint64),
    )


@inner
def _shrink(keys: Keys) -> float:
    """Replace each key by its slot in the hash table; the new bound on the keys."""
    of_row, owners, last = keys.of_row, keys.owners, np.uint64(len(keys.owners) - 1)
    for row in range(len(of_row)):
        key = of_row[row] + ONE
        slot = ((key ^ key >> np.uint64(29)) * STEP >> np.uint64(36)) & last
        while min(owners[slot], owners[slot] ^ key) != 0:  # taken, and by another: one branch
            slot = (slot + ONE) & last
        owners[slot], of_row[row] = key, slot
    for row in range(len(of_row)):
        owners[of_row[row]] = 0
    return float(len(owners))


@inner
def _append(data: Data, keys: Keys, bound: float, variable: int) -> float:
    """Make the keys, which are below `bound`, tell the states of `variable` apart too."""
    of_row, codes, size = keys.of_row, data.codes[variable], np.uint64(data.sizes[variable])
    if bound * size > LARGEST_KEY:
        bound = _shrink(keys)
    for row in range(len(of_row)):
        of_row[row] = of_row[row] * size + codes[row]
    return bound * float(size)


@inner
def _sum_terms(data: Data, keys: Keys, memo: Floats, prior: float) -> float:
    of_row, totals, distinct = keys.of_row, keys.totals, keys.distinct
    found, result = np.uint64(0), 0.0
    for row in range(len(of_row)):
        key = distinct[found] = of_row[row]
        found += np.uint64(totals[key] == 0)
        totals[key] += data.counts[row]
    for index in range(found):
        result += term(totals[distinct[index]], prior, data.n_log_n, memo)
        totals[distinct[index]] = 0
    return result


@inner
def fit_by_rows(
    data: Data, keys: Keys, memo: Floats, child: int, parents: Integers, prior: float
) -> float:
    """A family's score before its penalty."""
    for row in range(len(keys.of_row)):
        keys.of_row[row] = 0
    bound = 1.0
    for parent in parents:
        bound = _append(data, keys, bound, parent)
    if bound > len(keys.totals):
        bound = _shrink(keys)
    fit = -_sum_terms(data, keys, memo, prior * data.sizes[child])
    if _append(data, keys, bound, child) > len(keys.totals):
        _shrink(keys)
    return fit + _sum_terms(data, keys, memo, prior)
