"""A network of categories that stands in for one with measurements, each cut into intervals."""

import math
from typing import NamedTuple

import numpy as np

from edakit.arrays import Floats
from edakit.dag import table_rows
from problems.bayesnet.data.bins import bin_labels, quantile_cuts
from problems.bayesnet.network.distributions.table import states_of
from problems.bayesnet.network.model import NetworkModel
from problems.bayesnet.network.probabilities import batches, cells_of, check_tables, table_shape
from problems.sheets import counted, listed

MAX_INTERVALS = 8
# Measurements get fewer intervals, down to two, to keep the tables within these sizes.
WANTED_CELLS = 20_000
WANTED_CELLS_IN_ALL = 2_000_000
SAMPLED_ROWS = 20_000  # an interval's share is then right to about 0.003
MAX_SAMPLED_CELLS = 20_000_000


class _Intervals(NamedTuple):
    cuts: Floats
    medians: Floats


def tabulate(network: NetworkModel, notices: list[str]) -> NetworkModel:
    """The intervals are about equally likely. A sample of fixed seed settles where they lie."""
    measured = [variable for variable, size in enumerate(network.sizes) if not size]
    if not measured:
        return network
    sample = network.sample(min(SAMPLED_ROWS, MAX_SAMPLED_CELLS // len(network.names)), seed=0)
    allowed, states = _allowed_intervals(network), list(network.states)
    intervals = {each: _intervals(sample.numbers(each), allowed[each]) for each in measured}
    for variable, own in intervals.items():
        states[variable] = tuple(bin_labels(own.cuts.tolist()))
    sizes = list(map(len, states))
    check_tables(network.names, sizes, network.parents)
    tables = [
        _table(network, child, cells_of(sample, family), intervals, sizes)
        for child, family in enumerate(network.parents)
    ]
    notices.append(
        f"cut {counted(len(measured), 'measurement')} into at most "
        f"{max(sizes[variable] for variable in measured)} intervals each, which weakens their "
        f"edges; a .json file keeps them as numbers: {listed([network.names[v] for v in measured])}"
    )
    return NetworkModel(network.names, states, network.parents, tables, imposed=network.imposed)


def _allowed_intervals(network: NetworkModel) -> list[int]:
    wanted = min(WANTED_CELLS, WANTED_CELLS_IN_ALL / len(network.names))
    allowed = [MAX_INTERVALS] * len(network.names)
    for child, family in enumerate(network.parents):
        sizes = [network.sizes[member] for member in (child, *family)]
        room = math.log(wanted) - sum(math.log(size) for size in sizes if size)
        most = max(2, int(math.exp(room / max(sizes.count(0), 1))))
        for member in (child, *family):
            allowed[member] = min(allowed[member], most)
    return allowed


def _intervals(values: Floats, most: int) -> _Intervals:
    cuts, ordered = np.array(quantile_cuts(values, np.ones(len(values)), most)), np.sort(values)
    ends = np.array([0, *np.searchsorted(ordered, cuts, side="right"), len(values)])
    return _Intervals(cuts, ordered[(ends[:-1] + ends[1:]) // 2])


def _table(
    network: NetworkModel,
    child: int,
    sampled: Floats,
    intervals: dict[int, _Intervals],
    sizes: list[int],
) -> Floats:
    """The child's distribution, averaged over the sampled parents of each configuration.

    Each configuration has one more row, at its intervals' medians, so that none is empty.
    """
    family, distribution = network.parents[child], network.distributions[child]
    if intervals.keys().isdisjoint([child, *family]):
        return network.tables[child]
    parent_sizes, table = [sizes[p] for p in family], np.zeros(table_shape(sizes, child, family))
    cut = {at: intervals[parent] for at, parent in enumerate(family) if parent in intervals}

    def probabilities(given: Floats) -> Floats:
        if child not in intervals:
            return np.asarray(distribution.probabilities(given))
        reached = distribution.cumulative(intervals[child].cuts, given)
        return np.asarray(np.diff(reached, prepend=0, append=1).clip(0))

    for rows in batches(len(table), sizes[child] + len(family)):
        given = states_of(rows, parent_sizes)
        for at, own in cut.items():
            given[:, at] = own.medians[given[:, at].astype(np.int64)]
        table[rows] = probabilities(given)
    for rows in batches(len(sampled) if cut else 0, sizes[child] + len(family)):
        codes = sampled[rows]
        for at, own in cut.items():
            codes[:, at] = np.searchsorted(own.cuts, codes[:, at])
        np.add.at(table, table_rows(codes, parent_sizes), probabilities(sampled[rows]))
    shares: Floats = table / table.sum(axis=1, keepdims=True)
    return shares
