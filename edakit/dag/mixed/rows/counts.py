"""The fit of a category's table, by counting its rows."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Flags, Floats, Integers
from edakit.compiled import inner
from edakit.dag.mixed.terms import Dictionary
from edakit.dag.mixed.variables import Category

MAX_CELLS_A_ROW, MAX_CELLS = 64, 2**24  # a larger table costs more than any fit can gain


class Counts(NamedTuple):
    codes: NDArray[np.uint16]  # variables x rows; the size where one does not apply
    sizes: Integers  # 0 for a number
    weights: Floats  # row sets x rows
    is_counted: Flags  # by variable: a category
    options: Integers  # row sets x variables: its states, and one more if it is skipped in the set


class Tally(NamedTuple):
    """Scratch space."""

    keys: NDArray[np.uint32]  # by row
    cells: Floats  # zero between uses, as is the next
    totals: Floats
    seen: NDArray[np.uint32]


def counts_of(dictionary: Dictionary) -> Counts:
    variables, weights = dictionary.variables, dictionary.weights
    sizes = np.array([each.size if isinstance(each, Category) else 0 for each in variables])
    codes = np.zeros((len(variables), len(weights) * sizes.any()), np.uint16)
    for number in np.flatnonzero(sizes).tolist():
        codes[number] = np.nan_to_num(variables[number].values, nan=sizes[number])
    sets = np.array([first.is_own for first in dictionary.firsts])
    absent = np.array([np.packbits(~each.applies) for each in variables])
    is_skipped = np.array([(own & absent).any(axis=1) for own in np.packbits(sets, axis=1)])
    return Counts(codes, sizes, weights * sets, sizes > 0, sizes + is_skipped)


def new_tally(counts: Counts) -> Tally:
    rows = counts.codes.shape[1]
    cells = max(min(MAX_CELLS_A_ROW * rows, MAX_CELLS), 2**16)
    keys, seen = np.empty((2, rows + 1), np.uint32)
    return Tally(keys[:rows], np.zeros(cells), np.zeros(cells), seen)


@inner
def table_fit(
    counts: Counts, tally: Tally, row_set: int, child: int, parents: Integers
) -> tuple[float, float, float]:
    """Given the parents that are counted: the log-likelihood, the parameters, and those seen."""
    keys, size, weights = tally.keys, counts.sizes[child], counts.weights[row_set]
    cells, own = float(size), counts.codes[child]
    for row in range(len(keys)):
        keys[row] = min(own[row], np.uint16(size - 1))
    for parent in parents:
        if counts.is_counted[parent]:
            options = counts.options[row_set, parent]
            if cells * options <= len(tally.cells):
                codes, stride, last = counts.codes[parent], np.uint32(cells), np.uint16(options - 1)
                for row in range(len(keys)):
                    keys[row] += stride * min(codes[row], last)
            cells = min(cells * options, 1e280)
    found = np.uint64(0)
    for row in range(len(keys)):
        key = tally.seen[found] = keys[row]
        found += np.uint64((tally.cells[key] == 0) & (weights[row] > 0))
        tally.cells[key] += weights[row]
    for key in tally.seen[:found]:
        tally.totals[key // size] += tally.cells[key]
    fit = seen = 0.0
    for key in tally.seen[:found]:
        count, total = tally.cells[key], tally.totals[key // size]
        fit += count * math.log(count) - (total * math.log(total) if total else 0.0)
        seen += min(count, 1.0) - min(total, 1.0)
        tally.cells[key] = tally.totals[key // size] = 0.0
    return fit, cells / size * (size - 1), seen
