"""Learning the structure of a Bayesian network, as a problem for any algorithm."""

from functools import cached_property
from typing import Any, ClassVar

import attrs
import numpy as np

import edakit as ek
from edakit.arrays import Floats, Solutions
from edakit.checks import number, one_of, whole
from edakit.dag import MOST_BITS, SCORES, Scorer, merge_duplicates
from problems.bayesnet.constraints import (
    Constraints,
    NamedEdges,
    Tiers,
    as_edges,
    as_start,
    as_tiers,
)
from problems.bayesnet.genome import Genome, Graph
from problems.bayesnet.network import Network
from problems.bayesnet.ordering.algorithm import order_search
from problems.bayesnet.ordering.working import OrderSearch
from problems.bayesnet.probabilities import Parents
from problems.bayesnet.table import Table

MOST_VARIABLES = 10_000
MOST_OBSERVATIONS = 10**12


def _as_table(data: Any) -> Table:
    return Table.read(data)


@attrs.frozen(slots=False, unsafe_hash=False)
class StructureLearning:
    """Find the network that scores highest on a table. A solution has a bit for each free edge.

    Args:
        data: A `Table`, or whatever `Table.read` takes.
        score: "bic", "aic", "bdeu" or "k2".
        equivalent_sample_size: The weight of BDeu's prior, and of the fitted tables' smoothing.
        required: (parent, child) names of edges that the network must have.
        forbidden: Likewise, of edges that it must not have.
        tiers: Lists of names, earliest first. No edge leads from a later tier to an earlier one.
        max_parents: The most parents of any variable.
        start: A network, its file, or its edges. The result scores at least as high.

    >>> import edakit as ek
    >>> data = {"rain": ["yes", "no"] * 20, "street": ["wet", "dry"] * 20}
    >>> ek.optimize(StructureLearning(data, tiers=["rain", "street"]), seed=1).best.edges
    [('rain', 'street')]
    """

    data: Table = attrs.field(converter=_as_table)
    score: str = attrs.field(default="bic", validator=one_of(*SCORES))
    equivalent_sample_size: float = attrs.field(
        default=1.0, kw_only=True, validator=number(1e-9, 1e9)
    )
    required: NamedEdges = attrs.field(default=(), kw_only=True, converter=as_edges)
    forbidden: NamedEdges = attrs.field(default=(), kw_only=True, converter=as_edges)
    tiers: Tiers = attrs.field(default=(), kw_only=True, converter=as_tiers)
    max_parents: int | None = attrs.field(
        default=None, kw_only=True, validator=whole(0, optional=True)
    )
    start: NamedEdges = attrs.field(default=(), kw_only=True, converter=as_start)
    constraints: Constraints = attrs.field(init=False, eq=False, repr=False)

    direction: ClassVar[str] = "max"

    def __attrs_post_init__(self) -> None:
        table = self.table
        if len(table.names) > MOST_VARIABLES:
            raise ValueError(
                f"the table has {len(table.names):,} variables; the limit is {MOST_VARIABLES:,}"
            )
        if not table.rows or not table.names:
            raise ValueError("the table is empty")
        if table.rows > MOST_OBSERVATIONS:
            raise ValueError(
                f"the table stands for {table.rows:,} rows; the limit is {MOST_OBSERVATIONS:,}"
            )
        if table.rows * int(table.sizes.sum()) > MOST_BITS:
            self.scorer  # noqa: B018  (refuses it, unless enough of the rows are duplicates)
        constraints = Constraints.resolve(
            table, self.required, self.forbidden, self.tiers, self.max_parents, self.start
        )
        object.__setattr__(self, "constraints", constraints)

    @property
    def table(self) -> Table:
        return self.data

    @cached_property
    def scorer(self) -> Scorer:
        codes, counts = merge_duplicates(self.table.codes, self.table.counts)
        return Scorer(codes, self.table.sizes, self.score, counts, self.equivalent_sample_size)

    @cached_property
    def space(self) -> ek.Binary:
        return ek.Binary(max(1, int(self.constraints.free.sum())))

    @cached_property
    def genome(self) -> Genome:
        free = self.constraints.free
        children, parents = np.array(
            free.nonzero() if free.any() else [[0], [0]], np.uint16, order="C"
        )
        return Genome(parents, children, Graph.of(self.constraints.required))

    @property
    def initial(self) -> Solutions | None:
        return self.encode(self.constraints.start)[None] if self.start else None

    def encode(self, parents: Parents) -> Solutions:
        """The solution for the graph in which variable v has the parents `parents[v]`."""
        edges, graph = np.zeros_like(self.constraints.free), Graph.of(parents)
        edges[np.repeat(np.arange(len(parents)), np.diff(graph.starts)), graph.parents] = True
        return edges[self.genome.children, self.genome.parents].astype(np.int8)

    def repair(self, solutions: Solutions, rng: np.random.Generator) -> Solutions:
        solutions = self.space.check(solutions, "the caller of repair")
        self.genome.repair(solutions, self.constraints.max_parents, rng)
        return solutions

    def evaluate(self, solutions: Solutions) -> Floats:
        """The scores of solutions that have been repaired."""
        return self.genome.scores(
            self.scorer, self.space.check(solutions, "the caller of evaluate")
        )

    def default_algorithm(self) -> ek.EDA:
        return order_search()

    def prepare(self, context: ek.Context) -> OrderSearch:
        return OrderSearch(self.scorer, self.constraints, self.network)

    def solved(self, context: ek.Context) -> bool:
        """With no edge to choose, the first graph is the only one."""
        return not self.constraints.free.any()

    def decode(self, solution: Solutions) -> Network:
        return self.network(self.genome.families(solution))

    def network(self, parents: Parents) -> Network:
        """The graph as a network fitted to the table."""
        free = self.constraints.free
        imposed = [
            (parent, child)
            for child, family in enumerate(parents)
            for parent in family
            if not free[parent, child]
        ]
        return Network.fit(self.table, parents, self.score, self.equivalent_sample_size, imposed)
