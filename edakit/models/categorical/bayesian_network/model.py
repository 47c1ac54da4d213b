"""A Bayesian network with tables, learned anew from each selection."""

import math
from collections.abc import Callable, Sequence, Sized
from typing import Any, NamedTuple, Protocol

import attrs
import numpy as np

from edakit.arrays import Floats, Integers, Solutions, Words
from edakit.checks import having, number, resolve_hooks
from edakit.compiled import draw, kernel, streams
from edakit.dag import topological_order
from edakit.dag.tables import MAX_CELLS, add_counts, add_draws, locate
from edakit.models.categorical.bayesian_network.fitted import FittedNetwork
from edakit.models.categorical.bayesian_network.greedy_structure import GreedyBIC
from edakit.models.categorical.bayesian_network.likeliest import likeliest
from edakit.models.categorical.marginals import frequencies
from edakit.models.categorical.pairs import MAX_VARIABLES, check_pairs
from edakit.parallel import split_rows
from edakit.spaces import LabelSpace
from edakit.storage import stored


class Structure(Protocol):
    """A way to find arcs. It may add the methods of `StructureHooks`."""

    def learn(
        self, selected: Solutions, sizes: Integers, rng: np.random.Generator, /
    ) -> Sequence[Sequence[int]]:
        """Each variable's parents, in a graph with no cycle."""


@attrs.frozen
class StructureHooks:
    check: Callable[[Integers], None] | None
    """Given the variables' sizes, it may refuse a space at the start of a run."""


@stored("bayesian-network", version_1="edakit.models.bayesian_network:Network")
class FlatNetwork(NamedTuple):
    """Flat, for the sampler. Variable v owns `parents[parent_ends[v] : parent_ends[v + 1]]`, and
    likewise a part of `tables`: a row of probabilities for each configuration of its parents.
    """

    sizes: Integers
    order: Integers
    parents: Integers
    parent_ends: Integers
    tables: Floats
    table_ends: Integers
    marginals: Floats
    template: Solutions  # no rows: it carries the space's integer type

    def parents_of(self, variable: int) -> Integers:
        return self.parents[self.parent_ends[variable] : self.parent_ends[variable + 1]]

    def table_of(self, variable: int) -> Floats:
        cells = self.tables[self.table_ends[variable] : self.table_ends[variable + 1]]
        return cells.reshape(-1, self.sizes[variable])

    def graph(self) -> list[list[int]]:
        return [self.parents_of(variable).tolist() for variable in range(len(self.sizes))]

    def conditional(self, variable: int, parents: list[int], given: Solutions) -> Floats:
        rows = np.zeros(len(given), np.int64)
        for parent, labels in zip(parents, given.T, strict=True):
            rows = rows * self.sizes[parent] + labels
        return self.table_of(variable)[rows]


