"""A graph with its distributions: their tables, the limits on those, and drawing rows."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeAlias

import attrs
import numpy as np

from edakit.arrays import Floats
from problems.bayesnet.data.skips import Survey, sharp_rules
from problems.bayesnet.data.table import UNKNOWN, Table
from problems.bayesnet.network.distributions import Distribution, Measurement, ProbabilityTable
from problems.bayesnet.network.distributions.table import states_of

Parents: TypeAlias = tuple[tuple[int, ...], ...]

MAX_CELLS = 10_000_000
MAX_CELLS_IN_ALL = 50_000_000  # 400 MB, and several times that as a file
CELLS_AT_ONCE = 2_000_000  # in scratch arrays


class Model(Survey, Protocol):
    """A graph with a distribution for each variable."""

    @property
    def sizes(self) -> Sequence[int]: ...

    @property
    def parents(self) -> Parents: ...

    @property
    def order(self) -> Sequence[int]: ...

    @property
    def distributions(self) -> Sequence[Any]: ...


def table_shape(sizes: Sequence[int], child: int, parents: Sequence[int]) -> tuple[int, int]:
    """It has no cells if the family holds a measurement."""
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


def check_all_cells(names: Sequence[str], cells: Iterable[int]) -> None:
    total = 0
    for name, own in zip(names, cells, strict=True):
        check_cells(name, own, total)
        total += own


def check_tables(names: Sequence[str], sizes: Sequence[int], parents: Parents) -> None:
    shapes = (table_shape(sizes, child, family) for child, family in enumerate(parents))
    check_all_cells(names, map(math.prod, shapes))


@attrs.frozen(eq=False)
class Tables(Sequence[Floats]):
    """The probability table of each category whose parents are categories."""

    network: Model

    def __len__(self) -> int:
        return len(self.network.names)

    def __getitem__(self, child: Any) -> Any:
        if isinstance(child, slice):
            return [self[index] for index in range(len(self))[child]]
        network, family = self.network, self.network.parents[child]
        rows, size = table_shape(network.sizes, child, family)
        if not rows * size:
            raise ValueError(
                f"{network.names[child]!r} has no table, as it or a parent is a measurement: "
                "see the network's distributions, or its tabulated()"
            )
        distribution = network.distributions[child]
        if isinstance(distribution, ProbabilityTable):
            return distribution.table
        check_cells(network.names[child], rows * size)
        sizes = [network.sizes[parent] for parent in family]
        blocks = batches(rows, size + len(family))
        return np.vstack([distribution.probabilities(states_of(each, sizes)) for each in blocks])

    def __iter__(self) -> Iterator[Floats]:
        check_tables(self.network.names, self.network.sizes, self.network.parents)
        return (self[child] for child in range(len(self)))


def batches(rows: int, width: int) -> Iterator[Any]:
    """The numbers of the rows, so few at a time that scratch arrays of this width stay small."""
    step = max(1, CELLS_AT_ONCE // max(width, 1))
    return (np.arange(start, min(start + step, rows)) for start in range(0, rows, step))


def cells_of(table: Table, variables: Sequence[int], rows: Any = slice(None)) -> Floats:
    """Some columns as distributions take them: numbers or indices of states, and NaN for blanks."""
    count = len(table.codes[:, :0][rows])
    cells = np.empty((count, len(variables)), order="F")
    for column, variable in zip(cells.T, variables, strict=True):
        if table.sizes[variable]:
            column[:] = table.codes[rows, variable]
            column[column == UNKNOWN] = np.nan
        else:
            column[:] = table.numbers(variable)[rows]
    return cells


def with_cells(table: Table, cells: Floats) -> Table:
    """The table with these cells, which have no blanks, in place of its own."""
    values = cells[:, table.measured] if len(table.measured) else None
    codes = np.where(table.sizes > 0, cells, 0).astype(np.int16)
    return attrs.evolve(table, codes=codes, values=values)


def draw_table(network: Model, rows: int, rng: np.random.Generator) -> Table:
    """Sample each variable after its parents."""
    distributions: list[Distribution] = list(network.distributions)
    measured = [variable for variable, size in enumerate(network.sizes) if not size]
    codes = np.zeros((rows, len(distributions)), np.int16, order="F")
    values = np.empty((rows, len(measured)), order="F")
    columns: dict[int, Any] = dict(enumerate(codes.T)) | dict(zip(measured, values.T, strict=True))
    for child in network.order:
        distribution, family = distributions[child], network.parents[child]
        for batch in batches(rows, 1 + network.sizes[child] + len(family)):
            own = slice(batch[0], batch[-1] + 1)
            given = np.array([columns[parent][own] for parent in family], np.float64)
            drawn = distribution.draw(rng.random(len(batch)), given.reshape(-1, len(batch)).T)
            if isinstance(distribution, Measurement):
                drawn = distribution.rounded(drawn)
            columns[child][own] = drawn
    numbers, skips = values if measured else None, sharp_rules(network.skips)
    return Table(network.names, network.states, codes, values=numbers, skips=skips)
