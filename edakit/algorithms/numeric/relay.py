"""Searches that take turns, each until it restarts."""

import math
from typing import Any

import attrs
import numpy as np

from edakit.algorithms.base import Algorithm
from edakit.context import Context
from edakit.population import Population, Proposal
from edakit.storage import stored

MAX_WAIT = 200  # generations of the others, after which a sequential search proposes again
CLEAR_LEAD = 1e-9  # of the best value
LEADER_WEIGHT = 5  # a factor, for the leg that found the best
LEAD_SPAN = 4  # until the run is so many times as long


@attrs.frozen
class Leg:
    """A sequential algorithm can have only one generation out, and may be asked for it twice."""

    algorithm: Algorithm
    weight: float = 1.0
    is_sequential: bool = False


@stored("relay.leg")
@attrs.define
class LegState:
    state: Any
    solutions: int = 0
    generations: int = 0
    restarts: int = 0
    out_since: int | None = None
    finished: bool = False


@stored("relay")
@attrs.define
class RelayState:
    legs: list[LegState]
    turn: int = 0
    turn_ends: float = 0
    leader: int = 0
    lead_ends: int = 0
    best: float = -math.inf
    proposals: int = 0


@attrs.frozen
class Relay(Algorithm[RelayState]):
    """The next turn goes to the leg that has had the fewest solutions for its weight.

    All adopt each new best. Some leg must neither finish nor be sequential. The first such fills in
    while another waits for values, and its model is the one that is shown.
    """

    legs: tuple[Leg, ...]
    cache: int = 2**20

    @property
    def _stand_in(self) -> int:
        return [leg.is_sequential for leg in self.legs].index(False)

    def begin(self, context: Context) -> RelayState:
        state = RelayState([LegState(leg.algorithm.begin(context)) for leg in self.legs])
        self._pass_turn(state, context)
        return state

    def adopt(self, state: RelayState, population: Population, context: Context) -> None:
        state.best = max(state.best, float(population.fitness.max()))
        self._announce(state, population, context)
        if not state.proposals:
            self._pass_turn(state, context)

    def propose(self, state: RelayState, context: Context) -> Proposal:
        turn, standing = state.turn, state.legs[state.turn]
        state.proposals += 1
        if standing.out_since is not None and state.proposals - standing.out_since < MAX_WAIT:
            turn, standing = self._stand_in, state.legs[self._stand_in]
        leg = self.legs[turn]
        if leg.is_sequential:
            standing.out_since = state.proposals
        solutions, memo = Proposal.of(leg.algorithm.propose(standing.state, context))
        return Proposal(solutions, (turn, standing.generations, memo))

    def learn(self, state: RelayState, population: Population, context: Context) -> None:
        turn, generation, memo = population.memo
        leg, standing = self.legs[turn], state.legs[turn]
        if not leg.is_sequential or generation == standing.generations:
            own = population.with_memo(memo)
            leg.algorithm.learn(standing.state, own, context)
            standing.generations, standing.out_since = standing.generations + 1, None
        standing.solutions += len(population)
        if (best := float(population.fitness.max())) > state.best:
            if best - state.best > CLEAR_LEAD * abs(best):
                state.leader, state.lead_ends = turn, LEAD_SPAN * context.evaluations
            state.best = best
            self._announce(state, population, context, but=standing)
        restarts = leg.algorithm.statistics(standing.state, context)[1]
        standing.finished = leg.algorithm.finished(standing.state, context)
        is_over = restarts > standing.restarts or standing.solutions >= state.turn_ends
        standing.restarts = restarts
        if turn == state.turn and (is_over or standing.finished):
            self._pass_turn(state, context)

    def statistics(self, state: RelayState, context: Context) -> tuple[float, int]:
        at = self._stand_in
        level, _ = self.legs[at].algorithm.statistics(state.legs[at].state, context)
        return level, sum(standing.restarts for standing in state.legs)

    def inspect(self, state: RelayState, context: Context) -> Any:
        at = self._stand_in
        return self.legs[at].algorithm.inspect(state.legs[at].state, context)

    def _announce(
        self, state: RelayState, found: Population, context: Context, but: LegState | None = None
    ) -> None:
        for leg, standing in zip(self.legs, state.legs, strict=True):
            if standing is not but and not standing.finished and standing.out_since is None:
                leg.algorithm.adopt(standing.state, found, context)

    def _pass_turn(self, state: RelayState, context: Context) -> None:
        for leg, standing in zip(self.legs, state.legs, strict=True):
            standing.finished = leg.algorithm.finished(standing.state, context)
        weights = np.array([leg.weight for leg in self.legs], float)
        if context.evaluations < state.lead_ends:
            weights[state.leader] *= LEADER_WEIGHT
        had = [math.inf if each.finished else each.solutions for each in state.legs]
        state.turn = int((had / weights).argmin())
        n = context.space.free
        # About what a descent of a long curved valley takes.
        state.turn_ends = had[state.turn] + (100 + 6 * n) * (n + 3)
