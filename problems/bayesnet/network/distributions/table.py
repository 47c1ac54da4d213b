"""A category given categories, as a table of probabilities."""

import math
from collections.abc import Sequence

import attrs
import numpy as np

from edakit.arrays import Floats, Integers
from edakit.dag import draw_states, table_rows
from problems.bayesnet.network.distributions.base import SAME_ARRAY, frozen_array


def states_of(rows: Integers, sizes: Sequence[int]) -> Floats:
    """The inverse of `table_rows`."""
    given = np.empty((len(rows), len(sizes)))
    for column in reversed(range(len(sizes))):
        rows, given[:, column] = np.divmod(rows, sizes[column])
    return given


@attrs.frozen(unsafe_hash=False)
class ProbabilityTable:
    """A row for each configuration of the parents, and a column for each state."""

    table: Floats = attrs.field(converter=frozen_array, eq=SAME_ARRAY)
    parent_sizes: tuple[int, ...]

    def check(self, size: int, parent_sizes: Sequence[int]) -> None:
        if not (size and all(parent_sizes)) or tuple(parent_sizes) != self.parent_sizes:
            raise ValueError("must be that of a category whose parents are categories")
        if self.table.shape != (shape := (math.prod(parent_sizes), size)):
            raise ValueError(f"must have shape {shape}, not {self.table.shape}")
        if not ((self.table >= 0).all() and (abs(self.table.sum(axis=1) - 1) <= 1e-5).all()):
            raise ValueError("must be probabilities that sum to 1 in each row")

    def probabilities(self, given: Floats) -> Floats:
        return self.table[table_rows(given, self.parent_sizes)]

    def log_probability(self, values: Floats, given: Floats) -> Floats:
        rows = table_rows(given, self.parent_sizes)
        with np.errstate(divide="ignore"):
            return np.log(self.table[rows, values.astype(np.int64)])

    def draw(self, uniforms: Floats, given: Floats) -> Floats:
        return draw_states(self.table, table_rows(given, self.parent_sizes), uniforms).astype(
            np.float64
        )
