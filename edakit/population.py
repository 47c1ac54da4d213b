"""Evaluated solutions, and the choices among them that kernels make."""

import attrs
import numpy as np

from edakit.arrays import Floats, Integers, Solutions, Words
from edakit.compiled import below, kernel
from edakit.storage import stored


@stored("population", version_1="edakit.population:Population")
@attrs.frozen(eq=False)
class Population:
    """Solutions with their fitness, which is higher for the better one in either direction.

    Infeasible solutions rank below feasible ones, and failed evaluations last of all.
    """

    solutions: Solutions
    fitness: Floats

    def __len__(self) -> int:
        return len(self.fitness)

    def __getitem__(self, rows: Integers | slice) -> "Population":
        return Population(self.solutions[rows], self.fitness[rows])

    def __add__(self, other: "Population") -> "Population":
        return Population(
            np.concatenate([self.solutions, other.solutions]),
            np.concatenate([self.fitness, other.fitness]),
        )

    def best(self, count: int) -> "Population":
        """The best `count`, best first; the earlier row wins a tie."""
        return self[np.argsort(-self.fitness, kind="stable")[:count]]


@kernel
def tournament(fitness: Floats, stream: Words) -> int:
    """The better of two members drawn at random."""
    first, second = below(stream, len(fitness)), below(stream, len(fitness))
    return first if fitness[first] >= fitness[second] else second


@kernel
def worst(fitness: Floats) -> int:
    lowest = 0
    for member in range(len(fitness)):
        if fitness[member] < fitness[lowest]:
            lowest = member
    return lowest
