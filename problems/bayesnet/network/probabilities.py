"""Probability tables: fitting them, drawing rows from them, and looking rows up in them.

A table has a row for each configuration of the parents, the first parent changing slowest, and a
column for each state of the child.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, Protocol, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Floats
from edakit.dag import count_table, draw_states, first_cells, topological_order
from problems.bayesnet.data.table import Table

Parents: TypeAlias = tuple[tuple[int, ...], ...]
Codes: TypeAlias = NDArray[np.int16]

MAX_CELLS = 10_000_000
MAX_CELLS_IN_ALL = 50_000_000  # 400 MB, and several times that as a file


class Tabulated(Protocol):
    """A graph with its probability tables."""

    @property
    def names(self) -> Sequence[str]: ...

    @property
    def sizes(self) -> Sequence[int]: ...

    @property
    def parents(self) -> Parents: ...

    @property
    def children(self) -> Parents: ...

    @property
    def tables(self) -> Sequence[Floats]: ...


def table_shape(sizes: Sequence[int], child: int, parents: Sequence[int]) -> tuple[int, int]:
    return math.prod(int(sizes[parent]) for parent in parents), int(sizes[child])


def check_cells(name: str, cells: int, earlier_cells: int = 0) -> None:
    """Refuse a table that is too large to hold, alone or with those before it."""
    if cells > MAX_CELLS:
        raise ValueError(
            f"the probability table of {name!r} would have over {MAX_CELLS:,} cells: "
            "give it fewer parents (max_parents) or fewer states"
        )
    if earlier_cells + cells > MAX_CELLS_IN_ALL:
        raise ValueError(
            f"with that of {name!r}, the probability tables would have over "
            f"{MAX_CELLS_IN_ALL:,} cells in all: allow fewer parents (max_parents)"
        )


@attrs.frozen(unsafe_hash=False)
class FittedTables(Sequence[Floats]):
    """Posterior means under a BDeu prior. Each is fitted when first used: a graph from early in a
    search has tables that no memory holds, and its edges are still of use."""

    data: Table
    parents: Parents
    equivalent_sample_size: float
    _fitted: dict[int, Floats] = attrs.field(factory=dict, init=False, eq=False, repr=False)

    def __len__(self) -> int:
        return len(self.parents)

    def __getitem__(self, child: Any) -> Any:
        if isinstance(child, slice):
            return [self[index] for index in range(len(self))[child]]
        child = range(len(self))[child]
        if child not in self._fitted:
            self._fitted[child] = self._fit(child)
        return self._fitted[child]

    def __iter__(self) -> Iterator[Floats]:
        sizes, total = list(self.data.sizes), 0
        for child, name in enumerate(self.data.names):
            cells = math.prod(table_shape(sizes, child, self.parents[child]))
            check_cells(name, cells, total)
            total += cells
        return (self[child] for child in range(len(self)))

    def _fit(self, child: int) -> Floats:
        data, family = self.data, [*self.parents[child], child]
        check_cells(data.names[child], math.prod(len(data.states[member]) for member in family))
        counts = count_table(data.codes, data.sizes, child, self.parents[child], data.counts)
        smoothed = counts + self.equivalent_sample_size / counts.size
        table: Floats = smoothed / smoothed.sum(axis=1, keepdims=True)
        table.flags.writeable = False
        return table


def draw_codes(network: Tabulated, rows: int, rng: np.random.Generator) -> Codes:
    """Sample each variable after its parents."""
    tables = list(network.tables)
    codes = np.zeros((rows, len(tables)), np.int16, order="F")
    for child in topological_order(network.parents):
        starts = first_cells(codes, network.sizes, child, network.parents[child])
        codes[:, child] = draw_states(tables[child], starts, rng)
    return np.ascontiguousarray(codes)


def log_probabilities(network: Tabulated, children: Sequence[int], codes: Codes) -> Floats:
    """For each row, the log-probability of the children's states given those of their parents."""
    total = np.zeros(len(codes))
    with np.errstate(divide="ignore"):
        for child in children:
            starts = first_cells(codes, network.sizes, child, network.parents[child])
            total += np.log(
                network.tables[child].ravel()[starts + codes[:, child].astype(np.uint64)]
            )
    return total


def posterior(network: Tabulated, target: int, codes: Codes) -> Floats:
    """For each row, the distribution of the target given the rest."""
    codes = codes.copy(order="F")
    logs = np.empty((len(codes), network.sizes[target]))
    for state in range(network.sizes[target]):
        codes[:, target] = state
        logs[:, state] = log_probabilities(network, [target, *network.children[target]], codes)
    highest = logs.max(axis=1, keepdims=True)
    if np.isneginf(highest).any():
        raise ValueError(
            f"row {int(highest.argmin()) + 1} is impossible in this network, "
            f"whatever the state of {network.names[target]!r}"
        )
    weights: Floats = np.exp(logs - highest)
    weights /= weights.sum(axis=1, keepdims=True)
    return weights
