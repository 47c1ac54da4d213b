"""How much of a table a run works on: as many rows and rounds of filling as its time allows."""

import math
import warnings
from contextlib import suppress
from functools import partial
from operator import attrgetter
from typing import Any, TypeAlias

import attrs

import edakit as ek
from edakit.compiled import clock
from edakit.dag import Clusters, FamilyScorer, Score
from edakit.progress import notice
from problems.bayesnet.data.table import Table
from problems.bayesnet.interface import Network
from problems.bayesnet.learning import subsamples
from problems.bayesnet.learning.confidence.appraisal import Appraisal
from problems.bayesnet.learning.structural_em import ROUNDS, Completion, complete, restored, search
from problems.bayesnet.learning.subsamples import Draft, subsample
from problems.bayesnet.network.findings import GivenConstraints
from problems.bayesnet.network.findings.assessment import Assessment
from problems.bayesnet.network.findings.subjects import scorer_among
from problems.bayesnet.network.probabilities import Parents
from problems.bayesnet.ordering.exact.search import QUICK_WORK
from problems.bayesnet.ordering.listed.parent_sets import ParentSets
from problems.bayesnet.ordering.listed.search import RAMP
from problems.bayesnet.ordering.problem import Fillings, OrderProblem, Recipe
from problems.bayesnet.space.constraints import NamedEdges

COMPLETION_SHARE = 0.75  # of the seconds that are left, for filling blanks
FINISHING_SHARE = 0.1  # of a run's seconds, at least, for the confidences and the distributions
PARTING_SECONDS = 2.0  # for a draft, after an interrupt that came before any network
ROUND_PROOF_WORK = QUICK_WORK // 10  # about that of the search in a round of filling blanks

Learning: TypeAlias = Any
"""A `StructureLearning`, whose module imports this one."""


@attrs.frozen(eq=False)
class Plan:
    """A problem as one run has it."""

    whole: Learning
    problem: Learning
    """The whole one, or the same on a subsample."""
    completion: Completion
    scorer: FamilyScorer
    rows: int | None = None
    """Those that were asked for, if it is a subsample."""
    deadline: float = math.inf
    """Of the whole run, with its confidences."""
    is_inner: bool = False
    """Its search is a step of another run, which keeps the time and tells the user."""
    quick_work: int = QUICK_WORK

    constraints = property(attrgetter("problem.constraints"))
    exact = property(attrgetter("problem.exact"))
    encode = property(attrgetter("whole.encode"))

    @classmethod
    def of(
        cls,
        whole: Learning,
        rows: int | None = None,
        rounds: int = len(ROUNDS),
        fillings: Fillings | None = None,
        fill_by: float = math.inf,
    ) -> "Plan":
        problem, clusters = whole, whole.clusters
        if rows:  # a proof would say nothing of the table
            problem = attrs.evolve(whole, data=subsample(whole.table, rows), exact=False)
            clusters = clusters and clusters.thinned(problem.table.rows / whole.table.rows)
        elif whole.finished and (rounds == len(ROUNDS) or whole.table.is_complete):
            return cls(whole, whole, *whole.finished[0])
        until = clock() + COMPLETION_SHARE * (fill_by - clock())
        completion = (fillings and restored(problem.table, rounds, fillings)) or complete(
            problem.table, partial(_variant, problem, clusters), rounds, until
        )
        scoring = completion, scorer_among(clusters, completion.table, whole.criterion)
        if completion.is_finished and not rows:
            whole.finished.append(scoring)
        return cls(whole, problem, *scoring, rows)

    @property
    def recipe(self) -> Recipe:
        return Recipe(self.completion.rounds, self.completion.fillings, self.rows)

    def resumed(self, recipe: Recipe | None) -> "Plan":
        """As the saved run had it."""
        rounds, fillings, rows = recipe or Recipe(len(ROUNDS))
        plan = Plan.of(self.whole, rows, rounds, fillings)
        if rows or not plan.completion.is_finished:
            notice("the resumed run keeps the rows and fillings that it had time for at first")
        return attrs.evolve(plan, deadline=self.deadline)

    def assessment(self, parents: Parents) -> Assessment:
        table, score = self.problem.table, self.problem.criterion
        return Assessment(table, self.completion.table, parents, score, self.scorer)

    def network(
        self,
        parents: Parents,
        search_work: int | None = None,
        listed: ParentSets | None = None,
        is_hurried: bool = False,
    ) -> Network:
        problem = self.problem
        network = Network.fit(
            problem.table,
            parents,
            problem.criterion,
            problem.equivalent_sample_size,
            self.constraints.imposed(parents),
            completed=self.completion.table,
        )
        most = None if problem.max_parents is None else int(problem.max_parents)
        appraisal = Appraisal(
            self.assessment(network.parents),
            self.constraints,
            GivenConstraints(problem.required, problem.forbidden, problem.tiers, most),
            search_work,
            listed,
            max(self.deadline - clock(), 0),
            self._shortfall(is_hurried or self.is_inner),
        )
        if appraisal.cut_short and not self.is_inner:
            warnings.warn(appraisal.cut_short, stacklevel=2)
        return attrs.evolve(network, findings=appraisal.findings, confidences=appraisal.confidences)

    def _shortfall(self, is_hurried: bool) -> str | None:
        used, rounds, causes = self.problem.table.rows, self.completion.rounds, []
        if self.rows:
            causes.append(f"it used a random {used:,} of the {self.whole.table.rows:,} rows")
        if not self.completion.is_finished:
            causes.append(f"it filled the blanks in {rounds} of the usual {len(ROUNDS)} rounds")
        if is_hurried and not causes:
            causes.append("its search had not settled")
        if not causes:
            return None
        return f"The run was cut short: {', and '.join(causes)}. A longer run may find more."


