"""Putting outcomes in order."""

import math
from typing import Protocol

import attrs
import numpy as np

from edakit.arrays import Floats
from edakit.compiled import kernel
from edakit.context import Context
from edakit.population import MAX_VALUE, VALUE, VIOLATION, Population

# Algorithms compare fitness across generations, so an infeasible one must lie below every value
# that may yet come. Powers of two keep violations apart.
_VIOLATION_SCALE = -(2.0**900)


class Ranking(Protocol):
    """What orders the solutions of an `EDA`. It gets the survivors and the new ones together."""

    def fitness(self, population: Population, context: Context, /) -> Floats:
        """A number for each solution, higher for the better. NaN ranks last."""


@attrs.frozen
class FeasibleFirst:
    """Feasible solutions by their value, then the others by their violation, then failures.

    It is how every run ranks, unless an `EDA` has another `Ranking`.
    """

    def fitness(self, population: Population, context: Context) -> Floats:
        return feasible_first(np.ascontiguousarray(population.outcomes))


@kernel
def feasible_first(outcomes: Floats) -> Floats:
    fitness = np.empty(len(outcomes))
    for row in range(len(outcomes)):
        value, violation = outcomes[row, VALUE], outcomes[row, VIOLATION]
        if math.isnan(value):
            fitness[row] = -math.inf
        elif violation > 0:
            fitness[row] = _VIOLATION_SCALE * min(max(violation, 2.0**-99), 2.0**120)
        else:
            fitness[row] = max(value, -MAX_VALUE)
    return fitness
