"""Annealing that learns its moves and its temperature, in rounds that are fitted to the budget."""

import math

import attrs

from edakit.algorithms.annealing.trials import TACTICS, chances
from edakit.algorithms.annealing.walk import SETBACK, Point, Walk
from edakit.algorithms.base import Algorithm
from edakit.algorithms.rounds import Rounds
from edakit.arrays import Solutions
from edakit.checks import whole
from edakit.context import Context
from edakit.operators.novelty import Novelty
from edakit.population import Population, Proposal
from edakit.spaces import Permutation
from edakit.storage import stored

# These were tuned on the generated instances of experiments/permutation_problems.py. A sweep is
# the square of the number of items, in evaluations.
FIRST_ROUND = 2  # sweeps
FULL_ROUND = 25  # sweeps; after such a round, a fresh start is worth more than reheating
LOSING_A_SWEEP, MAX_LOSING = 0.05, 0.2  # a round's first share of accepted losses
COOLING = 60  # that share falls by this factor in a round


@stored("annealing.state")
@attrs.define
class Walks:
    walk: Walk | None = None
    walks: int = 0
    rounds: Rounds = attrs.Factory(Rounds)


@attrs.frozen
class GuidedAnnealing(Algorithm[Walks]):
    """Simulated annealing for permutations, which learns which moves to try and its temperature.

    Every generation has `batch` solutions that the cache does not hold.

    >>> import edakit as ek
    >>> algorithm = ek.GuidedAnnealing()
    >>> ek.maximize(lambda x: x @ range(9), ek.Permutation(9), algorithm, target=204).best
    array([0, 1, 2, 3, 4, 5, 6, 7, 8])
    """

    batch: int = attrs.field(default=8, validator=whole())
    cache: int = attrs.field(default=2**20, validator=whole(0))

    def begin(self, context: Context) -> Walks:
        if not isinstance(context.space, Permutation):
            raise TypeError(f"GuidedAnnealing needs a Permutation, not {context.space}")
        context.check_room(self.batch)
        return Walks()

    def propose(self, state: Walks, context: Context) -> Proposal:
        """Random orders until one has a value. Then the memo is the walk's number and its step."""
        if state.walk is None or len(context.space) == 1:
            orders = context.space.random(self.batch, context.rng)
            return Proposal(Novelty().mutate(orders, context))
        orders, step = state.walk.propose(self.batch, context)
        return Proposal(orders, (state.walks, step))

    def adopt(self, state: Walks, population: Population, context: Context) -> None:
        walk, best = state.walk, Point.of(population, int(population.fitness.argmax()))
        if best.fitness == -math.inf:
            return
        if walk is None or best.is_feasible > walk.best.is_feasible:
            state.walk, state.walks = Walk.starting_at(best), state.walks + 1
        elif best.fitness > walk.best.fitness + SETBACK * walk.noise:
            walk.best = best
            walk.go_to(best)

    def learn(self, state: Walks, population: Population, context: Context) -> None:
        walk, memo = state.walk, population.memo
        if walk is None or memo is None or memo[0] != state.walks:
            self.adopt(state, population, context)
            return
        step, top = memo[1], int(population.fitness.argmax())
        if population.fitness[top] > walk.best.fitness:
            best = Point.of(population, top)
            is_trial = top < len(step.trials) + context.noisy
            if not is_trial or best.is_feasible > walk.best.is_feasible:
                self.adopt(state, population, context)
                return
            walk.best = best
        rounds, sweep = state.rounds, len(context.space) ** 2
        rounds.advance(step.batch, _first_length(context), context.budget, context)
        if not rounds.progress:
            if rounds.length >= FULL_ROUND * sweep and not context.noisy:
                state.walk = None
            return
        losing = min(LOSING_A_SWEEP * rounds.length / sweep, MAX_LOSING) / COOLING**rounds.progress
        walk.learn(population, step, losing, context)

    def recommend(self, state: Walks, context: Context) -> Solutions | None:
        return None if state.walk is None else state.walk.order[None].copy()

    def settled(self, state: Walks, context: Context) -> bool:
        """A hot walk finds no new best, so a whole round must have been in vain."""
        found_at = context.best.evaluations if context.best else 0
        in_vain = state.walk is None or found_at <= state.rounds.previous_began_at
        return in_vain and super().settled(state, context)

    def inspect(self, state: Walks, context: Context) -> dict[str, float]:
        """The share of the trials that each tactic now gets."""
        if state.walk is None:
            return {}
        return dict(zip(TACTICS, chances(state.walk.record).tolist(), strict=True))


def _first_length(context: Context) -> float:
    """Short rounds reach a target soonest. With a budget and no target, only the end counts."""
    sweep = len(context.space) ** 2
    if context.has_target or context.budget == math.inf:
        return FIRST_ROUND * sweep
    return context.budget if context.noisy else FULL_ROUND * sweep
