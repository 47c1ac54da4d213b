"""Annealing on labels, in rounds that grow and that end with the budget."""

import math

import attrs
import numpy as np

from edakit.algorithms.base import Algorithm
from edakit.algorithms.pairwise.couplings import Couplings
from edakit.algorithms.pairwise.walk import measure_and_step, walk_on_model, write_trials
from edakit.algorithms.rounds import Rounds
from edakit.arrays import Floats, Integers, Words
from edakit.cache import Cache
from edakit.checks import whole
from edakit.compiled import streams
from edakit.context import Context
from edakit.operators.novelty import filled_up
from edakit.population import Population, Proposal
from edakit.storage import stored

# These were tuned on other instances than docs/benchmarks/bits.md shows.
HOT = 0.23  # a round's first temperature, in median losses
FIRST_ROUND = 8  # sweeps, each of which tries every other label of every variable
MIN_PLANNED_BUDGET = 10_000  # so that a short run can be extended, and ends as a longer one would


@stored("pairwise.annealer")
@attrs.define
class Annealer:
    model: Couplings
    order: Integers  # of the variables that have a choice
    losses: Floats  # of a recent change of each variable
    stream: Words
    place: int = 0
    unit: float = 0.0  # a typical gain at the start, or 0 until one has been seen
    scale: float = 1.0  # the median loss, in that unit
    temperature: float = HOT  # in median losses
    rounds: Rounds = attrs.Factory(Rounds)


@attrs.frozen
class PairwiseAnnealing(Algorithm[Annealer]):
    """Simulated annealing on bits or labels, which learns how pairs of variables interact.

    It evaluates a change only where it cannot predict the gain. The temperature follows the median
    loss of a change, so there is no scale to set.

    Args:
        batch: The new solutions in each generation.
        cache: How many evaluations the run remembers.
    """

    batch: int = attrs.field(default=32, validator=whole())
    cache: int = attrs.field(default=2**20, validator=whole(0))

    def begin(self, context: Context) -> Annealer:
        space, rng = context.label_space, context.rng
        context.check_room(2 * self.batch)
        free = np.flatnonzero(space.sizes > 1)
        model = Couplings.blank(space.random(1, rng)[0], space)
        return Annealer(model, rng.permutation(free), np.zeros(len(space)), streams(rng, 1)[0])

    def adopt(self, state: Annealer, population: Population, context: Context) -> None:
        """The first round starts from the best known solution."""
        if not state.rounds.spent:
            state.model.solution[:] = population.best(1).solutions[0]

    def propose(self, state: Annealer, context: Context) -> Proposal:
        """The first row is the walk's solution. The memo has the variable that each row changes."""
        space, cache, model = context.label_space, context.cache or Cache(0), state.model
        stream, chosen = state.stream, np.empty(2 * self.batch, np.int64)
        temperature = state.temperature * state.scale
        state.place, count = walk_on_model(
            model, state.order, state.place, self.batch, temperature, stream, chosen
        )
        trials = np.empty((2 * self.batch, len(space)), space.dtype)
        changes = np.zeros(len(trials), np.int64)
        cache.make_room(len(trials))
        in_cache = cache.keys, cache.slots, cache.count
        rows, new = write_trials(
            model.solution,
            space.sizes,
            chosen[:count],
            self.batch,
            *in_cache,
            stream,
            trials,
            changes,
        )
        trials = (
            filled_up(trials[:rows], self.batch, context) if new < self.batch else trials[:rows]
        )
        return Proposal(trials, changes[:rows])

    def learn(self, state: Annealer, population: Population, context: Context) -> None:
        changes, fitness = population.memo, population.fitness
        state.unit = state.unit or _typical_gain(population.losses[: len(changes)])
        state.scale = measure_and_step(
            state.model,
            population.solutions,
            fitness,
            changes,
            state.unit or 1.0,
            state.losses,
            state.scale,
            state.temperature,
            state.stream,
        )
        first_length = FIRST_ROUND * max(context.sweep, self.batch)
        budget = context.budget if context.budget >= MIN_PLANNED_BUDGET else math.inf
        state.rounds.advance(len(population), first_length, budget, context)
        state.temperature = HOT * math.sqrt(1 - state.rounds.progress)


def _typical_gain(losses: Floats) -> float:
    values = losses[losses < math.inf]
    gains = np.abs(values - values[:1])
    return float(np.median(gains[gains > 0])) if gains.any() else 0.0
