"""The counts behind each edge, in a table that is small enough to read and to keep."""

from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from problems.bayesnet.data.table import UNKNOWN, Table
from problems.bayesnet.network.equivalence import Arc
from problems.bayesnet.network.findings.records import CrossTable

MAX_GROUPS = 10
INTERVALS = 5  # for a measurement or a scale that has more values than that


class Groups(NamedTuple):
    names: tuple[str, ...]
    of_row: NDArray[np.int8]  # UNKNOWN for a blank


def cross_tables(table: Table, arcs: Iterable[Arc]) -> tuple[CrossTable, ...]:
    row_counts, row_weights = table.row_counts, table.row_weights

    @cache
    def groups(variable: int) -> Groups:
        return _groups(table, variable)

    def cross_table(parent: int, child: int) -> CrossTable:
        down, across = groups(parent), groups(child)
        known = (down.of_row != UNKNOWN) & (across.of_row != UNKNOWN)
        rows, weights = down.of_row[known].astype(np.int64), row_weights[known]
        height, width = len(down.names), len(across.names)
        cells = np.bincount(rows * width + across.of_row[known], weights, height * width)
        cells = cells * (row_counts[known].sum() / (cells.sum() or 1))
        counts, means = cells.round().astype(np.int64).reshape(height, width), None
        if not table.sizes[child]:
            totals = np.bincount(rows, weights, height)
            shares = weights / np.where(totals, totals, 1)[rows]
            found = np.bincount(rows, shares * table.numbers(child)[known], height).tolist()
            means = tuple(
                mean if total else None for mean, total in zip(found, totals, strict=True)
            )
        return CrossTable(down.names, across.names, tuple(map(tuple, counts.tolist())), means)

    return tuple(cross_table(*arc) for arc in arcs)


def _groups(table: Table, variable: int) -> Groups:
    states, codes = table.states[variable], table.codes[:, variable]
    if 0 < len(states) <= MAX_GROUPS:
        return Groups(states, codes.astype(np.int8))
    known = codes != UNKNOWN
    values = (codes if states else table.numbers(variable))[known]
    distinct, places = np.unique(values, return_inverse=True)
    counts = np.bincount(places, table.row_counts[known])

    def name(place: int) -> str:
        return states[distinct[place]] if states else f"{distinct[place]:.6g}"

    if len(distinct) <= MAX_GROUPS:
        group, names = np.arange(len(distinct)), [*map(name, range(len(distinct)))]
    elif states and variable not in table.ordered:
        kept = np.sort(np.argsort(-counts, kind="stable")[: MAX_GROUPS - 1])
        group = np.full(len(distinct), len(kept))
        group[kept] = np.arange(len(kept))
        names = [*map(name, kept), f"({len(distinct) - len(kept):,} others)"]
    else:
        group, firsts, lasts = _intervals(counts)
        ends = zip(map(name, firsts), map(name, lasts), strict=True)
        names = [low if low == high else f"{low} to {high}" for low, high in ends]
    of_row = np.full(len(codes), UNKNOWN, np.int8)
    of_row[known] = group[places]
    return Groups(tuple(names), of_row)


def _intervals(counts: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Runs of values with about equal counts: each value's run, and each run's first and last."""
    middles = (counts.cumsum() - counts / 2) / counts.sum()
    runs = np.minimum((INTERVALS * middles).astype(np.int64), INTERVALS - 1)
    _, firsts, group = np.unique(runs, return_index=True, return_inverse=True)
    return group, firsts, np.append(firsts[1:], len(counts)) - 1
