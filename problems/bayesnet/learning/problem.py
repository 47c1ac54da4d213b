"""Learning the structure of a Bayesian network, as a problem for any algorithm."""

import copy
import math
import warnings
from contextlib import suppress
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import attrs
import numpy as np

import edakit as ek
from edakit.arrays import Floats, Solutions
from edakit.checks import number, whole
from edakit.compiled import clock
from edakit.dag import MAX_BITS, Clusters, FamilyScorer, Score, as_score
from edakit.progress import notice
from problems.bayesnet.data.reader import MAX_OBSERVATIONS
from problems.bayesnet.data.scoring import suited_to
from problems.bayesnet.data.table import Table
from problems.bayesnet.interface import Network
from problems.bayesnet.learning.arguments import as_edges, as_start, as_tiers
from problems.bayesnet.learning.confidence.appraisal import Appraisal
from problems.bayesnet.learning.structural_em import (
    ROUNDS,
    Completion,
    as_a_step,
    complete,
    restored,
    seconds_until,
)
from problems.bayesnet.learning.subsamples import (
    GROWTH,
    Draft,
    first_rows,
    is_long,
    length,
    next_rows,
    subsample,
)
from problems.bayesnet.network.findings import GivenConstraints
from problems.bayesnet.network.findings.assessment import Assessment
from problems.bayesnet.network.findings.subjects import clusters_of, scorer_among
from problems.bayesnet.network.probabilities import Parents
from problems.bayesnet.ordering.algorithm import order_search
from problems.bayesnet.ordering.exact.search import MAX_EXACT_VARIABLES, QUICK_WORK
from problems.bayesnet.ordering.listed.parent_sets import ParentSets
from problems.bayesnet.ordering.listed.search import RAMP
from problems.bayesnet.ordering.problem import Basis, OrderProblem
from problems.bayesnet.space.constraints import (
    Constraints,
    NamedEdges,
    Tiers,
)
from problems.bayesnet.space.genome import Genome, Graph

MAX_VARIABLES = 10_000  # the constraints keep a byte for each pair
COMPLETION_SHARE = 0.75  # of the seconds that are left, for filling blanks
FINISHING_SHARE = 0.1  # of a run's seconds, at least, for the confidences and the distributions
PARTING_SECONDS = 2.0  # for a draft, after an interrupt that came before any network
ROUND_PROOF_WORK = QUICK_WORK // 10  # about that of the search in a round of filling blanks


def _as_table(data: Any) -> Table:
    return Table.read(data)


class _Role(NamedTuple):
    """How a problem that was derived for one run stands to the user's."""

    whole: "StructureLearning | None" = None
    rows: int | None = None
    """Those that were asked for, if its table is a subsample."""
    deadline: float = math.inf
    """Of the whole run, with its confidences."""
    is_inner: bool = False
    """Its search is a step of another run, which keeps the time and tells the user."""


