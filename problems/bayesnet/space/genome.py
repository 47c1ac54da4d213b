"""Graphs as bit vectors: reading, scoring and repairing them."""

from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Floats, Integers, Solutions, Words
from edakit.compiled import ONE, as_int64, inner, kernel, lowest_bit, shuffle, streams
from edakit.dag import FamilyScorer, Workspace, connect, graph_score, new_reach, reaches
from edakit.parallel import split_rows
from problems.bayesnet.network.probabilities import Parents


class Graph(NamedTuple):
    """The parents of v are `parents[starts[v]:starts[v + 1]]`."""

    starts: Integers
    parents: Integers

    @classmethod
    def of(cls, families: Parents) -> "Graph":
        parents = np.array([parent for family in families for parent in family], np.int64)
        return cls(np.cumsum([0, *map(len, families)]), parents)


class Genome(NamedTuple):
    """The edge that each bit stands for, ordered by child; and the edges that every graph has.

    A bit whose parent is its child stands for nothing, and is 0 once repaired.
    """

    parents: NDArray[np.uint16]
    children: NDArray[np.uint16]
    required: Graph

    def families(self, solution: Solutions) -> Parents:
        starts, parents = self.required
        families = [family.tolist() for family in np.split(parents, starts[1:-1])]
        for edge in np.flatnonzero(solution):
            families[self.children[edge]].append(int(self.parents[edge]))
        return tuple(tuple(sorted(family)) for family in families)

    def room(self) -> tuple[Integers, Graph]:
        """The scratch space of `read_graph`."""
        edges = len(self.parents) + len(self.required.parents)
        graph = Graph(np.empty_like(self.required.starts), np.empty(edges, np.int64))
        return np.empty(edges, np.int64), graph

    def scores(self, scorer: FamilyScorer, solutions: Solutions) -> Floats:
        values, cache = np.empty(len(solutions)), scorer.cache

        def score(rows: slice) -> None:
            _score(self, scorer.workspace, cache, solutions[rows], *self.room(), values[rows])

        split_rows(score, len(solutions), 100 * len(scorer))
        return values

    def repair(self, solutions: Solutions, max_parents: int, rng: np.random.Generator) -> None:
        """Admit each solution's edges in random order, dropping those that can no longer be."""
        variables, seeds = len(self.required.starts) - 1, streams(rng, len(solutions))
        vacancies = max_parents - np.diff(self.required.starts)

        def repair(rows: slice) -> None:
            drawn = np.empty(len(self.parents), np.int64)
            _repair(self, new_reach(variables), vacancies, solutions[rows], drawn, seeds[rows])

        split_rows(repair, len(solutions), 100 * variables)


@runtime_checkable
class HasGenome(Protocol):
    """A problem whose bits are edges."""

    @property
    def genome(self) -> Genome: ...


@inner
def _ones(solution: Solutions, found: Integers) -> int:
    """List the bits that are set, and count them. Gathering 64 at a time vectorises."""
    count = 0
    for start in range(0, len(solution), 64):
        block, word = solution[start : start + 64], np.uint64(0)
        for offset in range(len(block)):
            word |= np.uint64(block[offset]) << np.uint64(offset)
        while word:
            found[np.uint64(count)] = start + lowest_bit(word)
            word &= word - ONE
            count += 1
    return count


@inner
def read_graph(genome: Genome, solution: Solutions, drawn: Integers, graph: Graph) -> None:
    required, count = genome.required, _ones(solution, drawn)
    read = written = graph.starts[0] = 0
    for child in range(len(graph.starts) - 1):
        for edge in range(required.starts[child], required.starts[child + 1]):
            graph.parents[written] = required.parents[edge]
            written += 1
        while read < count and genome.children[np.uint64(drawn[read])] == child:
            graph.parents[written] = genome.parents[np.uint64(drawn[read])]
            read, written = read + 1, written + 1
        graph.starts[child + 1] = written


@kernel
def _score(
    genome: Genome,
    workspace: Workspace,
    cache: Words,
    solutions: Solutions,
    drawn: Integers,
    graph: Graph,
    values: Floats,
) -> None:
    for row in range(len(solutions)):
        read_graph(genome, solutions[row], drawn, graph)
        values[row] = graph_score(workspace, cache, graph.starts, graph.parents)


@kernel
def _repair(
    genome: Genome,
    required_reach: Words,
    vacancies: Integers,
    solutions: Solutions,
    drawn: Integers,
    seeds: Words,
) -> None:
    required = genome.required
    for child in range(len(vacancies)):
        for edge in range(required.starts[child], required.starts[child + 1]):
            connect(required_reach, as_int64(required.parents[edge]), child)
    for row in range(len(solutions)):
        solution = solutions[row]
        edges = drawn[: _ones(solution, drawn)]
        shuffle(seeds[row], edges)
        _admit(genome, required_reach.copy(), vacancies.copy(), edges, solution)


@inner
def _and_not(first: bool, second: bool) -> bool:
    """With no branch, which would be mispredicted half of the time."""
    return first > second


@inner
def _admit(
    genome: Genome, reach: Words, vacancies: Integers, edges: Integers, solution: Solutions
) -> None:
    for index in range(len(edges)):
        edge = np.uint64(edges[index])
        parent, child = as_int64(genome.parents[edge]), as_int64(genome.children[edge])
        admitted = _and_not(vacancies[child] > 0, reaches(reach, child, parent))
        solution[edge] = admitted
        vacancies[child] -= admitted
        if _and_not(admitted, reaches(reach, parent, child)):
            connect(reach, parent, child)