def prepare(problem: Learning, context: ek.Context) -> OrderProblem:
    """Fill the blanks, of as many rows as the time allows, and leave time for the findings."""
    seconds = FINISHING_SHARE * max(context.deadline - clock(), 0)
    first = subsamples.first_rows(problem.table) if subsamples.is_long(problem.table) else None
    drafts: list[Draft] = []
    try:
        if context.resumes:  # a stand-in, until the saved state names the table
            plan = Plan.of(problem, first, rounds=0)
        elif first and seconds < math.inf:
            plan, finishing = _largest(problem, first, context, drafts)
            seconds = max(seconds, finishing)
        else:
            plan = Plan.of(problem, fill_by=context.deadline)
        if seconds < math.inf:
            plan = attrs.evolve(plan, deadline=context.deadline)
            context.deadline -= seconds
        return OrderProblem(plan, drafts[-1].result.best.parents if drafts and plan.rows else None)
    except KeyboardInterrupt:
        if context.resumes:
            raise
        if not drafts:
            parting = attrs.evolve(context, deadline=clock() + PARTING_SECONDS)
            drafts.append(_draft(problem, first and subsamples.GROWTH * first, parting)[1])
        interrupted = ek.Interrupted("the best so far is in this exception's .result")
        interrupted.result = attrs.evolve(drafts[-1].result, stop_reason="interrupted")
        raise interrupted from None


def _largest(
    problem: Learning, rows: int, context: ek.Context, drafts: list[Draft]
) -> tuple[Plan, float]:
    """The plan on the most rows that fit the time, and the seconds to finish its network."""
    most = subsamples.length(problem.table)
    while True:
        plan, draft = _draft(problem, rows, context)
        drafts.append(draft)
        more = subsamples.next_rows(rows, most, draft, context.deadline - clock())
        if more == rows:
            return plan, draft.finishing
        if more == most:
            return Plan.of(problem, fill_by=context.deadline), draft.finishing * most / rows
        rows = more


def _draft(problem: Learning, rows: int | None, context: ek.Context) -> tuple[Plan, Draft]:
    began, deadline = clock(), context.deadline
    plan = Plan.of(problem, rows, fill_by=deadline)
    seed = context.rng.bit_generator.seed_seq.entropy  # type: ignore[attr-defined]
    result = search(attrs.evolve(plan, is_inner=True, deadline=deadline), RAMP, seed, deadline)
    searched = clock()
    result.best.findings  # noqa: B018
    with suppress(ValueError):  # a table that is too large is refused when it is wanted
        list(result.best.distributions)
    return plan, Draft(result, clock() - began, clock() - searched)


def _variant(
    problem: Learning,
    clusters: Clusters | None,
    table: Table,
    score: Score,
    start: NamedEdges,
    unwanted: NamedEdges,
) -> Plan:
    """For a round of filling. It keeps the clusters, which fillings would blur."""
    forbidden = {*problem.forbidden, *unwanted} - {*problem.required}
    changes: dict[str, Any] = {"penalty": 1.0, "flexible": None, "forbidden": forbidden}
    problem = attrs.evolve(problem, data=table, score=score, start=start, exact=None, **changes)
    scoring = Completion(problem.table), scorer_among(clusters, problem.table, score)
    return Plan(problem, problem, *scoring, is_inner=True, quick_work=ROUND_PROOF_WORK)
