"""A generation while it is evaluated. Here alone, direction, failure and feasibility are ranked."""

import math

import attrs
import numpy as np

from edakit.arrays import Flags, Floats, Integers, Solutions
from edakit.cache import Cache
from edakit.compiled import kernel
from edakit.storage import stored

# One number orders all outcomes. Values reach down to LOWEST_VALUE; violations, scaled by a
# power of two so that none merge, lie below it; a failure is minus infinity.
LOWEST_VALUE = -(2.0**800)
VIOLATION_SCALE = -(2.0**900)


@stored("batch", version_1="edakit.run.batch:Batch")
@attrs.define
class Batch:
    solutions: Solutions
    outcomes: Floats  # a value and a violation a row, NaN until they are known
    waiting: Flags
    entries: Integers | None
    is_initial: bool

    @classmethod
    def of(cls, solutions: Solutions, cache: Cache | None, is_initial: bool) -> "Batch":
        count = len(solutions)
        entries, new = cache.enter(solutions) if cache else (None, np.ones(count, np.bool_))
        return cls(solutions, np.full((count, 2), np.nan), new, entries, is_initial)

    def share_with(self, cache: Cache) -> None:
        """Put the new outcomes in the cache, and take the repeated ones from it."""
        assert self.entries is not None
        _share(self.outcomes, self.entries, cache.outcomes)


@kernel
def _share(outcomes: Floats, entries: Integers, stored: Floats) -> None:
    for row in range(len(entries)):
        for part in range(2):
            if outcomes[row, 1] >= 0:
                stored[entries[row], part] = outcomes[row, part]
            outcomes[row, part] = stored[entries[row], part]


@kernel
def fill(outcomes: Floats, waiting: Flags, rows: Integers, values: Floats, excess: Floats) -> int:
    """Record these rows' values and violations, and count the failures among them."""
    failures = 0
    for at, row in enumerate(rows):
        failed = math.isnan(values[at]) or math.isnan(excess[at])
        outcomes[row, 0] = math.nan if failed else values[at]
        outcomes[row, 1] = 0.0 if failed else max(excess[at], 0.0)
        waiting[row] = False
        failures += failed
    return failures


@kernel
def summarise(outcomes: Floats, sign: float) -> tuple[int, float]:
    """The row that is least violating and then best, or -1 if all failed; and the mean value."""
    best, total, count = -1, 0.0, 0
    least, highest = math.inf, -math.inf
    for row in range(len(outcomes)):
        value, violation = outcomes[row, 0], outcomes[row, 1]
        if math.isnan(value):
            continue
        total += value
        count += 1
        if best < 0 or violation < least or (violation == least and sign * value > highest):
            best, least, highest = row, violation, sign * value
    return best, total / count if count else math.nan


@kernel
def rank(outcomes: Floats, sign: float, penalties: Floats) -> Floats:
    """Fitness, higher for the better. With no penalties, any feasible row beats any other."""
    fitness = np.empty(len(outcomes))
    for row in range(len(outcomes)):
        value, violation = sign * outcomes[row, 0], outcomes[row, 1]
        if len(penalties):
            value, violation = value - penalties[row], 0.0
        if math.isnan(value):
            fitness[row] = -math.inf
        elif violation > 0:
            fitness[row] = VIOLATION_SCALE * min(max(violation, 2.0**-99), 2.0**120)
        else:
            fitness[row] = max(value, LOWEST_VALUE)
    return fitness
