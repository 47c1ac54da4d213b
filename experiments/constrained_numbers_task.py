"""A problem on numbers with constraints, and the meter that counts an optimiser's evaluations."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np

from edakit.arrays import Floats

BUDGET = 20_000
CLOSENESS = 1e-3  # of the optimum's size
EQUALITY_TOLERANCE = 1e-4
REMEMBERED = 128  # more than a gradient's points, which a peer may ask for once for each function

GROUPS = INEQUALITIES, EQUALITIES, KINKS, INTEGERS, LOCAL_OPTIMA = (
    "inequalities",
    "equalities",
    "kinks",
    "integers",
    "local optima",
)

Amount = float | Floats  # NumPy types the product of two vectors as an array
Amounts = Sequence[Amount] | Floats
Outcome = tuple[Amount, Amounts, Amounts]
"""The value to minimise, the amounts that must be at most 0, and those that must be 0."""
Function = Callable[[Floats], Outcome]


def _floats(values: Amounts) -> Floats:
    return np.array(values, float)


@attrs.frozen(eq=False)
class Task:
    """The first `whole` variables are integers, which the function gets as floats."""

    group: str
    function: Function
    low: Floats = attrs.field(converter=_floats)
    high: Floats = attrs.field(converter=_floats)
    optimum: float
    whole: int = 0

    @property
    def target(self) -> float:
        return self.optimum + CLOSENESS * abs(self.optimum)

    def counts(self) -> tuple[int, int]:
        """How many inequalities and equalities there are."""
        _, below, level = self.function(self.high)
        return len(below), len(level)


def boxed(
    group: str, function: Function, size: int, low: float, high: float, optimum: float
) -> Task:
    return Task(group, function, [low] * size, [high] * size, optimum)


class Finished(Exception):
    """Ends a run from inside an optimiser."""


@attrs.define
class Meter:
    """One evaluation is one point, for the objective and all the constraints together.

    It raises `Finished` at the target, at the end of the budget, and when the seconds are spent.
    """

    task: Task
    slack: float = 0.0  # by which an inequality may be broken
    seconds: float = math.inf
    calls: int = 0
    best: float = math.inf
    capped: bool = False
    began: float = attrs.field(factory=time.process_time)
    latest: dict[bytes, tuple[float, Floats, Floats]] = attrs.field(factory=dict)

    @property
    def solved(self) -> bool:
        return self.best <= self.task.target

    @property
    def done(self) -> bool:
        return self.solved or self.capped or self.calls >= BUDGET

    def outcome(self, point: Floats) -> tuple[float, Floats, Floats]:
        """Not charged."""
        if (key := point.tobytes()) not in self.latest:
            value, below, level = self.task.function(point)
            self.latest[key] = float(value), _floats(below), _floats(level)
            if len(self.latest) > REMEMBERED:
                del self.latest[next(iter(self.latest))]
        return self.latest[key]

    def charge(self, point: Floats) -> float:
        """Charged even for a repeat. What comes after the end of the run is not counted."""
        value, below, level = self.outcome(point)
        if not self.done:
            self.calls += 1
            if value < self.best and self._is_feasible(below, level):
                self.best = value
        return value

    def __call__(self, point: Any) -> tuple[float, Floats, Floats]:
        """For a peer, to whom a repeat of one of the latest points is free."""
        self.capped = not self.done and time.process_time() - self.began > self.seconds
        if self.done:
            raise Finished
        if point.tobytes() not in self.latest:
            self.charge(point)
        return self.outcome(point)

    def _is_feasible(self, below: Floats, level: Floats) -> bool:
        return bool((below <= self.slack).all() and (abs(level) <= EQUALITY_TOLERANCE).all())