@attrs.frozen
class BayesianNetwork:
    """A Bayesian network on up to 10,000 variables, learned anew in each generation.

    Args:
        structure: What finds the arcs, such as `GreedyBIC()`, `Chain()` or `MarginalProduct()`.
        pseudo_count: What is added to each count in a table, before it becomes a probability.
    """

    structure: Structure = attrs.field(default=GreedyBIC(), validator=having("learn"))
    pseudo_count: float = attrs.field(default=1.0, validator=number(0, 1e12))

    def start(self, space: LabelSpace, prior: Floats) -> FlatNetwork:
        check_pairs(self, len(space), MAX_VARIABLES)  # finding the arcs keeps a matrix of pairs
        if check := resolve_hooks(StructureHooks, self.structure).check:
            check(space.sizes)
        template = np.empty((0, len(space)), space.dtype)
        network = _blank([()] * len(space), space.sizes, prior, template)
        return network._replace(tables=prior[space.uniform() > 0])

    def sample(self, network: FlatNetwork, count: int, rng: np.random.Generator) -> Solutions:
        solutions = np.empty((count, len(network.sizes)), network.template.dtype)
        seeds = streams(rng, count)
        cost = len(network.sizes) + len(network.parents)
        split_rows(lambda rows: _sample(network, seeds[rows], solutions[rows]), count, cost // 2)
        return solutions

    def update(
        self, network: FlatNetwork, selected: Solutions, rng: np.random.Generator
    ) -> FlatNetwork:
        graph = self.structure.learn(selected, network.sizes, rng)
        labels = network.marginals.shape[1]
        exists = np.arange(labels) < network.sizes[:, None]
        counts = frequencies(selected, labels) * len(selected) + self.pseudo_count * exists
        marginals = counts / counts.sum(axis=1, keepdims=True)
        network = _blank(graph, network.sizes, marginals, network.template)
        _count(network, np.ascontiguousarray(selected.T))
        _normalise(network, float(self.pseudo_count))
        return network

    def marginals(self, network: FlatNetwork) -> Floats:
        return network.marginals

    def blend(
        self, network: FlatNetwork, variables: Integers, targets: Floats, share: float
    ) -> FlatNetwork:
        network = network._replace(tables=network.tables.copy(), marginals=network.marginals.copy())
        for variable, target in zip(variables, targets, strict=True):
            table = network.table_of(variable)
            table[:] = (1 - share) * table + share * target[: table.shape[1]]
        network.marginals[variables] = (1 - share) * network.marginals[variables] + share * targets
        return network

    def mode(self, network: FlatNetwork, space: LabelSpace) -> Solutions:
        return likeliest(network).astype(space.dtype)

    def inspect(self, network: FlatNetwork, space: LabelSpace) -> FittedNetwork:
        return FittedNetwork(space, network)


def _check_graph(graph: Any, size: int) -> None:
    def are_parents(own: Any, child: int) -> bool:
        is_list = isinstance(own, Sized)
        if not is_list or len(set(own)) < len(own):
            return False
        return all(0 <= parent < size and parent != child for parent in own)

    is_list = isinstance(graph, Sized) and not isinstance(graph, dict) and len(graph) == size
    if not is_list or not all(map(are_parents, graph, range(size))):
        raise ValueError(
            f"a structure must list the parents of variables 0 to {size - 1}: a list for each, "
            "of the distinct indexes of other variables, as in [[], [0], [0, 1]]"
        )


def _blank(
    graph: Sequence[Sequence[int]], sizes: Integers, marginals: Floats, template: Solutions
) -> FlatNetwork:
    """A network of this structure, with zeros in its tables."""
    _check_graph(graph, len(sizes))
    order, radixes = topological_order(graph), sizes.tolist()
    parents = [parent for own in graph for parent in own]
    cells = [
        math.prod([radixes[parent] for parent in own], start=size)
        for own, size in zip(graph, radixes, strict=True)
    ]
    if sum(cells) > MAX_CELLS:
        raise ValueError(f"the network's tables would pass the limit of {MAX_CELLS:,} cells")
    return FlatNetwork(
        sizes=sizes,
        order=np.array(order, np.int64),
        parents=np.array(parents, np.int64),
        parent_ends=np.cumsum([0, *map(len, graph)]),
        tables=np.zeros(sum(cells)),
        table_ends=np.cumsum([0, *cells]),
        marginals=marginals,
        template=template,
    )


@kernel
def _locate(network: FlatNetwork, variable: int, columns: Solutions, starts: Words) -> Floats:
    """Fill in where each solution's row of the variable's table starts, and give that table."""
    parents = network.parents[network.parent_ends[variable] : network.parent_ends[variable + 1]]
    locate(columns, network.sizes, variable, parents, starts)
    return network.tables[network.table_ends[variable] : network.table_ends[variable + 1]]


@kernel
def _count(network: FlatNetwork, columns: Solutions) -> None:
    starts, weights = np.empty(columns.shape[1], np.uint64), np.ones(columns.shape[1])
    for variable in range(len(columns)):
        table = _locate(network, variable, columns, starts)
        add_counts(table, starts, columns[variable], weights)


@kernel
def _normalise(network: FlatNetwork, pseudo_count: float) -> None:
    """Counts into probabilities. A configuration with no count at all gets the marginals."""
    tables = network.tables
    for variable, size in enumerate(network.sizes):
        for row in range(network.table_ends[variable], network.table_ends[variable + 1], size):
            total = 0.0
            for label in range(size):
                total += tables[row + label] + pseudo_count
            for label in range(size):
                if total > 0:
                    tables[row + label] = (tables[row + label] + pseudo_count) / total
                else:
                    tables[row + label] = network.marginals[variable, label]


@kernel
def _sample(network: FlatNetwork, seeds: Words, solutions: Solutions) -> None:
    """Ancestral sampling, a variable at a time down all the rows."""
    count, variables = solutions.shape
    columns = np.zeros((variables, count), solutions.dtype)
    starts, uniforms = np.empty(count, np.uint64), np.empty(count)
    for variable in network.order:
        table = _locate(network, variable, columns, starts)
        for row in range(count):
            uniforms[row] = np.int64(draw(seeds[row, 0], variable)) * 2.0**-32
        add_draws(table, network.sizes[variable], starts, uniforms, columns[variable])
    for row in range(count):
        for variable in range(variables):
            solutions[row, variable] = columns[variable, row]
