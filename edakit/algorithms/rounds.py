"""The rounds of cooling that an annealing walk goes through."""

import math

import attrs

from edakit.context import Context
from edakit.storage import stored


@stored("rounds")
@attrs.define
class Rounds:
    """Each is as long as all before it together, and the last ends with the budget."""

    spent: int = 0  # solutions of the walk's own
    began: int = 0
    began_at: int = 0  # in evaluations of the whole run, which other members spend too
    previous_began_at: int = 0
    length: float = 0.0
    progress: float = 0.0
    """How much of this round has passed; 0 as it begins."""

    def advance(self, solutions: int, first_length: float, budget: float, context: Context) -> None:
        self.spent += solutions
        self.length = max(first_length, self.began)
        progress = (self.spent - self.began) / self.length
        left = budget - self.began_at
        if context.evaluations <= budget < math.inf and left > 0:
            of_budget = (context.evaluations - self.began_at) / left
            is_last = left < 3 * self.length  # the next one would be cut short
            progress = of_budget if is_last else max(progress, of_budget)
            self.length = left if is_last else self.length
        self.progress = min(progress, 1)
        if progress >= 1 and context.evaluations != budget:
            self.previous_began_at, self.progress = self.began_at, 0.0
            self.began, self.began_at = self.spent, context.evaluations
