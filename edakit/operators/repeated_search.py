"""What happens once a search has converged: it spreads again, or it stops."""

import math
from typing import ClassVar

import attrs
import numpy as np

from edakit.checks import number, whole
from edakit.context import Context
from edakit.models.base import uncertainty
from edakit.operators.base import Search

FULL_RESET = 0.5


@attrs.frozen
class _ConvergenceTest:
    patience: int = attrs.field(default=10, validator=whole())

    def converged(self, search: Search, context: Context) -> bool:
        """No new lowest level for `patience` generations, or next to nothing left to vary.

        The second test is needed because a level that shrinks geometrically sets a new low in
        every generation, for ever.
        """
        lowest, since = search.memory.get("lowest", (math.inf, 0))
        if search.convergence < lowest:
            lowest, since = search.memory["lowest"] = search.convergence, context.generation
        # The tolerance keeps a margin of 1/n, which holds the product at 1, clear of rounding.
        expected_changes = search.convergence * context.space.free
        return expected_changes < 1 - 1e-9 or context.generation - since >= self.patience


@attrs.frozen
class StopWhenConverged(_ConvergenceTest):
    """Ends the run at the point where RepeatedSearch would spread."""

    needs: ClassVar[tuple[str, ...]] = ("marginals",)

    def adapt(self, search: Search, context: Context) -> None:
        search.finished = self.converged(search, context)


@attrs.frozen
class RepeatedSearch(_ConvergenceTest):
    """On convergence, resets random variables until the convergence level is back at `level`.

    Each spread goes `step` further than the last, until a new best solution is found. Levels are
    on the scale of fair bits: 0.5 resets every variable to the prior.
    """

    level: float = attrs.field(default=0.2, validator=number(0, FULL_RESET, above=True))
    step: float = attrs.field(default=0.05, validator=number(0, FULL_RESET))
    needs: ClassVar[tuple[str, ...]] = ("marginals", "blend")

    def adapt(self, search: Search, context: Context) -> None:
        level = self.level if context.improved else search.memory.get("level", self.level)
        if self.converged(search, context):
            self.spread(search, context, level)
            search.memory.pop("lowest", None)
            level = min(level + self.step, FULL_RESET)
        search.memory["level"] = level

    def spread(self, search: Search, context: Context, level: float) -> None:
        now, reset = uncertainty(search.marginals()), uncertainty(search.prior)
        variables = context.rng.permutation(len(now))
        totals = now.sum() + np.cumsum((reset - now)[variables])
        reached = totals >= reset.sum() * level / FULL_RESET
        if level < FULL_RESET and reached.any():
            variables = variables[: reached.argmax() + 1]
        search.spread(variables, search.prior[variables])
