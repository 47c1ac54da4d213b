"""Random subsamples of a long table, which grow for as long as the next one fits a time limit.

Each gets a draft: the whole work, with a short search. Its measured time tells what more rows
would take, so nothing here knows the cost of a row.
"""

from typing import NamedTuple

import attrs
import numpy as np

import edakit as ek
from problems.bayesnet.data.table import UNKNOWN, Table

FIRST_ROWS, FIRST_ROWS_A_VARIABLE = 1000, 20  # with fewer, the rows are not what takes the time
GROWTH = 4  # so that all the smaller drafts take a third of the time of the largest
MIN_GROWTH = 1.5  # less is not worth starting again for
MARGIN = 0.8  # of the time left, as a row takes longer once the table outgrows the caches
MIN_KNOWN = 10  # cells of each column, where it has so many


class Draft(NamedTuple):
    result: ek.Result
    seconds: float
    finishing: float
    """Of those, the seconds that its confidences and distributions took."""


def first_rows(table: Table) -> int:
    return max(FIRST_ROWS, FIRST_ROWS_A_VARIABLE * len(table.names))


def length(table: Table) -> int:
    """The rows to be worked on. Filling blanks makes so many rows of a count."""
    return len(table.codes) if table.is_complete else table.rows


def is_long(table: Table) -> bool:
    return length(table) > GROWTH * first_rows(table)


def subsample(table: Table, rows: int) -> Table:
    """About so many observations. The seed is fixed, so a resumed run gets the same ones."""
    counts = np.random.default_rng(0).binomial(table.row_counts, min(rows / table.rows, 1))
    for variable in np.flatnonzero((table.codes[counts > 0] != UNKNOWN).sum(axis=0) < MIN_KNOWN):
        known = np.flatnonzero(table.codes[:, variable] != UNKNOWN)
        known = known[:: max(len(known) // MIN_KNOWN, 1)]
        counts[known] = np.maximum(counts[known], 1)
    sample = table.take(counts > 0)
    return sample if table.counts is None else attrs.evolve(sample, counts=counts[counts > 0])


def next_rows(rows: int, most: int, draft: Draft, left: float) -> int:
    """After a draft on `rows`: `most` if all fit the seconds left, and `rows` if no more do."""
    # The network of the search that follows a draft has to be finished too.
    affordable = rows * MARGIN * left / (draft.seconds + draft.finishing)
    if affordable >= most:
        return most
    if affordable < MIN_GROWTH * rows:
        return rows
    return int(affordable if affordable < GROWTH**2 * rows else GROWTH * rows)
