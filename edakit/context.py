"""What a run shows to its algorithm, operators and problem."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import attrs
import numpy as np

from edakit.arrays import Solutions
from edakit.cache import Cache
from edakit.compiled import clock
from edakit.spaces import Space
from edakit.storage import stored


@stored("best", version_1="edakit.context:Best")
class Best(NamedTuple):
    """The best feasible solution so far, or else the least violating one, and when it came."""

    solution: Solutions
    value: float
    violation: float
    generation: int
    evaluations: int


@attrs.define(slots=False)
class Context:
    """Draw all random numbers from `rng`, and a seed repeats the run."""

    problem: Any
    rng: np.random.Generator
    deadline: float = math.inf
    generation: int = 0
    evaluations: int = 0
    best: Best | None = None
    cache: Cache | None = None

    @cached_property
    def space(self) -> Space:
        space: Space = self.problem.space
        return space

    def expired(self) -> bool:
        """Whether the run's time is up: slow work should return what it has."""
        return clock() >= self.deadline

    @property
    def improved(self) -> bool:
        """Whether the generation last evaluated brought a new best."""
        return self.best is not None and self.best.generation == self.generation
