"""A run's record, generation by generation, in bounded memory."""

from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Floats
from edakit.storage import Migration, stored

MAX_ROWS = 10_000


class Row(NamedTuple):
    generation: int
    evaluations: int
    best: float
    mean: float
    convergence: float
    spreads: int


@stored(
    "history",
    Migration("edakit.run.history:History", added=lambda _: {"improvements": np.empty((0, 2))}),
)
@attrs.define
class History:
    """Every `stride`-th generation. When it is full, every second row goes."""

    rows: Floats = attrs.Factory(lambda: np.zeros((16, len(Row._fields))))
    count: int = 0
    stride: int = 1
    improvements: Floats = attrs.Factory(lambda: np.empty((0, 2)))
    """Rows of the evaluation and the value of each feasible new best."""

    def wants(self, generation: int) -> bool:
        return (generation - 1) % self.stride == 0

    def add(self, row: Row) -> None:
        if self.count == len(self.rows):
            self.rows = np.concatenate([self.rows, np.zeros_like(self.rows)])
        self.rows[self.count] = row
        self.count += 1
        if self.count > MAX_ROWS:
            kept = self.rows[: self.count : 2].copy()
            self.rows[: len(kept)] = kept
            self.count, self.stride = len(kept), 2 * self.stride

    def columns(self, latest: Row | None) -> dict[str, NDArray[Any]]:
        """The rows by column, ending on the latest generation whatever the stride."""
        rows = self.rows[: self.count]
        if latest is not None:
            rows = np.vstack([rows[rows[:, 0] < latest.generation], latest])
        kinds = Row.__annotations__.items()
        return {name: rows[:, at].astype(kind) for at, (name, kind) in enumerate(kinds)}


def extend_improvements(earlier: Floats, latest: Floats) -> Floats:
    """Past the limit every second earlier one goes. The latest stay: they may hold a first hit."""
    return np.concatenate([earlier[::2] if len(earlier) > MAX_ROWS else earlier, latest])
