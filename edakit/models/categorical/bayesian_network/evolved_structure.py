"""A network's arcs from a genetic algorithm over partial structures (Handa and Katai, 2003)."""

import math
from typing import NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Floats, Integers, Solutions, Words
from edakit.checks import whole
from edakit.compiled import below, inner, kernel, next_word, streams, uniform
from edakit.dag import connect, new_reach, reaches
from edakit.dag.counting.by_bits import count_states
from edakit.dag.counting.data import Data, lay_out
from edakit.population import tournament, worst

MAX_CELLS = 2**20


class Families(NamedTuple):
    """The GA's individuals, and in the last row the one being made. A mask is held as a list."""

    children: Integers
    parents: Integers
    counts: Integers
    fitness: Floats


@attrs.frozen
class EvolvedStructure:
    """Evolves `population` families, each a child and its parents, for `steps` steady-state steps.

    A family is fit when its parents often show the values that best predict the child's commonest
    one. The survivors then enter the network, best first, wherever they are consistent with it.
    """

    population: int = attrs.field(default=100, validator=whole())
    steps: int = attrs.field(default=1000, validator=whole(0))
    max_parents: int = attrs.field(default=4, validator=whole())

    def learn(
        self, selected: Solutions, sizes: Integers, rng: np.random.Generator
    ) -> list[list[int]]:
        variables, rows = len(sizes), self.population + 1
        graph: list[list[int]] = [[] for _ in range(variables)]
        if variables == 1:
            return graph
        most = min(self.max_parents, variables - 1)
        children, counts = np.zeros((2, rows), np.int64)
        families = Families(children, np.zeros((rows, most), np.int64), counts, np.zeros(rows))
        _evolve(families, arc_fitness(selected, sizes), self.steps, streams(rng, 1)[0])
        ranking = np.argsort(-families.fitness[:-1], kind="stable")
        for row in _assemble(families, ranking, sizes, new_reach(variables)).tolist():
            if row >= 0:
                graph[children[row]] = families.parents[row, : counts[row]].tolist()
        return graph


def arc_fitness(selected: Solutions, sizes: Integers) -> Floats:
    """What each parent (a column) adds to the fitness of a family of each child (a row)."""
    data = lay_out(selected, sizes, np.ones(len(selected), np.int64))
    return _arc_fitness(data, np.arange(len(data.bits), dtype=np.uint32))


@kernel
def _arc_fitness(data: Data, words: NDArray[np.uint32]) -> Floats:
    bits, first, sizes = data.bits, data.first_state, data.sizes
    terms = np.empty((len(sizes), len(sizes)))
    alone, together = np.empty(bits.shape[1], np.int64), np.empty(bits.shape[1], np.int64)
    with_commonest = np.empty(len(bits), np.uint64)
    count_states(data, words, data.occupied[0], alone)
    for child in range(len(sizes)):
        commonest = first[child]
        for state in range(first[child], first[child] + sizes[child]):
            commonest = state if alone[state] > alone[commonest] else commonest
        for word in range(len(bits)):
            with_commonest[word] = bits[word, commonest]
        count_states(data, words, with_commonest, together)
        for parent in range(len(sizes)):
            # The state that best predicts the commonest one; of equals, the more frequent.
            joint, given = 0, 1
            for state in range(first[parent], first[parent] + sizes[parent]):
                lead = together[state] * given - joint * alone[state]
                if lead > 0 or (lead == 0 and together[state] > joint):
                    joint, given = together[state], alone[state]
            terms[child, parent] = math.log(joint / data.total)
    return terms


@inner
def _place(families: Families, row: int, parent: int) -> int:
    """Where a parent stands in a family, or -1."""
    for place in range(families.counts[row]):
        if families.parents[row, place] == parent:
            return place
    return -1


@inner
def _toggle(families: Families, row: int, parent: int) -> None:
    """Flip one bit of the mask, unless that makes a self-loop or one parent too many."""
    parents, count, place = families.parents, families.counts[row], _place(families, row, parent)
    if place >= 0:
        parents[row, place] = parents[row, count - 1]
        families.counts[row] -= 1
    elif parent != families.children[row] and count < parents.shape[1]:
        parents[row, count] = parent
        families.counts[row] += 1


@inner
def _finish(families: Families, row: int, terms: Floats, stream: Words) -> None:
    """Every term is negative, so a family must have a parent, or the empty one would win."""
    while families.counts[row] == 0:
        _toggle(families, row, below(stream, len(terms)))
    families.fitness[row] = 0.0
    for place in range(families.counts[row]):
        families.fitness[row] += terms[families.children[row], families.parents[row, place]]


@inner
def _breed(families: Families, terms: Floats, stream: Words) -> None:
    """Uniform crossover, then mutation of about one gene, into the last row."""
    new, variables = len(families.children) - 1, len(terms)
    mother = tournament(families.fitness[:new], stream)
    father = tournament(families.fitness[:new], stream)
    families.children[new] = families.children[mother if uniform(stream) < 0.5 else father]
    if uniform(stream) < 0.1:
        families.children[new] = below(stream, variables)
    families.counts[new] = 0
    for giver, other in ((mother, father), (father, mother)):
        for place in range(families.counts[giver]):
            parent = families.parents[giver, place]
            inherited = _place(families, other, parent) >= 0 or next_word(stream) & np.uint64(1)
            if inherited and _place(families, new, parent) < 0:
                _toggle(families, new, parent)
    while uniform(stream) < 0.5:
        _toggle(families, new, below(stream, variables))
    _finish(families, new, terms, stream)


@inner
def _is_copy(families: Families) -> bool:
    children, counts, new = families.children, families.counts, len(families.children) - 1
    for row in range(new):
        if children[row] == children[new] and counts[row] == counts[new]:
            shared = 0
            for place in range(counts[new]):
                shared += _place(families, row, families.parents[new, place]) >= 0
            if shared == counts[new]:
                return True
    return False


@kernel
def _evolve(families: Families, terms: Floats, steps: int, stream: Words) -> None:
    children, parents, counts, fitness = families
    new = len(children) - 1
    for row in range(new):
        children[row] = below(stream, len(terms))
        for _ in range(1 + below(stream, parents.shape[1])):
            _toggle(families, row, below(stream, len(terms)))
        _finish(families, row, terms, stream)
    weakest = worst(fitness[:new])
    for _ in range(steps):
        _breed(families, terms, stream)
        if fitness[new] > fitness[weakest] and not _is_copy(families):
            children[weakest], counts[weakest] = children[new], counts[new]
            fitness[weakest] = fitness[new]
            for place in range(counts[new]):
                parents[weakest, place] = parents[new, place]
            weakest = worst(fitness[:new])


@kernel
def _assemble(families: Families, ranking: Integers, sizes: Integers, reach: Words) -> Integers:
    """Each variable's accepted family, or -1.

    A family is accepted if no path leads from its child to a parent, or between two parents.
    """
    accepted = np.empty(len(sizes), np.int64)
    for child in range(len(sizes)):
        accepted[child] = -1
    for row in ranking:
        child, parents = families.children[row], families.parents[row, : families.counts[row]]
        consistent, cells = accepted[child] < 0, float(sizes[child])
        for parent in parents:
            cells *= sizes[parent]
            consistent &= not reaches(reach, child, parent)
            for other in parents:
                consistent &= other == parent or not reaches(reach, parent, other)
        if consistent and cells <= MAX_CELLS:
            accepted[child] = row
            for parent in parents:
                connect(reach, parent, child)
    return accepted
