"""Local search that tries many moves at once, and so keeps parallel workers busy."""

import math

import attrs
import numpy as np

from edakit.algorithms.pyramid.moves import Moves, apply
from edakit.arrays import Floats, Integers, Solutions
from edakit.compiled import kernel
from edakit.context import Context
from edakit.population import Population
from edakit.storage import stored


@stored("pyramid.climber", version_1="edakit.algorithms.climber:Climber")
@attrs.define
class Climber:
    """Takes the best of its trials, unless that is worse than where it stands.

    Other trials may have been no worse too. Trying each again would double the cost of an easy
    climb, so they are all applied together, as one trial of the next step: the `bundle`.
    """

    solution: Solutions
    fitness: float  # NaN until the solution is evaluated, as the first bundle
    moves: Moves
    bundle: Solutions | None = None
    tried: int = 0
    improved: bool = False

    def take_on(self, moves: Moves) -> None:
        self.moves, self.tried, self.improved = moves, 0, False

    def trials(self, count: int, context: Context) -> Solutions:
        """The next `count`, or fewer if the moves run out. Those in the cache are passed over."""
        trials, filled = np.empty((count, len(self.solution)), self.solution.dtype), 0
        if self.bundle is not None:
            trials[0], filled, self.bundle = self.bundle, 1, None
        while True:
            more = min(count - filled, self.moves.total - self.tried)
            apply(self.moves, self.tried, self.solution, trials[filled : filled + more])
            self.tried += more
            filled += more
            if context.cache is not None:
                new = context.cache.unseen(context.space.keys(trials[:filled]))
                if len(new) < filled:
                    trials[: len(new)], filled = trials[new], len(new)
            if filled == count or self.tried == self.moves.total:
                return trials[:filled]

    def learn(self, trials: Population) -> None:
        if math.isnan(self.fitness):
            self.solution, self.fitness = trials.solutions[0], float(trials.fitness[0])
        ranking = (-trials.fitness).argsort(kind="stable")
        best = float(trials.fitness[ranking[0]])
        if best < self.fitness:
            return
        bundle = self.solution.copy()
        moves = _bundle(
            self.solution, self.fitness, trials.solutions, trials.fitness, ranking, bundle
        )
        if moves > 1:
            self.bundle = bundle
        self.improved |= best > self.fitness
        self.solution, self.fitness = trials.solutions[ranking[0]], best


@kernel
def _bundle(
    base: Solutions,
    floor: float,
    trials: Solutions,
    fitness: Floats,
    ranking: Integers,
    bundle: Solutions,
) -> int:
    """Apply the trials that are no worse, best first, except where they overlap; count them."""
    applied = 0
    for row in ranking:
        if fitness[row] < floor:
            break
        overlaps = False
        for variable in range(len(base)):
            changed = trials[row, variable] != base[variable]
            overlaps |= changed & (bundle[variable] != base[variable])
        if not overlaps:
            applied += 1
            for variable in range(len(base)):
                if trials[row, variable] != base[variable]:
                    bundle[variable] = trials[row, variable]
    return applied
