"""The columns that time adds to a table: lags of its variables, and then terms of its clock."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edakit.arrays import Floats
from problems.bayesnet.data.time.clock import Clock, Timing


class ClockTerm(NamedTuple):
    """What stands for a trend, a season or a subject's own level."""

    kind: str
    """trend; season, which has a state for each step of its period; sin or cos; or level, which
    is the mean of its first child's earlier values in the subject (Mundlak 1978)."""
    period: float = 0.0
    children: tuple[int, ...] = ()
    """The variables that show it, and so must have it as a parent."""

    def __str__(self) -> str:
        return f"season of {self.period:.4g}" if self.period else self.kind

    def name(self, names: Sequence[str]) -> str:
        if self.kind == "level":
            return f"[level of {names[self.children[0]]}]"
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
    shared: tuple[float, ...]
    """For each present variable, how many other subjects' rows all but repeat a row's value. Only
    the score heeds it."""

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
        terms = [
            timing.earlier_means(columns[term.children[0]])
            if term.kind == "level"
            else term.at(timing.ticks)
            for term in self.terms
        ]
        return np.array(lags + terms)
