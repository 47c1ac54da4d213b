"""Rows as kernels hold them, with their blanks in groups."""

from typing import Any, NamedTuple

import numpy as np

from edakit.arrays import Flags, Floats, Integers
from edakit.compiled import kernel
from problems.bayesnet.network.compiled.flat import FlatNetwork
from problems.bayesnet.network.marginalising import Graph


class Rows(NamedTuple):
    states: Floats
    """Kernels try values in the places of the blanks."""
    is_blank: Flags
    is_wanted: Flags
    answers: Floats
    guesses: Floats
    """No rows, unless measurements are to get fillings in place of means: see `plausible.py`."""
    cases: Floats
    """No rows, unless the blanks of a single row are to be chosen together: see `cases.py`."""
    is_likeliest: bool


class Groups(NamedTuple):
    """The factors of a group are `members[starts[group] : starts[group + 1]]`, parents first."""

    rows: Integers
    starts: Integers
    members: Integers
    is_wanted: Flags
    has_zeros: Flags
    has_numbers: Flags
    """Whether any of its blanks is a measurement."""
    logs: Floats
    """The logarithm of the product of its factors, summed over its blanks; NaN until known."""

    def members_of(self, group: int) -> Integers:
        return self.members[self.starts[group] : self.starts[group + 1]]


@kernel
def list_groups(net: FlatNetwork, graph: Graph, rows: Rows, group_of: Integers) -> Groups:
    numbers: Any = group_of.ravel()
    count = 0
    for group in numbers:
        count = max(count, group + 1)
    ends, flags = np.zeros(count + 2, np.int64), np.zeros((3, count), np.bool_)
    for group in numbers:
        if group >= 0:
            ends[group + 2] += 1
    logs = np.zeros(count)
    for group in range(count):
        ends[group + 2] += ends[group + 1]
        logs[group] = np.nan
    row_of, members = np.zeros(count, np.int64), np.zeros(ends[-1], np.int64)
    for row in range(len(group_of)):
        for variable in graph.order:
            group = group_of[row, variable]
            if group >= 0:
                row_of[group], members[ends[group + 1]] = row, variable
                ends[group + 1] += 1
                flags[0, group] |= rows.is_wanted[row, variable]
                flags[1, group] |= net.nodes[variable].has_zeros
                flags[2, group] |= rows.is_blank[row, variable] & (net.nodes[variable].states == 0)
    return Groups(row_of, ends[:-1], members, flags[0], flags[1], flags[2], logs)
