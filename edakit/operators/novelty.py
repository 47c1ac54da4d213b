"""Spending every evaluation on something new."""

import attrs

from edakit.arrays import Solutions
from edakit.context import Context


@attrs.frozen
class Novelty:
    """Changes a solution that the run's cache holds, a random variable at a time, until it is new.

    A converged search then explores outwards from its mode, and a small space is exhausted.
    In a run without a cache, nothing is known and nothing changes.
    """

    def mutate(self, solutions: Solutions, context: Context) -> Solutions:
        if context.cache is not None:
            context.cache.renew(solutions, context.space, context.rng)
        return solutions
