"""The columns that time adds to a table: lags of its variables, and then terms of its clock."""

from typing import NamedTuple

import numpy as np

from edakit.arrays import Floats
from problems.bayesnet.data.time.clock import Clock, Timing


class ClockTerm(NamedTuple):
    """A function of time, which stands for a trend or a season."""

    kind: str
    """trend; season, which has a state for each step of its period; or sin or cos."""
    period: float = 0.0
    children: tuple[int, ...] = ()
    """The variables that show it, and so must have it as a parent."""

    def __str__(self) -> str:
        return f"season of {self.period:.4g}" if self.period else "trend"

    @property
    def name(self) -> str:
        return f"[{self.kind} {self.period:.6g}]" if self.period else f"[{self.kind}]"

    @property
    def states(self) -> tuple[str, ...]:
        return tuple(map(str, range(round(self.period) if self.kind == "season" else 0)))

    def at(self, ticks: Floats) -> Floats:
        if self.kind in ("sin", "cos"):
            angles = 2 * np.pi * ticks / self.period
            return np.asarray(np.sin(angles) if self.kind == "sin" else np.cos(angles)).round(9)
        return np.asarray(np.rint(ticks) % self.period) if self.period else ticks


class Timeline(NamedTuple):
    """What the variables of a dynamic network, or the columns of its table, stand for."""

    clock: Clock
    present: int
    """So many come first, and are the user's own."""
    lagged: tuple[tuple[int, int], ...]
    """For each that follows them: a variable, and how many steps earlier."""
    terms: tuple[ClockTerm, ...]

    @property
    def lags(self) -> int:
        return max((lag for _, lag in self.lagged), default=0)

    @property
    def sources(self) -> list[tuple[int, int]]:
        """The variable and the lag of all but the terms."""
        return [*((variable, 0) for variable in range(self.present)), *self.lagged]

    @property
    def traits(self) -> list[int]:
        """The variables that never change within a subject, and so have no lags."""
        return sorted({*range(self.present)} - {variable for variable, _ in self.lagged})

    def extended(self, columns: Floats, timing: Timing) -> Floats:
        """From the present variables x rows, all the columns. A lag that has no row is NaN."""
        padded = np.column_stack([columns[: self.present], np.full(self.present, np.nan)])
        earlier = [timing.before(lag) for lag in range(self.lags + 1)]
        lags = [padded[variable, earlier[lag]] for variable, lag in self.sources]
        return np.array(lags + [term.at(timing.ticks) for term in self.terms])
