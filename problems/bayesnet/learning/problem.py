"""Learning the structure of a Bayesian network, as a problem for any algorithm."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar

import attrs
import numpy as np

import edakit as ek
from edakit.arrays import Floats, Solutions
from edakit.checks import number, whole
from edakit.dag import MAX_BITS, Clusters, FamilyScorer, Score, Scorer
from problems.bayesnet.data.reader import MAX_OBSERVATIONS
from problems.bayesnet.data.scoring import chosen_score, suited_to
from problems.bayesnet.data.table import Table
from problems.bayesnet.interface import Network
from problems.bayesnet.learning.arguments import as_edges, as_start, as_tiers
from problems.bayesnet.learning.former import described_as_before, without_copies
from problems.bayesnet.learning.plan import Plan, prepare
from problems.bayesnet.learning.structural_em import Completion
from problems.bayesnet.network.findings.assessment import Assessment
from problems.bayesnet.network.findings.subjects import clusters_of
from problems.bayesnet.network.probabilities import Parents
from problems.bayesnet.ordering.algorithm import order_search
from problems.bayesnet.ordering.exact.search import MAX_EXACT_VARIABLES
from problems.bayesnet.ordering.problem import OrderProblem
from problems.bayesnet.space.constraints import Constraints, NamedEdges, Tiers
from problems.bayesnet.space.genome import Genome, Graph

MAX_VARIABLES = 10_000  # the constraints keep a byte for each pair


def _as_table(data: Any) -> Table:
    return Table.read(data)


@attrs.frozen(slots=False, unsafe_hash=False)
class StructureLearning:
    """Find the network that scores highest on a table. A solution has a bit for each free edge.

    Args:
        data: A `Table`, or whatever `Table.read` takes.
        score: A name in `edakit.dag.SCORES`, such as "bic"; or a score object.
        penalty: Multiplies the costs of a score that has any; higher gives fewer edges.
        equivalent_sample_size: The weight of BDeu's prior. Unless the score is flexible, it is also
            that of the fitted tables' smoothing.
        flexible: Whether models have curves, interactions, any shape and spread, and use the order
            of states. It applies to "sparse", "bic" and "aic"; by default only "sparse" has them.
        required: (parent, child) names of edges that the network must have.
        forbidden: Likewise, of edges that it must not have.
        tiers: Lists of names, earliest first. No edge leads from a later tier to an earlier one.
            A lone tier comes before all other variables.
        max_parents: The most parents of any variable.
        start: A network, its file, or its edges. The result scores at least as high.
        exact: By default, a table of up to 20 variables gets an exact search if that is quick,
            which proves the network optimal. True insists on one, and False rules it out.

    >>> import edakit as ek
    >>> data = {"rain": ["yes", "no"] * 20, "street": ["wet", "dry"] * 20}
    >>> ek.optimize(StructureLearning(data, tiers=["rain", "street"]), seed=1).best.edges
    [('rain', 'street')]
    """

    data: Table = attrs.field(converter=_as_table)
    score: str | Score = "sparse"
    # A problem's `penalty` is the hook for violations, so the attribute has another name.
    penalty_factor: float = attrs.field(
        default=1.0, alias="penalty", kw_only=True, validator=number(0, 1e9, above=True)
    )
    equivalent_sample_size: float = attrs.field(
        default=1.0, kw_only=True, validator=number(1e-9, 1e9)
    )
    flexible: bool | None = attrs.field(default=None, kw_only=True)
    required: NamedEdges = attrs.field(default=(), kw_only=True, converter=as_edges)
    forbidden: NamedEdges = attrs.field(default=(), kw_only=True, converter=as_edges)
    tiers: Tiers = attrs.field(default=(), kw_only=True, converter=as_tiers)
    max_parents: int | None = attrs.field(
        default=None, kw_only=True, validator=whole(0, optional=True)
    )
    start: NamedEdges = attrs.field(default=(), kw_only=True, converter=as_start)
    exact: bool | None = attrs.field(
        default=None, kw_only=True, validator=attrs.validators.in_((None, True, False))
    )
    constraints: Constraints = attrs.field(init=False, eq=False, repr=False)

    direction: ClassVar[str] = "max"
    former_defaults: ClassVar[dict[int, str]] = {
        1: "The defaults have changed since it was saved. To resume it, read the table with bins=4 "
        "and keep_missing=True, and give score='bic' (--bins 4 --keep-missing --score bic). "
        "Name in categorical any column of over ten whole numbers that had a state for each",
        2: "Some tables are read in another way since it was saved. If yours is the same, resume "
        "with Checkpoint(path, edited=True) (--edited). If space.sizes differs and the table has "
        "skipped questions, read it with ignore_skips=True (--ignore-skips), or name in "
        "ignore_skips only those that the saved run did not take as skipped",
    }

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "data", suited_to(self.criterion, self.data))
        table = self.table
        if len(table.names) > MAX_VARIABLES:
            raise ValueError(
                f"the table has {len(table.names):,} variables; the limit is {MAX_VARIABLES:,}"
            )
        if self.exact and len(table.names) > MAX_EXACT_VARIABLES:
            raise ValueError(
                f"an exact search takes at most {MAX_EXACT_VARIABLES} variables, and the table has "
                f"{len(table.names):,}: leave columns out, or use the default search"
            )
        if not table.rows or not table.names:
            raise ValueError("the table is empty")
        if table.rows > MAX_OBSERVATIONS:
            raise ValueError(
                f"the table stands for {table.rows:,} rows; the limit is {MAX_OBSERVATIONS:,}"
            )
        if table.rows * int(table.sizes.sum()) > MAX_BITS:
            self.scorer  # noqa: B018  (refuses it, unless enough of the rows are duplicates)
        constraints = Constraints.resolve(
            table, self.required, self.forbidden, self.tiers, self.max_parents, self.start
        )
        object.__setattr__(self, "constraints", constraints)

    @property
    def table(self) -> Table:
        return self.data

    @cached_property
    def criterion(self) -> Score:
        """The score as an object."""
        return chosen_score(
            self.score,
            self.flexible,
            penalty=self.penalty_factor,
            equivalent_sample_size=self.equivalent_sample_size,
        )

    @cached_property
    def finished(self) -> list[tuple[Completion, FamilyScorer]]:
        """The filled table and its scorer, once a run has had the time. Later runs share them."""
        return []

    @cached_property
    def clusters(self) -> Clusters | None:
        """How alike the rows of one subject are, if rows share subjects."""
        return clusters_of(self.table)

    @cached_property
    def scorer(self) -> FamilyScorer:
        return Plan.of(self).scorer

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
        bits = edges[self.constraints.free].view(np.int8)
        return bits if len(bits) else np.zeros(1, np.int8)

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

    def prepare(self, context: ek.Context) -> OrderProblem:
        return prepare(self, context)

    def former_parts(self, saved: Mapping[str, str]) -> dict[str, str]:
        return described_as_before(self.table, self.criterion, saved)

    def has_former_values(self) -> bool:
        """Only the counting of a complete table of categories is as earlier releases had it."""
        table = self.table
        is_plain = table.is_complete and not table.can_skip.any() and table.repeats == 1
        is_plain = is_plain and not table.serial
        is_unmerged = without_copies(table, self.criterion).rows == table.rows
        return is_plain and is_unmerged and isinstance(self.scorer, Scorer)

    def solved(self, context: ek.Context) -> bool:
        """With no edge to choose, the first graph is the only one."""
        return not self.constraints.free.any()

    def decode(self, solution: Solutions) -> Network:
        return self.network(self.genome.families(solution))

    def assessment(self, parents: Parents) -> Assessment:
        """What works out a graph's score and strengths on this table."""
        return Plan.of(self).assessment(parents)

    def network(self, parents: Parents, search_work: int | None = None) -> Network:
        """The graph as a network fitted to the table.

        Args:
            parents: For each variable, the numbers of its parents.
            search_work: What the search took. The confidences take less.
        """
        return Plan.of(self).network(parents, search_work)
