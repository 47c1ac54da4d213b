"""One algorithm for the opening of a run, and another for the rest."""

from abc import abstractmethod
from typing import Any

import attrs

from edakit.algorithms.base import Algorithm
from edakit.arrays import Solutions
from edakit.context import Context
from edakit.population import Population, Proposal
from edakit.storage import stored


@stored("handover")
@attrs.define
class HandoverState:
    opener: Any
    """None once it has handed over, or if it never began."""
    closer: Any
    choice: int
    proposed: int = 0


@attrs.frozen
class Handover(Algorithm[HandoverState]):
    """`opener` proposes the first solutions, and one of the `closers` adopts them and goes on.

    A subclass says how many, and which. With no opening, the run is exactly the closer's.
    """

    opener: Algorithm
    closers: tuple[Algorithm, ...]
    cache: int = 2**20

    @abstractmethod
    def opening(self, context: Context) -> int:
        """The number of solutions. It is asked again as the run goes, as its budget may change."""

    @abstractmethod
    def choose(self, context: Context) -> int:
        """The place of the run's closer."""

    def begin(self, context: Context) -> HandoverState:
        opener = self.opener.begin(context) if self.opening(context) else None
        choice = self.choose(context)
        return HandoverState(opener, self.closers[choice].begin(context), choice)

    def propose(self, state: HandoverState, context: Context) -> Proposal:
        if state.opener is not None and state.proposed >= self.opening(context):
            state.opener = None
        algorithm, own = self._in_charge(state)
        solutions, memo = Proposal.of(algorithm.propose(own, context))
        state.proposed += len(solutions)
        return Proposal(solutions, (state.opener is not None, memo))

    def learn(self, state: HandoverState, population: Population, context: Context) -> None:
        is_openers, memo = population.memo
        own = population.with_memo(memo)
        if not is_openers:
            self.closers[state.choice].learn(state.closer, own, context)
            return
        if state.opener is not None:
            self.opener.learn(state.opener, own, context)
        self.closers[state.choice].adopt(state.closer, own.with_memo(None), context)

    def adopt(self, state: HandoverState, population: Population, context: Context) -> None:
        if state.opener is not None:
            self.opener.adopt(state.opener, population, context)
        self.closers[state.choice].adopt(state.closer, population, context)

    def recommend(self, state: HandoverState, context: Context) -> Solutions | None:
        algorithm, own = self._in_charge(state)
        return algorithm.recommend(own, context)

    def finished(self, state: HandoverState, context: Context) -> bool:
        return state.opener is None and self.closers[state.choice].finished(state.closer, context)

    def settled(self, state: HandoverState, context: Context) -> bool:
        return state.opener is None and self.closers[state.choice].settled(state.closer, context)

    def statistics(self, state: HandoverState, context: Context) -> tuple[float, int]:
        algorithm, own = self._in_charge(state)
        return algorithm.statistics(own, context)

    def inspect(self, state: HandoverState, context: Context) -> Any:
        algorithm, own = self._in_charge(state)
        return algorithm.inspect(own, context)

    def _in_charge(self, state: HandoverState) -> tuple[Algorithm, Any]:
        if state.opener is None:
            return self.closers[state.choice], state.closer
        return self.opener, state.opener
