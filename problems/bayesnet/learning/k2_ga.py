"""K2-GA: a genetic algorithm over variable orders, each turned into a graph by K2."""

from typing import Any
from weakref import WeakKeyDictionary

import attrs
import numpy as np

import edakit as ek
from edakit.arrays import Floats, Integers
from edakit.checks import number, whole
from edakit.dag import FamilyScorer
from edakit.storage import Migration, stored
from problems.bayesnet.learning.problem import StructureLearning
from problems.bayesnet.network.probabilities import Parents

MAX_REMEMBERED = 2**25  # families x variables
MIN_GAIN = 1e-9  # less is rounding

# K2 asks about the same families again and again. Kept here, the answers stay out of checkpoints.
_remembered: WeakKeyDictionary[FamilyScorer, dict[tuple[int, ...], list[int]]] = WeakKeyDictionary()


@stored(
    "k2-ga",
    Migration(
        "problems.bayesnet.k2_ga:Orders", removed=("children",), memo=lambda old: old["children"]
    ),
)
@attrs.define
class Orders:
    """The population, best first."""

    members: Integers
    fitness: Floats


@attrs.frozen
class K2GA(ek.Algorithm[Orders]):
    """Binary tournaments, order crossover and swap mutation; the best distinct scores survive."""

    population: int = attrs.field(default=100, validator=whole(2))
    crossover: float = attrs.field(default=0.9, validator=number(0, 1))
    mutation: float = attrs.field(default=0.5, validator=number(0, 1))

    def begin(self, context: ek.Context) -> Orders:
        if not isinstance(context.problem, StructureLearning):
            raise TypeError(
                "K2-GA orders a table's variables: it needs a StructureLearning problem"
            )
        context.check_room(self.population)
        none = np.empty((0, len(context.problem.table.names)), np.int64)
        return Orders(none, np.empty(0))

    def propose(self, state: Orders, context: ek.Context) -> ek.Proposal:
        problem = context.problem
        orders, solutions = [], []
        for _ in range(self.population):
            orders.append(self._breed(state.members, context.rng))
            solutions.append(problem.encode(k2(problem, orders[-1].tolist())))
            if context.expired():
                break
        return ek.Proposal(np.array(solutions), memo=np.array(orders))

    def learn(self, state: Orders, population: ek.Population, context: ek.Context) -> None:
        # Many orders give one graph. Only its newest survives, or copies would take over.
        orders = np.concatenate([population.memo, state.members])
        fitness = np.concatenate([population.fitness, state.fitness])
        survivors = np.unique(-fitness.round(6), return_index=True)[1][: self.population]
        state.members, state.fitness = orders[survivors], fitness[survivors]

    def _breed(self, members: Integers, rng: np.random.Generator) -> Integers:
        count, variables = members.shape
        if not count:
            return rng.permutation(variables)
        mother, father = members[rng.integers(count, size=(2, 2)).min(axis=1)]
        if rng.random() < self.crossover:
            mother = order_crossover(mother, father, *sorted(rng.integers(variables + 1, size=2)))
        if rng.random() < self.mutation:
            places = rng.integers(variables, size=2)
            mother[places] = mother[places[::-1]]
        return np.asarray(mother)


def order_crossover(mother: Integers, father: Integers, start: int, stop: int) -> Integers:
    """A stretch of the mother stays in place, and the other variables take the father's order."""
    kept = np.zeros(len(mother), bool)
    kept[mother[start:stop]] = True
    rest = father[~kept[father]]
    return np.concatenate([rest[:start], mother[start:stop], rest[start:]])


def k2(problem: StructureLearning, order: list[int]) -> Parents:
    """Each variable takes the earlier one that gains most as its next parent, while any gains."""
    required = problem.constraints.required
    places = _places(order, required)
    known = _remembered.setdefault(problem.scorer, {})
    if len(known) * len(order) > MAX_REMEMBERED:
        known.clear()
    graph = []
    for child, parents in enumerate(required):
        family, place = (child, *parents), places[child]
        while True:
            if (additions := known.get(family)) is None:
                additions = known[family] = _gainful_additions(problem, child, family[1:])
            for parent in additions:
                if places[parent] < place:
                    family += (parent,)
                    break
            else:
                break
        graph.append(family[1:])
    return tuple(graph)


def _gainful_additions(
    problem: StructureLearning, child: int, parents: tuple[int, ...]
) -> list[int]:
    """The permitted parents that would raise the family's score, best first."""
    if len(parents) >= problem.constraints.max_parents:
        return []
    gains = problem.scorer.extensions(child, parents) - problem.scorer.family(child, parents)
    gainful = np.flatnonzero((gains > MIN_GAIN) & problem.constraints.free[child])
    additions: list[int] = gainful[np.argsort(-gains[gainful], kind="stable")].tolist()
    return additions


def _places(order: list[int], required: Parents) -> list[int]:
    """Each variable's place in the order, once required parents are moved before their children."""
    places, filled = [-1] * len(order), 0
    waiting = order[::-1]
    while waiting:
        variable = waiting.pop()
        if required[variable] and (late := [p for p in required[variable] if places[p] < 0]):
            waiting += [variable, *late]
        elif places[variable] < 0:
            places[variable], filled = filled, filled + 1
    return places


def k2_ga(**settings: Any) -> K2GA:
    """The baseline of the PBIL-RS paper, which gives no settings for it: these are ours."""
    return K2GA(**settings)
