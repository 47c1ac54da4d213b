"""Random changes to numbers."""

from typing import Any

import attrs
import numpy as np

from edakit.arrays import Solutions
from edakit.checks import number
from edakit.context import Context
from edakit.spaces import BoxSpace


@attrs.frozen
class GaussianMutation:
    """With probability `rate`, a variable takes a normal step, of `deviation` times its range.

    A whole number moves by at least 1, unless its bound stops it. A label is drawn anew.
    """

    rate: float = attrs.field(default=0.01, validator=number(0, 1))
    deviation: float = attrs.field(default=0.1, validator=number(0, 1, above=True))

    def check(self, problem: Any) -> None:
        if not isinstance(problem.space, BoxSpace):
            raise TypeError(f"GaussianMutation needs a space of numbers, not {problem.space}")

    def mutate(self, solutions: Solutions, context: Context) -> Solutions:
        space, rng = context.space, context.rng
        assert isinstance(space, BoxSpace)
        is_chosen = rng.random(solutions.shape) < self.rate
        rows = is_chosen.any(axis=1)
        old = solutions[rows]
        steps = rng.normal(0, self.deviation, old.shape)
        new = space.from_unit(space.to_unit(old) + steps)
        next_to = space.nearest(old + space.step * np.sign(steps))
        new = np.where(space.is_whole & (new == old), next_to, new)
        new = np.where(space.is_label, space.random(len(old), rng), new)
        solutions[rows] = np.where(is_chosen[rows], new, old)
        return solutions
