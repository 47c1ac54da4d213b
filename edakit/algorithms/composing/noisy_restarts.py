"""Restarts on numbers under noise, which a larger population averages out."""

import math
from statistics import median

import attrs
import numpy as np

from edakit.algorithms.composing.restarts import WINDOW, Restarts, RestartsState
from edakit.arrays import Floats, Solutions
from edakit.context import Context
from edakit.population import Population
from edakit.storage import stored

AVERAGED = 0.2  # about the share of a run's generations that its centre is the mean of
SIZING, MAX_GROWTHS = 4, 3  # of the first population, which grows with the root of the budget


@stored("restarts.noisy-state")
@attrs.define
class NoisyState(RestartsState):
    centre: Floats | None = None
    """The average of the latest modes, which wander around the optimum."""
    champion: Floats | None = None
    """The centre of the best run that has ended."""
    level: float = -math.inf
    """The median fitness from which a run is as good as the champion's."""


@attrs.frozen
class NoisyRestarts(Restarts):
    """`Restarts` for a noisy function of numbers, whose best single value is mostly luck.

    The first population suits the budget. Each run starts at the best centre of those before it,
    unless the budget has too little left for a new one.
    """

    def begin(self, context: Context) -> NoisyState:
        size = math.sqrt(context.budget / len(context.box_space)) / SIZING
        growths = round(min(math.log2(max(size, 1)), MAX_GROWTHS - (size == math.inf)))
        state = NoisyState(growths=growths)
        self._start(state, context, context.origin)
        return state

    def learn(self, state: RestartsState, population: Population, context: Context) -> None:
        assert isinstance(state, NoisyState)
        super().learn(state, population, context)
        if (modes := super().recommend(state, context)) is not None:
            centre = modes[0] if state.centre is None else state.centre
            state.centre = centre + (modes[0] - centre) / (1 + AVERAGED * state.generations)

    def recommend(self, state: RestartsState, context: Context) -> Solutions | None:
        assert isinstance(state, NoisyState)
        if state.centre is None or (modes := super().recommend(state, context)) is None:
            return None
        points = [state.centre, modes[0]]
        if state.champion is not None:
            points.insert(int(_is_champion(state)), state.champion)
        return context.box_space.nearest(np.array(points))

    def _restart(self, state: RestartsState, context: Context) -> None:
        assert isinstance(state, NoisyState)
        if _is_champion(state):
            top, middle = median(state.tops[-WINDOW:]), median(state.middles[-WINDOW:])
            state.champion = state.centre
            state.level = middle - (top - middle) / 2 if abs(top) < math.inf else middle
        champion = state.champion
        self._start(
            state, context, None if champion is None else context.box_space.nearest(champion)
        )


def _is_champion(state: NoisyState) -> bool:
    return bool(state.middles) and median(state.middles[-WINDOW:]) >= state.level