@attrs.frozen(slots=False, unsafe_hash=False)
class StructureLearning:
    """Find the network that scores highest on a table. A solution has a bit for each free edge.

    Args:
        data: A `Table`, or whatever `Table.read` takes.
        score: A name in `edakit.dag.SCORES`, such as "bic"; or a score object.
        penalty: Multiplies the costs of a score that has any; higher gives fewer edges.
        equivalent_sample_size: The weight of BDeu's prior. With any score but "sparse", it is also
            that of the fitted tables' smoothing.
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
        "Name in categorical any column of over ten whole numbers that had a state for each"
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
        return as_score(
            self.score,
            penalty=self.penalty_factor,
            equivalent_sample_size=self.equivalent_sample_size,
        )

    @cached_property
    def completion(self) -> Completion:
        """The table that is scored: this one, with any blanks filled."""
        return complete(self.table, self._variant)

    @cached_property
    def clusters(self) -> Clusters | None:
        """How alike the rows of one subject are, if rows share subjects."""
        return clusters_of(self.table)

    @cached_property
    def scorer(self) -> FamilyScorer:
        return scorer_among(self.clusters, self.completion.table, self.criterion)

    @cached_property
    def quick_work(self) -> int:
        """The most work, in rough nanoseconds, for an exact search that was not asked for."""
        return 0 if self.exact is False else QUICK_WORK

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
        if self._role.whole:
            return self._role.whole.encode(parents)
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
        """Fill the blanks, of as many rows as the time allows, and leave time for the findings."""
        if self._role.is_inner:
            return OrderProblem(self)
        seconds = FINISHING_SHARE * max(context.deadline - clock(), 0)
        first = first_rows(self.table) if is_long(self.table) else None
        drafts: list[Draft] = []
        try:
            if context.resumes:  # a stand-in, until the saved state names the table
                problem = self._on(first)._filled(rounds=0)
            elif first and seconds < math.inf:
                problem, finishing = self._largest(first, context, drafts)
                seconds = max(seconds, finishing)
            else:
                problem = self._filled(deadline=context.deadline)
            if seconds < math.inf:
                problem = problem._in_role(deadline=context.deadline)
                context.deadline -= seconds
            has_draft = drafts and problem._role.rows
            return OrderProblem(problem, drafts[-1].result.best.parents if has_draft else None)
        except KeyboardInterrupt:
            if context.resumes:
                raise
            if not drafts:
                parting = attrs.evolve(context, deadline=clock() + PARTING_SECONDS)
                drafts.append(self._draft(first and GROWTH * first, parting)[1])
            interrupted = ek.Interrupted("the best so far is in this exception's .result")
            interrupted.result = attrs.evolve(drafts[-1].result, stop_reason="interrupted")
            raise interrupted from None

    def _largest(
        self, rows: int, context: ek.Context, drafts: list[Draft]
    ) -> tuple["StructureLearning", float]:
        """The problem on the most rows that fit the time, and the seconds to finish its network."""
        most = length(self.table)
        while True:
            problem, draft = self._draft(rows, context)
            drafts.append(draft)
            more = next_rows(rows, most, draft, context.deadline - clock())
            if more == rows:
                return problem, draft.finishing
            if more == most:
                return self._filled(deadline=context.deadline), draft.finishing * most / rows
            rows = more

    def _draft(self, rows: int | None, context: ek.Context) -> tuple["StructureLearning", Draft]:
        began, deadline = clock(), context.deadline
        problem = self._on(rows)._filled(deadline=deadline)
        inner = problem._in_role(is_inner=True, deadline=deadline)
        with as_a_step():
            result = ek.optimize(
                inner,
                generations=RAMP,
                seconds=seconds_until(deadline),
                seed=context.rng.bit_generator.seed_seq.entropy,  # type: ignore[attr-defined]
                progress=False,
            )
        searched = clock()
        result.best.findings  # noqa: B018
        with suppress(ValueError):  # a table that is too large is refused when it is wanted
            list(result.best.distributions)
        return problem, Draft(result, clock() - began, clock() - searched)

    @cached_property
    def basis(self) -> Basis:
        return Basis(self.completion.rounds, self.completion.fillings, self._role.rows)

    def resumed(self, basis: Basis | None) -> "StructureLearning":
        """The problem as the saved run had it."""
        basis = basis or Basis(len(ROUNDS))
        problem = (self._role.whole or self)._on(basis.rows)
        completion = basis.fillings and restored(problem.table, basis.rounds, basis.fillings)
        problem = problem._having(completion) if completion else problem._filled(basis.rounds)
        if basis.rows or not problem.completion.is_finished:
            notice("the resumed run keeps the rows and fillings that it had time for at first")
        return problem._in_role(deadline=self._role.deadline)

    @cached_property
    def _role(self) -> _Role:
        return _Role()

    def _in_role(self, **changes: Any) -> "StructureLearning":
        self.scorer  # noqa: B018  (made once, for this problem and its copies)
        problem = copy.copy(self)
        vars(problem)["_role"] = self._role._replace(whole=self._role.whole or self, **changes)
        return problem

    def _on(self, rows: int | None) -> "StructureLearning":
        """The problem on a subsample, where a proof would say nothing of the table."""
        if rows is None:
            return self
        problem = attrs.evolve(self, data=subsample(self.table, rows), exact=False)
        clusters = self.clusters and self.clusters.thinned(problem.table.rows / self.table.rows)
        vars(problem).update(_role=_Role(self, rows), clusters=clusters)
        return problem

    def _filled(self, rounds: int = len(ROUNDS), deadline: float = math.inf) -> "StructureLearning":
        if rounds == len(ROUNDS) and "completion" in vars(self):
            return self
        until = clock() + COMPLETION_SHARE * (deadline - clock())
        return self._having(complete(self.table, self._variant, rounds, until))

    def _having(self, completion: Completion) -> "StructureLearning":
        """Only a whole completion is kept for later runs."""
        if completion.is_finished:
            vars(self).setdefault("completion", completion)
            return self
        problem = copy.copy(self)
        for name in ("scorer", "basis"):
            vars(problem).pop(name, None)
        role = self._role._replace(whole=self._role.whole or self)
        vars(problem).update(completion=completion, _role=role)
        return problem

    def _variant(
        self, table: Table, score: Score, start: NamedEdges, unwanted: NamedEdges
    ) -> "StructureLearning":
        forbidden = {*self.forbidden, *unwanted} - {*self.required}
        changes: dict[str, Any] = {"score": score, "penalty": 1.0, "forbidden": forbidden}
        problem = attrs.evolve(self, data=table, start=start, exact=None, **changes)
        vars(problem)["quick_work"] = ROUND_PROOF_WORK
        vars(problem)["clusters"] = self.clusters  # fillings would blur them
        vars(problem)["_role"] = _Role(is_inner=True)
        return problem

    def solved(self, context: ek.Context) -> bool:
        """With no edge to choose, the first graph is the only one."""
        return not self.constraints.free.any()

    def decode(self, solution: Solutions) -> Network:
        return self.network(self.genome.families(solution))

    def assessment(self, parents: Parents) -> Assessment:
        """What works out a graph's score and strengths on this table."""
        return Assessment(self.table, self.completion.table, parents, self.criterion, self.scorer)

    def network(
        self,
        parents: Parents,
        search_work: int | None = None,
        listed: ParentSets | None = None,
        is_hurried: bool = False,
    ) -> Network:
        """The graph as a network fitted to the table.

        Args:
            parents: For each variable, the numbers of its parents.
            search_work: What the search took. The confidences take less.
            listed: The best parent sets, from an exact search that proved this graph optimal.
            is_hurried: Whether the search was stopped before it had settled.
        """
        table, completed, score = self.table, self.completion.table, self.criterion
        network = Network.fit(
            table,
            parents,
            score,
            self.equivalent_sample_size,
            self.constraints.imposed(parents),
            completed=completed,
        )
        most = None if self.max_parents is None else int(self.max_parents)
        appraisal = Appraisal(
            self.assessment(network.parents),
            self.constraints,
            GivenConstraints(self.required, self.forbidden, self.tiers, most),
            search_work,
            listed,
            max(self._role.deadline - clock(), 0),
            self._shortfall(is_hurried or self._role.is_inner),
        )
        if appraisal.cut_short and not self._role.is_inner:
            warnings.warn(appraisal.cut_short, stacklevel=2)
        return attrs.evolve(network, findings=appraisal.findings, confidences=appraisal.confidences)

    def _shortfall(self, is_hurried: bool) -> str | None:
        whole, rounds, causes = self._role.whole, self.completion.rounds, []
        if whole and self._role.rows:
            causes.append(f"it used a random {self.table.rows:,} of the {whole.table.rows:,} rows")
        if not self.completion.is_finished:
            causes.append(f"it filled the blanks in {rounds} of the usual {len(ROUNDS)} rounds")
        if is_hurried and not causes:
            causes.append("its search had not settled")
        if not causes:
            return None
        return f"The run was cut short: {', and '.join(causes)}. A longer run may find more."
