"""The steady-state genetic algorithm, a baseline for the EDAs."""

import attrs
import numpy as np

from edakit.algorithms.base import Algorithm
from edakit.arrays import Floats, Solutions, Words
from edakit.checks import number, whole
from edakit.compiled import kernel, next_word, streams, uniform
from edakit.context import Context
from edakit.models.categorical.marginals import convergence_level, frequencies
from edakit.operators.mutation import flip
from edakit.population import Population, tournament, worst
from edakit.storage import stored


@stored("steady-state", version_1="edakit.algorithms.steady_state:Pool")
@attrs.define
class Pool:
    stream: Words
    members: Population | None = None
    known: Population | None = None


@attrs.frozen
class SteadyStateGA(Algorithm[Pool]):
    """Binary tournaments, uniform crossover and mutation, `children` at a step.

    A child replaces the worst member if it is better, and is no copy of a member.
    """

    population: int = attrs.field(default=100, validator=whole(2))
    crossover: float = attrs.field(default=1.0, validator=number(0, 1))
    mutation: float = attrs.field(default=0.05, validator=number(0, 1))
    children: int = attrs.field(default=1, validator=whole())

    def begin(self, context: Context) -> Pool:
        context.check_room(max(self.population, self.children), kept=self.population)
        return Pool(streams(context.rng, 1)[0])

    def propose(self, state: Pool, context: Context) -> Solutions:
        space, members = context.label_space, state.members
        if members is None:
            return space.random(self.population, context.rng)
        children = np.empty((self.children, len(space)), space.dtype)
        _breed(members.solutions, members.fitness, float(self.crossover), state.stream, children)
        flip(children, space.sizes, float(self.mutation), state.stream)
        return children

    def adopt(self, state: Pool, population: Population, context: Context) -> None:
        state.known = population

    def learn(self, state: Pool, population: Population, context: Context) -> None:
        if (members := state.members) is not None:
            _admit(members.solutions, members.fitness, population.solutions, population.fitness)
        else:
            candidates = population if state.known is None else state.known + population
            state.members = candidates.best(self.population)

    def statistics(self, state: Pool, context: Context) -> tuple[float, int]:
        if state.members is None:
            return super().statistics(state, context)
        shares = frequencies(state.members.solutions, context.most_labels)
        return convergence_level(shares, context.space), 0


@kernel
def _breed(
    members: Solutions, fitness: Floats, crossover: float, stream: Words, children: Solutions
) -> None:
    variables = members.shape[1]
    for child in range(len(children)):
        mother = tournament(fitness, stream)
        father = tournament(fitness, stream) if uniform(stream) < crossover else mother
        for first in range(0, variables, 64):
            coins = next_word(stream)
            for variable in range(first, min(first + 64, variables)):
                hers, his = members[mother, variable], members[father, variable]
                children[child, variable] = hers if coins & np.uint64(1) else his
                coins >>= np.uint64(1)


@kernel
def _holds(members: Solutions, solution: Solutions) -> bool:
    for member in range(len(members)):
        same = 0
        while same < len(solution) and members[member, same] == solution[same]:
            same += 1
        if same == len(solution):
            return True
    return False


@kernel
def _admit(members: Solutions, fitness: Floats, children: Solutions, earned: Floats) -> None:
    weakest = worst(fitness)
    for child in range(len(children)):
        if earned[child] > fitness[weakest] and not _holds(members, children[child]):
            fitness[weakest] = earned[child]
            for variable in range(members.shape[1]):
                members[weakest, variable] = children[child, variable]
            weakest = worst(fitness)
