"""The counts behind each edge, in a table that is small enough to read and to keep."""

from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Flags, Floats
from edakit.dag import Basis
from problems.bayesnet.data.skips import skipped_states
from problems.bayesnet.data.table import UNKNOWN, Table
from problems.bayesnet.network.distributions import NOT_APPLICABLE
from problems.bayesnet.network.equivalence import Arc
from problems.bayesnet.network.findings.records import CrossTable
from problems.bayesnet.network.probabilities import cells_of

MAX_GROUPS = 10
MIN_ROWS = 5  # that share a value or a mean, which would otherwise all but give them away
INTERVALS = 5  # for a measurement or a scale that has more values than that


class Groups(NamedTuple):
    names: tuple[str, ...]
    of_row: NDArray[np.int8]  # UNKNOWN for a blank, and where it was skipped
    is_skipped: Flags


def cross_tables(table: Table, arcs: Iterable[Arc]) -> tuple[CrossTable, ...]:
    row_counts, row_weights = table.row_counts, table.row_weights

    @cache
    def groups(variable: int) -> Groups:
        return groups_of(table, variable, MAX_GROUPS, INTERVALS)

    def cross_table(parent: int, child: int) -> CrossTable:
        down, across = groups(parent), groups(child)
        known = (down.of_row != UNKNOWN) & (across.of_row != UNKNOWN) & table.is_natural[:, child]
        rows, weights = down.of_row[known].astype(np.int64), row_weights[known]
        height, width = len(down.names), len(across.names)
        cells = np.bincount(rows * width + across.of_row[known], weights, height * width)
        cells = cells * (row_counts[known].sum() / (cells.sum() or 1))
        counts, means = cells.round().astype(np.int64).reshape(height, width).tolist(), None
        if not table.sizes[child]:
            found = group_means(table.numbers(child)[known], rows, weights, height).tolist()
            means = tuple(None if np.isnan(mean) else mean for mean in found)
        skipped = int(row_counts @ (down.is_skipped | across.is_skipped))
        return CrossTable(down.names, across.names, tuple(map(tuple, counts)), means, skipped)

    return tuple(cross_table(*arc) for arc in arcs)


def group_means(values: Floats, groups: NDArray[Any], weights: Floats, count: int) -> Floats:
    """NaN for a group that has no rows."""
    totals = np.bincount(groups, weights, count)
    return np.where(totals, np.bincount(groups, weights / totals[groups] * values, count), np.nan)


def groups_of(table: Table, variable: int, most: int, intervals: int) -> Groups:
    """A group for each answer, if there are at `most` so many."""
    states, cells = table.states[variable], cells_of(table, [variable])[:, 0]
    is_rule = skipped_states(table, variable)
    is_skipped = (cells == NOT_APPLICABLE) | np.isin(cells, np.flatnonzero(is_rule))
    known = ~np.isnan(cells) & ~is_skipped
    distinct = np.flatnonzero(~is_rule) if 0 < (~is_rule).sum() <= most else np.unique(cells[known])
    places = np.searchsorted(distinct, cells[known])
    counts = np.bincount(places, table.row_counts[known])

    def name(place: int) -> str:
        return states[int(distinct[place])] if states else f"{distinct[place]:.6g}"

    if len(distinct) <= most:
        group, names = np.arange(len(distinct)), [*map(name, range(len(distinct)))]
    elif states and variable not in table.ordered:
        kept = np.sort(np.argsort(-counts, kind="stable")[: most - 1])
        group = np.full(len(distinct), len(kept))
        group[kept] = np.arange(len(kept))
        names = [*map(name, kept), f"({len(distinct) - len(kept):,} others)"]
    else:
        group, firsts, lasts = _intervals(counts, intervals)
        if not states:
            shown, basis = np.union1d(firsts, lasts), Basis.of(distinct, counts, MIN_ROWS)
            distinct[shown] = basis.blurred(np.asarray(distinct[shown], np.float64))
        ends = zip(map(name, firsts), map(name, lasts), strict=True)
        names = [low if low == high else f"{low} to {high}" for low, high in ends]
    of_row = np.full(len(cells), UNKNOWN, np.int8)
    of_row[known] = group[places]
    return Groups(tuple(names), of_row, is_skipped)


def _intervals(counts: NDArray[Any], count: int) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Runs of values with about equal counts: each value's run, and each run's first and last."""
    middles = (counts.cumsum() - counts / 2) / counts.sum()
    runs = np.minimum((count * middles).astype(np.int64), count - 1)
    _, firsts, group = np.unique(runs, return_index=True, return_inverse=True)
    return group, firsts, np.append(firsts[1:], len(counts)) - 1
