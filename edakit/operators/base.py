"""What an operator may do, and the state that it acts on."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, Protocol

import attrs
import numpy as np

from edakit.arrays import Floats, Integers, Solutions
from edakit.checks import check_methods, resolve_hooks
from edakit.context import Context
from edakit.models.base import ModelHooks
from edakit.population import Population
from edakit.storage import stored


@stored("eda", version_1="edakit.algorithms.eda:Search")
@attrs.define
class Search:
    """An EDA's state in one run, as an operator's `adapt` sees and changes it.

    Attributes:
        distribution: What the model has learned.
        prior: The distribution that a spread returns to.
        population: The solutions that the last selection chose from.
        selected: Those that it chose.
        convergence: The convergence level, which falls from 0.5 to 0.
        spreads: The number of spreads so far.
        finished: Set it to end the run.
        memory: A place for the operators' own state, which checkpoints save.
    """

    model: Any
    distribution: Any
    prior: Any
    population: Population | None = None
    selected: Population | None = None
    known: Population | None = None
    convergence: float = math.nan
    spreads: int = 0
    finished: bool = False
    memory: dict[str, Any] = attrs.Factory(dict)

    @cached_property
    def hooks(self) -> ModelHooks:
        return ModelHooks.of(self.model)

    def marginals(self) -> Floats:
        probabilities: Floats = self.model.marginals(self.distribution)
        return probabilities

    def blend(self, variables: Integers, targets: Floats, share: float) -> None:
        """Move these variables' probabilities by `share` towards the rows of `targets`."""
        self.distribution = self.model.blend(self.distribution, variables, targets, share)

    def spread(self, variables: Integers, targets: Floats) -> None:
        """Reset these variables, and drop the survivors, who would pull the search back."""
        self._restart_from(self.model.blend(self.distribution, variables, targets, 1.0))

    def spread_to_level(self, level: float, rng: np.random.Generator) -> None:
        """As `spread`, with the model choosing what to reset to reach this convergence level."""
        assert self.hooks.reset_to_level, "the operator must list reset_to_level in its needs"
        self._restart_from(self.hooks.reset_to_level(self.distribution, self.prior, level, rng))

    def _restart_from(self, distribution: Any) -> None:
        self.distribution, self.population = distribution, None
        self.spreads += 1


class Mutate(Protocol):
    def __call__(self, solutions: Solutions, context: Context, /) -> Solutions:
        """Change each sample, before it is repaired. It may work in place."""


class Adapt(Protocol):
    def __call__(self, search: Search, context: Context, /) -> None:
        """Change the search, after each update of the model."""


@attrs.frozen
class OperatorHooks:
    """An operator has `mutate` or `adapt`. Its `needs` may name model methods that it calls."""

    mutate: Mutate | None
    adapt: Adapt | None
    check: Callable[[Any], None] | None
    """May refuse a problem, at the start of a run."""

    @classmethod
    def of(cls, operator: Any, model: Any) -> "OperatorHooks":
        check_methods("an operator", operator)
        name, hooks = type(operator).__name__, resolve_hooks(cls, operator)
        if not hooks.mutate and not hooks.adapt:
            raise TypeError(f"{name} does not belong in operators: it has neither mutate nor adapt")
        known = attrs.asdict(ModelHooks.of(model), recurse=False)
        for need in getattr(operator, "needs", ()):
            if not known.get(need, hasattr(model, need)):
                lacks = _DERIVED_FROM.get(need, need)
                raise TypeError(
                    f"{name} cannot go with {type(model).__name__}, which lacks {lacks}"
                )
        return hooks


_DERIVED_FROM = {
    "convergence_level": "marginals, or a convergence_level of its own",
    "reset_to_level": "marginals and blend, or a reset_to_level of its own",
}
