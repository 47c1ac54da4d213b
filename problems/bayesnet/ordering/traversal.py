"""Turning graphs into orders, and combining graphs."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Flags, Floats, Integers, Solutions
from edakit.compiled import kernel
from problems.bayesnet.network.probabilities import Parents
from problems.bayesnet.space.genome import Genome, Graph

Places: TypeAlias = NDArray[np.int32]
"""A number for each variable, such as its position in an order."""

Families: TypeAlias = NDArray[np.uint16]
"""Rows of members, padded with the number of variables."""


def positions_in(order: Integers) -> Places:
    position = np.full(len(order) + 1, -1, np.int32)
    position[order] = np.arange(len(order))
    return position


def padded(families: Parents, variables: int, width: int) -> Families:
    rows = np.full((len(families), width), variables, np.uint16)
    for row, family in zip(rows, families, strict=True):
        row[: len(family)] = family
    return rows


def graph_of(parents: Integers, children: Integers, variables: int) -> Graph:
    starts = np.bincount(children + 1, minlength=variables + 1).cumsum()
    return Graph(starts, parents[np.argsort(children, kind="stable")])


def finishing_order(graph: Graph, roots: Integers) -> tuple[Integers, Integers]:
    """Each variable after its parents, cycles aside; and the root that reached each."""
    order, stack, root_of = np.full((3, len(roots)), -1)
    _search(graph, roots, graph.starts.copy(), stack, order, root_of)
    return order, root_of


@kernel
def _search(
    graph: Graph,
    roots: Integers,
    next_edge: Integers,
    stack: Integers,
    order: Integers,
    root_of: Integers,
) -> None:
    finished = 0
    for root in roots:
        if root_of[root] >= 0:
            continue
        stack[0], root_of[root], depth = root, root, 0
        while depth >= 0:
            variable = stack[depth]
            if next_edge[variable] == graph.starts[variable + 1]:
                order[finished], finished, depth = variable, finished + 1, depth - 1
                continue
            parent = graph.parents[next_edge[variable]]
            next_edge[variable] += 1
            if root_of[parent] < 0:
                depth += 1
                stack[depth], root_of[parent] = parent, root


def random_order(genome: Genome, solution: Solutions, rng: np.random.Generator) -> Integers:
    """An order that keeps the required edges, and as far as cycles allow the solution's."""
    required, drawn = genome.required, np.flatnonzero(solution)
    variables = len(required.starts) - 1
    parents: Integers = np.append(required.parents, genome.parents[drawn])
    children: Integers = np.append(
        np.repeat(np.arange(variables), np.diff(required.starts)), genome.children[drawn]
    )
    edges = rng.permutation(len(parents))
    graph = graph_of(parents[edges], children[edges], variables)
    order, _ = finishing_order(graph, rng.permutation(variables))
    # A cycle may have cost a required edge; if not, this changes nothing.
    return finishing_order(genome.required, order)[0]


def better_parts(first: Families, second: Families, gains: Floats) -> Flags:
    """The variables that should take their parents from the second graph, given what each gains.

    A cycle in a mixture of two acyclic graphs lies within one strongly connected component of
    their union. So each component may take either graph whole, and takes the better.
    """
    size = len(gains)
    union = np.hstack([first, second])
    children, places = np.nonzero(union < size)
    parents = union[children, places].astype(np.int64)
    # Kosaraju's two passes. With scipy's strong components, a call on 37 variables took 53 us,
    # against 21 us, and a generation makes a dozen.
    order, _ = finishing_order(graph_of(children, parents, size), np.arange(size))
    _, component = finishing_order(graph_of(parents, children, size), order[::-1].copy())
    return np.bincount(component, gains)[component] >= 0
