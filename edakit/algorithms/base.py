"""What every algorithm offers to the one loop that runs it."""

import math
from abc import ABC, abstractmethod
from typing import Any

from edakit.arrays import Solutions
from edakit.checks import check_methods
from edakit.context import Context
from edakit.population import Population
from edakit.problem import Problem
from edakit.run.run import Run
from edakit.spaces import Space

PATIENT_EVALUATIONS = 20_000
PATIENT_GENERATIONS = 100


class Algorithm(ABC):
    """Settings only, so one algorithm serves many runs. What changes is its `state`.

    A subclass gives `begin`, `propose` and `learn`; the other hooks have defaults.
    """

    guided: bool = False
    """Whether it uses the problem's `prepare`, `prior` and `improve`."""

    cache: int = 0
    """How many evaluations the run remembers, so that a repeated solution costs nothing."""

    def start(
        self, problem: Problem | Space, direction: str | None = None, seed: int | None = None
    ) -> Run:
        """A run to drive with `ask` and `tell`, on a problem or on a space with a direction."""
        return Run(self, problem, direction=direction, seed=seed)

    @abstractmethod
    def begin(self, context: Context) -> Any:
        """The state of a new run."""

    @abstractmethod
    def propose(self, state: Any, context: Context) -> Solutions:
        """The next generation, which the run repairs and evaluates."""

    @abstractmethod
    def learn(self, state: Any, population: Population, context: Context) -> None:
        """Update the state from the generation last proposed, as it was evaluated."""

    def adopt(self, state: Any, population: Population, context: Context) -> None:  # noqa: B027
        """Take in the problem's known solutions, before the first generation."""

    def finished(self, state: Any, context: Context) -> bool:
        """Whether it has converged for good, which ends any run."""
        return False

    def settled(self, state: Any, context: Context) -> bool:
        """Whether a run with no limit has gone long enough without a new best."""
        best = context.best
        generation, evaluations = (best.generation, best.evaluations) if best else (0, 0)
        waited = context.evaluations - evaluations
        return (
            waited >= max(PATIENT_EVALUATIONS, evaluations // 2)
            and context.generation - generation >= PATIENT_GENERATIONS
        )

    def statistics(self, state: Any, context: Context) -> tuple[float, int]:
        """The convergence level and the number of spreads so far, for the history."""
        return math.nan, 0

    def inspect(self, state: Any, context: Context) -> Any:
        """What `result.model` holds."""
        return None


def check_algorithm(given: Any) -> None:
    if isinstance(given, str) or (callable(given) and not isinstance(given, type)):
        hint = f": write {given.__name__}(), with brackets" if hasattr(given, "__name__") else ""
        raise TypeError(f"algorithm must be made by a call such as ek.pbil(), not {given!r}{hint}")
    check_methods("algorithm", given, "begin", "propose", "learn", "finished")
