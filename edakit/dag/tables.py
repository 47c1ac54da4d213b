"""Counting into a family's table, and drawing from it: for EBNA and for learned networks alike.

A table has a row for each configuration of the parents, the first parent changing slowest, and a
column for each state of the child. The kernels take it flat, and the data as variables x rows.
"""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edakit.arrays import Floats, Integers, Words
from edakit.compiled import kernel

Codes: TypeAlias = NDArray[Any]

MAX_CELLS = 2**27  # 1 GiB


@kernel
def locate(columns: Codes, sizes: Integers, child: int, parents: Integers, starts: Words) -> None:
    """For each row of the data, the first cell of the table's row that its parents select."""
    for row in range(len(starts)):
        starts[row] = 0
    stride = np.uint64(sizes[child])
    for place in range(len(parents) - 1, -1, -1):
        column = columns[parents[place]]
        for row in range(len(starts)):
            starts[row] += stride * np.uint64(column[row])
        stride *= np.uint64(sizes[parents[place]])


@kernel
def add_counts(table: Floats, starts: Words, states: Codes, weights: Floats) -> None:
    for row in range(len(starts)):
        table[starts[row] + np.uint64(states[row])] += weights[row]


@kernel
def add_draws(table: Floats, size: int, starts: Words, uniforms: Floats, states: Codes) -> None:
    """Turn numbers from 0 to 1, which are used up, into states, which must be 0 at first.

    It goes a state at a time down all the rows, so that the loop vectorises.
    """
    for state in range(size - 1):
        for row in range(len(starts)):
            uniforms[row] -= table[starts[row] + np.uint64(state)]
            states[row] += uniforms[row] >= 0


def table_rows(given: Codes, sizes: Sequence[int]) -> Integers:
    """For each row of the parents' states (rows x parents), the row of their child's table."""
    columns, rows = np.array(given.T, np.int32, order="C"), np.empty(len(given), np.uint64)
    locate(columns, np.array([*sizes, 1], np.int64), len(sizes), np.arange(len(sizes)), rows)
    return rows.view(np.int64)


def count_table(
    codes: Codes,
    sizes: ArrayLike,
    child: int,
    parents: Sequence[int],
    weights: ArrayLike | None = None,
) -> Floats:
    """The rows of `codes` (rows x variables), or their weights, added up by cell."""
    shape = np.asarray(sizes)[[*parents, child]].tolist()
    if math.prod(shape) > MAX_CELLS:
        raise ValueError(
            f"a table for variable {child} and its {len(parents)} parents "
            f"would be past the limit of {MAX_CELLS:,} cells"
        )
    table = np.zeros(math.prod(shape))
    weights = np.ones(len(codes)) if weights is None else np.array(weights, np.float64)
    starts = (table_rows(codes[:, list(parents)], shape[:-1]) * shape[-1]).view(np.uint64)
    add_counts(table, starts, codes[:, child].astype(np.int32), weights)
    return table.reshape(-1, shape[-1])


def draw_states(table: Floats, rows: Integers, uniforms: Floats) -> NDArray[np.int32]:
    """The state at which each number from 0 to 1 falls, in its own one of the table's `rows`."""
    states, exact = np.zeros(len(rows), np.int32), table / table.sum(axis=1, keepdims=True)
    starts = (rows * table.shape[1]).astype(np.uint64)
    add_draws(exact.ravel(), table.shape[1], starts, np.array(uniforms, np.float64), states)
    return states
