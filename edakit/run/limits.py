"""When a run stops."""

import math

import attrs

from edakit.checks import number, whole
from edakit.run.run import Run

# A sum of fractions can miss its exact value by a few roundings.
TARGET_TOLERANCE = 1e-13


def _count(value: int | float | None) -> int | float | None:
    """Budgets are often written as 1e6."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


@attrs.frozen
class Limits:
    evaluations: int | None = attrs.field(converter=_count, validator=whole(optional=True))
    generations: int | None = attrs.field(converter=_count, validator=whole(optional=True))
    seconds: float | None = attrs.field(validator=number(0, above=True, optional=True))
    target: float | None = attrs.field(validator=number(optional=True))

    @property
    def is_open_ended(self) -> bool:
        """A target is no limit, since it may never be reached."""
        return self.evaluations is None and self.generations is None and self.seconds is None

    def stop_reason(self, run: Run) -> str | None:
        context = run.context
        best = context.best
        if best and best.violation == 0 and self.reaches_target(best.value, run.sign):
            return "target"
        if reason := run.stop_reason:
            return reason
        if self.evaluations is not None and context.evaluations >= self.evaluations:
            return "evaluations"
        if self.generations is not None and context.generation >= self.generations:
            return "generations"
        if self.seconds is not None and context.evaluations and context.expired():
            return "seconds"
        if self.is_open_ended and run.tally.batch is None and context.generation and _settled(run):
            return "settled"
        return None

    def reaches_target(self, value: float, sign: float) -> bool:
        if self.target is None:
            return False
        whole_numbers = value.is_integer() and float(self.target).is_integer()
        close = not whole_numbers and math.isclose(value, self.target, rel_tol=TARGET_TOLERANCE)
        return close or sign * value >= sign * self.target

    def share_spent(self, run: Run) -> float:
        """How near the nearest limit is, from 0 to 1."""
        spent = (run.context.evaluations, run.context.generation, run.seconds)
        limits = (self.evaluations, self.generations, self.seconds)
        shares = [used / limit for used, limit in zip(spent, limits, strict=True) if limit]
        return min(1.0, max(shares, default=0.0))


def _settled(run: Run) -> bool:
    if hasattr(run.context.problem, "settled"):
        return bool(run.context.problem.settled(run.context))
    return run.algorithm.settled(run.search, run.context)
