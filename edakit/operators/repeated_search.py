"""What happens once a search has converged: it spreads again, or it stops."""

import math
from typing import ClassVar, NamedTuple

import attrs

from edakit.checks import number, whole
from edakit.context import Context
from edakit.models.convergence import FULL_RESET
from edakit.operators.base import Search
from edakit.spaces import BoxSpace, Simplex


class Lowest(NamedTuple):
    """The lowest convergence level since the last spread, and when it was reached."""

    level: float = math.inf
    generation: int = 0


@attrs.frozen
class ConvergenceTest:
    patience: int = attrs.field(default=10, validator=whole())

    def converged(self, search: Search, context: Context) -> bool:
        """No new lowest level for `patience` generations, or next to nothing left to vary.

        The second test is needed because a level that shrinks geometrically sets a new low in
        every generation, for ever.
        """
        lowest = Lowest(*search.memory.get("lowest", ()))
        if search.convergence < lowest.level:
            lowest = Lowest(search.convergence, context.generation)
            search.memory["lowest"] = tuple(lowest)
        # The tolerance keeps a margin of 1/n, which holds the product at 1, clear of rounding.
        expected_changes = search.convergence * context.space.free
        is_spent = expected_changes < 1 - 1e-9
        if isinstance(context.space, BoxSpace | Simplex):  # numbers go on gaining digits
            is_spent = search.convergence == 0
        return is_spent or context.generation - lowest.generation >= self.patience


@attrs.frozen
class StopWhenConverged(ConvergenceTest):
    """Ends the run at the point where RepeatedSearch would spread."""

    needs: ClassVar[tuple[str, ...]] = ("convergence_level",)

    def adapt(self, search: Search, context: Context) -> None:
        search.finished = self.converged(search, context)


@attrs.frozen
class RepeatedSearch(ConvergenceTest):
    """On convergence, resets random variables until the convergence level is back at `level`.

    Each spread goes `step` further than the last, until a new best solution is found. Levels are
    on the scale of fair bits: 0.5 resets every variable to the prior.
    """

    level: float = attrs.field(default=0.2, validator=number(0, FULL_RESET, above=True))
    step: float = attrs.field(default=0.05, validator=number(0, FULL_RESET))
    needs: ClassVar[tuple[str, ...]] = ("reset_to_level", "convergence_level")

    def adapt(self, search: Search, context: Context) -> None:
        level = self.level if context.improved else search.memory.get("level", self.level)
        if self.converged(search, context):
            self.spread(search, context, level)
            search.memory.pop("lowest", None)
            level = min(level + self.step, FULL_RESET)
        search.memory["level"] = level

    def spread(self, search: Search, context: Context, level: float) -> None:
        search.spread_to_level(level, context.rng)
