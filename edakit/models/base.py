"""The Model protocol, and its optional hooks."""

from collections.abc import Callable
from typing import Any, Protocol

import attrs
import numpy as np

from edakit.arrays import Floats, Integers, Solutions
from edakit.checks import resolve_hooks
from edakit.context import Context
from edakit.models.categorical.marginals import convergence_level, variables_to_reset
from edakit.population import Population, Proposal
from edakit.spaces import KeyedSpace, LabelSpace, Space


class Sampler(Protocol):
    """What every model has. It holds settings only: the run keeps what is learned.

    A model may add the methods of `ModelHooks`. It serves `Binary` and `Categorical` spaces,
    unless its attribute `serves` is a tuple of other kinds.
    """

    def start(self, space: Any, prior: Any, /) -> Any:
        """The first distribution. On labels, `prior` holds probabilities as variables x labels."""

    def sample(
        self, distribution: Any, count: int, rng: np.random.Generator, /
    ) -> Solutions | Proposal:
        """A memo has a row for each solution, and is `ranked.memo` in `update_from_generation`."""


class Model(Sampler, Protocol):
    """A model that learns from the selected solutions."""

    def update(self, distribution: Any, selected: Solutions, rng: np.random.Generator, /) -> Any:
        """The next distribution."""


class GenerationModel(Sampler, Protocol):
    """A model that learns from the whole generation, and so needs no `update`."""

    def update_from_generation(
        self, distribution: Any, ranked: Population, selected: Population, context: Context, /
    ) -> Any:
        """The next distribution. `ranked` is the generation as evaluated, best first."""


class Blend(Protocol):
    def __call__(
        self, distribution: Any, variables: Integers, targets: Floats, share: float, /
    ) -> Any:
        """The distribution with those variables moved by `share` towards the rows of `targets`."""


class ResetToLevel(Protocol):
    def __call__(
        self, distribution: Any, prior: Any, level: float, rng: np.random.Generator, /
    ) -> Any:
        """The distribution spread out again to this convergence level; 0.5 is a full reset."""


@attrs.frozen
class ModelHooks:
    """A model's optional methods. The first argument of each is the distribution."""

    update_from_generation: Callable[[Any, Population, Population, Context], Any] | None
    """In place of `update`, for a model that learns from the whole generation, best first."""
    marginals: Callable[[Any], Floats] | None
    """Probabilities as variables x labels."""
    blend: Blend | None
    convergence_level: Callable[[Any, Any], float] | None
    """Given the space too: from 0.5 for an even distribution to 0. By default, from `marginals`."""
    reset_to_level: ResetToLevel | None
    """By default, from `marginals` and `blend`."""
    suited_to: Callable[[Space], Any] | None
    """Given a space, and no distribution: the model that takes its place there."""
    mode: Callable[[Any, Any], Solutions] | None
    """Given the space too: the likeliest solution. By default, from `marginals`."""
    inspect: Callable[[Any, Any], Any] | None
    """Given the space too: what `result.model` holds, in place of the distribution."""

    @classmethod
    def of(cls, model: Any) -> "ModelHooks":
        hooks = resolve_hooks(cls, model)
        if hooks.marginals and not hooks.convergence_level:
            hooks = attrs.evolve(hooks, convergence_level=hooks._level)
        if hooks.marginals and not hooks.mode:
            hooks = attrs.evolve(hooks, mode=hooks._mode)
        if hooks.marginals and hooks.blend and not hooks.reset_to_level:
            hooks = attrs.evolve(hooks, reset_to_level=hooks._reset)
        return hooks

    def _level(self, distribution: Any, space: Space) -> float:
        assert self.marginals
        return convergence_level(self.marginals(distribution), space)

    def _mode(self, distribution: Any, space: Space) -> Solutions:
        assert self.marginals
        return np.asarray(self.marginals(distribution).argmax(axis=1), space.dtype)

    def _reset(
        self, distribution: Any, prior: Floats, level: float, rng: np.random.Generator
    ) -> Any:
        assert self.marginals is not None
        assert self.blend is not None
        variables = variables_to_reset(self.marginals(distribution), prior, level, rng)
        return self.blend(distribution, variables, prior[variables], 1.0)


def check_serves(model: Sampler, space: Space) -> None:
    if not isinstance(space, getattr(model, "serves", LabelSpace)):
        hint = (
            ": OnRandomKeys runs a search for numbers on it"
            if isinstance(space, KeyedSpace)
            else ""
        )
        raise TypeError(f"the model {type(model).__name__} does not serve a {space}{hint}")
