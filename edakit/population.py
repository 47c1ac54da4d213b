"""Evaluated solutions."""

import attrs
import numpy as np

from edakit.arrays import Floats, Integers, Solutions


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
