"""CMA-ES with restarts, each with a larger population (IPOP)."""

import math
from functools import lru_cache
from statistics import median
from typing import Any

import attrs
import numpy as np

from edakit.algorithms.base import Algorithm
from edakit.algorithms.eda import EDA
from edakit.arrays import Solutions
from edakit.context import Context
from edakit.models.numeric.cma import CMA, usual_population
from edakit.operators.base import Search
from edakit.operators.novelty import Novelty
from edakit.population import Population, Proposal
from edakit.spaces import BoxSpace
from edakit.storage import stored

MAX_GROWTH = 2**8  # over the usual population
MAX_NUMBERS = 2**21  # in a generation that has grown
RESTART_INSET = 0.15  # of each range, so that few samples fall outside
NARROWING = 20  # evaluations a variable; with fewer, a wide start would never narrow in time

WINDOW = 10  # generations
FLAT = 1e-13  # the span of a window's values, as a share of their size
HOPELESS = 0.01  # or as a share of their distance from the best known


@stored("restarts")
@attrs.define
class RestartsState:
    search: Search
    population: int
    restarts: int = 0
    best: float = -math.inf
    generations: int = 0
    tops: list[float] = attrs.Factory(list)
    """The best fitness of this run's latest generations."""
    middles: list[float] = attrs.Factory(list)


@attrs.frozen
class Restarts(Algorithm[RestartsState]):
    """Runs `model` until it stalls, and again with `growth` times the population.

    The first run starts at the best known solution, with `size` times the usual population.
    The others start anywhere.
    """

    model: CMA = attrs.Factory(CMA)
    size: float = 1
    growth: int = 2
    min_population: int = 2
    patience: int = 30
    """The fewest generations over which a gain is looked for."""

    def begin(self, context: Context) -> RestartsState:
        usual = usual_population(context.space.free)
        population = max(self.min_population, round(self.size * usual))
        return RestartsState(self._eda(population, context).begin(context), population)

    def adopt(self, state: RestartsState, population: Population, context: Context) -> None:
        row = population.fitness.argmax()
        if population.fitness[row] > state.best:
            state.best = float(population.fitness[row])
            if not (state.restarts or state.generations):
                self._start_at(state, population.solutions[row], context)

    def propose(self, state: RestartsState, context: Context) -> Proposal:
        eda = self._eda(state.population, context)
        solutions, memo = Proposal.of(eda.propose(state.search, context))
        return Proposal(solutions, (state.restarts, memo))

    def learn(self, state: RestartsState, population: Population, context: Context) -> None:
        restarts, memo = population.memo
        fitness = np.sort(population.fitness)
        state.best = max(state.best, float(fitness[-1]))
        if restarts != state.restarts:
            return
        own = population.with_memo(memo)
        self._eda(state.population, context).learn(state.search, own, context)
        state.generations += 1
        state.tops.append(float(fitness[-1]))
        state.middles.append(float(fitness[len(fitness) // 2]))
        if state.generations % WINDOW == 0 and _has_stalled(state, self.patience, context):
            self._restart(state, context)

    def statistics(self, state: RestartsState, context: Context) -> tuple[float, int]:
        return state.search.convergence, state.restarts

    def inspect(self, state: RestartsState, context: Context) -> Any:
        return self._eda(state.population, context).inspect(state.search, context)

    def _eda(self, population: int, context: Context) -> EDA:
        space = context.space
        return _eda(self.model, population, isinstance(space, BoxSpace) and _is_finite(space))

    def _restart(self, state: RestartsState, context: Context) -> None:
        self._grow(state, context)
        point = context.rng.uniform(RESTART_INSET, 1 - RESTART_INSET, len(context.space))
        self._start_at(state, state.search.distribution.cube.from_unit(point), context)

    def _start_at(self, state: RestartsState, mean: Solutions, context: Context) -> None:
        normal = self.model.start(state.search.distribution.cube, mean)
        normal.deviations *= min(1, math.sqrt(context.budget / (NARROWING * len(mean))))
        normal.keep_margin()
        state.search.distribution = normal

    def _grow(self, state: RestartsState, context: Context) -> None:
        space = context.space
        most = min(MAX_GROWTH * usual_population(space.free), MAX_NUMBERS // len(space))
        if state.population * self.growth <= most:
            state.population *= self.growth
        state.restarts += 1
        state.generations, state.tops, state.middles = 0, [], []


def _is_finite(space: BoxSpace) -> bool:
    return bool(space.sizes.max() < math.inf)


@lru_cache(64)
def _eda(model: CMA, population: int, is_finite: bool) -> EDA:
    return EDA(model, population, 1, operators=[Novelty()] * is_finite)


def _has_stalled(state: RestartsState, patience: int, context: Context) -> bool:
    """Whether the run has converged, cannot catch up, or has gained nothing for long."""
    tops, middles = state.tops, state.middles
    top = max(tops[-WINDOW:])
    span = top - min(middles[-WINDOW:])
    if state.search.convergence == 0 or span <= max(FLAT * abs(top), HOPELESS * (state.best - top)):
        return True
    patience += 30 * context.space.free // state.population  # after Hansen's Stagnation
    del tops[: -2 * patience], middles[: -2 * patience]
    return len(tops) == 2 * patience and all(
        median(each[patience:]) <= median(each[:patience]) for each in (tops, middles)
    )
