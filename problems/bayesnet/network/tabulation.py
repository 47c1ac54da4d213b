"""A network of categories that stands in for one with measurements, each cut into intervals."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from edakit.arrays import Floats, Integers
from edakit.dag import table_rows
from problems.bayesnet.data.bins import bin_labels, quantile_cuts
from problems.bayesnet.data.skips import NOT_APPLICABLE, Skip, label_of, rules_of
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
    """Of each interval; and then `NOT_APPLICABLE`, if the measurement can be skipped."""

    def codes(self, values: Floats) -> Integers:
        return np.asarray(np.searchsorted(self.cuts, values) + (values == NOT_APPLICABLE))


def tabulate(network: NetworkModel, notices: list[str]) -> NetworkModel:
    """The intervals are about equally likely. A sample of fixed seed settles where they lie."""
    measured = [variable for variable, size in enumerate(network.sizes) if not size]
    if not measured:
        return network
    network.check_static("have its measurements cut into intervals: save it as .json")
    sample = network.sample(min(SAMPLED_ROWS, MAX_SAMPLED_CELLS // len(network.names)), seed=0)
    allowed, states = _allowed_intervals(network), list(network.states)
    intervals = {
        each: _intervals(network, each, sample.numbers(each), allowed[each]) for each in measured
    }
    for variable, own in intervals.items():
        states[variable] = tuple(bin_labels(own.cuts.tolist()))
        if own.medians[-1] == NOT_APPLICABLE:
            states[variable] += (label_of(rules_of(network.skips, variable)),)
    sizes = list(map(len, states))
    check_tables(network.names, sizes, network.parents)
    tables = [
        _table(network, child, cells_of(sample, family), intervals, sizes)
        for child, family in enumerate(network.parents)
    ]
    notices.append(
        f"cut {counted(len(measured), 'measurement')} into at most "
        f"{max(len(own.cuts) + 1 for own in intervals.values())} intervals each, which weakens "
        "their edges; a .json file keeps them as numbers: "
        f"{listed([network.names[v] for v in measured])}"
    )
    skips = [
        _on_intervals(skip, intervals[skip.filter]) if skip.filter in intervals else skip
        for skip in network.skips
    ]
    return NetworkModel(
        network.names, states, network.parents, tables, imposed=network.imposed, skips=skips
    )


def _on_intervals(skip: Skip, intervals: _Intervals) -> Skip:
    """It covers the intervals that it covered whole."""
    ends = np.array([-math.inf, *intervals.cuts, math.inf])
    states = np.flatnonzero((ends[1:] <= skip.below) | (ends[:-1] >= skip.above))
    return skip._replace(states=tuple(states.tolist()), below=-math.inf, above=math.inf)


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


def _intervals(network: NetworkModel, variable: int, values: Floats, most: int) -> _Intervals:
    """The cuts of the rules that it filters come first, so that those stay sharp."""
    ordered = np.sort(values[values != NOT_APPLICABLE])
    if not len(ordered):  # too rarely asked for the sample
        ordered = np.array(network.distributions[variable].typical[:1] or [0.0])
    own = [
        end for skip in network.skips if skip.filter == variable for end in (skip.below, skip.above)
    ]
    ends = Counter(end for end in own if ordered[0] <= end < ordered[-1]).most_common(most - 1)
    even = quantile_cuts(ordered, np.ones(len(ordered)), most - len(ends))
    wanted = np.array([*(end for end, _ in ends), *even])
    lasts, firsts = np.unique(np.searchsorted(ordered, wanted, side="right"), return_index=True)
    bounds = np.array([0, *lasts, len(ordered)])
    medians = ordered[(bounds[:-1] + bounds[1:]) // 2]
    if network.distributions[variable].can_skip:
        medians = np.append(medians, NOT_APPLICABLE)
    return _Intervals(wanted[firsts], medians)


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
        if distribution.can_skip:
            skipped = distribution.log_probability(np.full(len(given), NOT_APPLICABLE), given)
            reached = np.column_stack([reached, -np.expm1(skipped)])
        return np.asarray(np.diff(reached, prepend=0, append=1).clip(0))

    for rows in batches(len(table), sizes[child] + len(family)):
        given = states_of(rows, parent_sizes)
        for at, own in cut.items():
            given[:, at] = own.medians[given[:, at].astype(np.int64)]
        table[rows] = probabilities(given)
    for rows in batches(len(sampled) if cut else 0, sizes[child] + len(family)):
        codes = sampled[rows]
        for at, own in cut.items():
            codes[:, at] = own.codes(codes[:, at])
        np.add.at(table, table_rows(codes, parent_sizes), probabilities(sampled[rows]))
    shares: Floats = table / table.sum(axis=1, keepdims=True)
    return shares
