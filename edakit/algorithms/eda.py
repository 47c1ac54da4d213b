"""The estimation-of-distribution algorithm: a model and operators, composed."""

from collections.abc import Iterable
from typing import Any

import attrs
import numpy as np

from edakit.algorithms.base import Algorithm
from edakit.arrays import Floats, Solutions
from edakit.checks import having, whole
from edakit.context import Context
from edakit.models.base import Model, convergence_level
from edakit.operators.base import Search
from edakit.operators.replacement import Elitist, Replacement
from edakit.operators.selection import Selection, Truncation
from edakit.population import Population


def _as_tuple(operators: Iterable[Any]) -> tuple[Any, ...]:
    if not isinstance(operators, Iterable):
        raise TypeError(f"operators must be a list, not {operators!r}")
    return tuple(operators)


@attrs.frozen
class EDA(Algorithm):
    """Sample `population` solutions, select `selected` of them, update the model, and repeat.

    An operator has `mutate(solutions, context)`, applied to each sample, or
    `adapt(search, context)`, applied after each update. It may list in `needs` the optional model
    methods that it calls, and refuse a problem in `check(problem)`.

    >>> import edakit as ek
    >>> algorithm = ek.EDA(ek.ProbabilityVector(0.2), 50, 10, operators=[ek.RepeatedSearch()])
    >>> ek.maximize(sum, ek.Binary(30), algorithm, target=30, seed=1).value
    30.0
    """

    model: Model = attrs.field(validator=having("start", "sample", "update"))
    population: int = attrs.field(default=100, validator=whole())
    selected: int = attrs.field(validator=whole())
    selection: Selection = attrs.field(default=Truncation(), validator=having("select"))
    replacement: Replacement = attrs.field(default=Elitist(0), validator=having("replace"))
    operators: tuple[Any, ...] = attrs.field(default=(), converter=_as_tuple)
    guided: bool = False
    cache: int = attrs.field(default=0, validator=whole(0))

    @selected.default
    def _a_third(self) -> int:
        return max(1, self.population // 3) if isinstance(self.population, int) else 1

    def __attrs_post_init__(self) -> None:
        if self.selected > self.population:
            raise ValueError(
                f"selected ({self.selected}) cannot be more than population ({self.population})"
            )
        for operator in self.operators:
            _check_operator(operator, self.model)
        # Both would keep their count of generations in the same place, and act at the same time.
        deciders = [type(each).__name__ for each in self.operators if hasattr(each, "converged")]
        if len(deciders) > 1:
            raise ValueError(f"{' and '.join(deciders)} both act on convergence: keep one")

    def begin(self, context: Context) -> Search:
        context.space.check_room(self.population)
        for check in self._hooks("check"):
            check(context.problem)
        prior = self._prior(context)
        return Search(self.model, self.model.start(context.space, prior.copy()), prior)

    def propose(self, state: Search, context: Context) -> Solutions:
        solutions = self.model.sample(state.distribution, self.population, context.rng)
        for mutate in self._hooks("mutate"):
            solutions = mutate(context.space.check(solutions, "sample or mutate"), context)
        return solutions  # type: ignore[no-any-return]

    def adopt(self, state: Search, population: Population, context: Context) -> None:
        state.known = population

    def learn(self, state: Search, population: Population, context: Context) -> None:
        if state.known is not None:
            population, state.known = state.known + population, None
        if state.population is not None:
            population = self.replacement.replace(state.population, population, context.rng)
        state.population = population
        state.selected = self.selection.select(population, self.selected, context.rng)
        selected = state.selected.solutions
        state.distribution = self.model.update(state.distribution, selected, context.rng)
        if state.distribution is None:
            raise TypeError(f"{type(self.model).__name__}.update must return the distribution")
        if hasattr(self.model, "marginals"):
            state.convergence = convergence_level(state.marginals(), context.space)
        for adapt in self._hooks("adapt"):
            adapt(state, context)

    def finished(self, state: Search, context: Context) -> bool:
        collapsed = state.convergence == 0 and not self.operators and not self.guided
        return state.finished or collapsed

    def statistics(self, state: Search, context: Context) -> tuple[float, int]:
        return state.convergence, state.spreads

    def inspect(self, state: Search, context: Context) -> Any:
        inspect = getattr(self.model, "inspect", None)
        return inspect(state.distribution, context.space) if inspect else state.distribution

    def _hooks(self, name: str) -> list[Any]:
        return [getattr(each, name) for each in self.operators if hasattr(each, name)]

    def _prior(self, context: Context) -> Floats:
        uniform = context.space.uniform()
        given = getattr(context.problem, "prior", None) if self.guided else None
        if given is None:
            return uniform
        prior = np.array(given, dtype=np.float64, order="C")
        if prior.shape != uniform.shape:
            raise ValueError(f"the prior must have shape {uniform.shape}, not {prior.shape}")
        if (prior < 0).any() or prior[uniform == 0].any() or not np.allclose(prior.sum(axis=1), 1):
            raise ValueError(
                "each row of the prior must be probabilities of that variable's labels"
            )
        return prior


def _check_operator(operator: Any, model: Model) -> None:
    if isinstance(operator, type):
        raise TypeError(f"an operator must be an instance: write {operator.__name__}()")
    name = type(operator).__name__
    if not hasattr(operator, "mutate") and not hasattr(operator, "adapt"):
        raise TypeError(f"{name} does not belong in operators: it has neither mutate nor adapt")
    if missing := [need for need in getattr(operator, "needs", ()) if not hasattr(model, need)]:
        raise TypeError(
            f"{name} cannot go with {type(model).__name__}, which lacks {' and '.join(missing)}"
        )
