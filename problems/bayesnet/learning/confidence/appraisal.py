"""The confidence in each edge of a learned graph, worked out when it is first wanted."""

import math
from functools import cached_property

import attrs

from edakit.compiled import clock
from edakit.parallel import thread_count, using_threads
from problems.bayesnet.learning.confidence.independences import Independences, discounted
from problems.bayesnet.learning.confidence.rivals import rivals
from problems.bayesnet.learning.confidence.votes import Replicate, Votes
from problems.bayesnet.network.equivalence import Arc
from problems.bayesnet.network.findings import (
    Confidences,
    Direction,
    Edge,
    Findings,
    GivenConstraints,
)
from problems.bayesnet.network.findings.assessment import Assessment
from problems.bayesnet.ordering.listed.parent_sets import ParentSets
from problems.bayesnet.ordering.stopping import SECOND
from problems.bayesnet.space.constraints import Constraints

LIKELY = 0.25  # the confidence from which a missing edge is listed
MAX_MISSING_CONFIDENCE = 0.5
"""Where most rivals have an edge that the search rejected, the search is right more often."""
USUAL_WORK = SECOND // 100  # for each variable, after a search that did not count its own
MIN_EXPANSIONS = 12  # of each variable's parent sets, in the least that can be done
SHORT_WAIT = 20 * SECOND  # that least is done after any search, if it takes no longer
OVERRUN = 2.0  # seconds, by which that least may pass a run's limit


@attrs.frozen(eq=False, slots=False)
class Appraisal:
    assessment: Assessment
    constraints: Constraints
    given: GivenConstraints
    search_work: int | None = None
    listed: ParentSets | None = None
    """Each variable's best parent sets, if an exact search has proven the graph optimal."""
    seconds: float = math.inf
    """What the run's limit has left for the rivals."""
    cut_short: str | None = None
    threads: int = attrs.Factory(thread_count)
    """The run's limit, which would otherwise end with the run."""

    def confidences(self) -> Confidences | None:
        if self._votes is None:
            return None
        shares = self._independences.checked({arc: self._votes.shares(*arc) for arc in self._arcs})
        return tuple((round(joined, 3), round(this_way, 3)) for joined, this_way in shares)

    def findings(self) -> Findings:
        findings = attrs.evolve(
            self.assessment(), is_learned=True, constraints=self.given, cut_short=self.cut_short
        )
        if not self.cut_short and (self.listed is not None or not self.constraints.free.any()):
            findings = attrs.evolve(findings, is_proven=True)
        if self._votes is None:
            return findings
        likely = self._likely_edges(self._votes)
        # An unfinished graph fails the tests too, through no fault of the data.
        misfit = not self.cut_short and self._independences.is_misfit
        return attrs.evolve(findings, likely_edges=likely, misfit=misfit)

    @cached_property
    def _arcs(self) -> list[Arc]:
        return [(p, child) for child, family in enumerate(self.assessment.parents) for p in family]

    @cached_property
    def _votes(self) -> Votes | None:
        """None after a search on a vast table that was cut too short to pay for them."""
        scorer, work = self.assessment.scorer, self.search_work
        least = MIN_EXPANSIONS * len(scorer) * scorer.extension_work
        if work is not None and least > max(2 * work, SHORT_WAIT):
            return None
        if least > (self.seconds + OVERRUN) * SECOND * self.threads:
            return None
        with using_threads(self.threads):
            work = work or USUAL_WORK * len(scorer)
            # The other half is for counting their votes, for the tests and for the fitting.
            graphs = rivals(
                self.assessment, self.constraints, work, self.listed, clock() + self.seconds / 2
            )
        return Votes(Replicate.of(graph, self.constraints) for graph in graphs)

    @cached_property
    def _independences(self) -> Independences:
        return Independences(self.assessment, self.constraints)

    def _likely_edges(self, votes: Votes) -> tuple[Edge, ...]:
        names, edges = self.assessment.table.names, []
        missing = votes.pairs - {(min(arc), max(arc)) for arc in self._arcs}
        if timeline := self.assessment.table.timeline:  # what the clock does is no edge
            missing = {pair for pair in missing if pair[1] < len(timeline.sources)}
        for pair in sorted(missing, key=lambda pair: (-votes.joined(*pair), pair)):
            if votes.confidence(*pair) >= LIKELY:
                ways = pair, (pair[1], pair[0])
                arc = max(ways, key=lambda way: (votes.directed[way], votes.seen[way]))
                direction: Direction = "imposed" if self.constraints.imposes(*arc) else "arbitrary"
                joined, this_way = votes.shares(*arc)
                if direction == "arbitrary":  # only the network's own arrows are tested
                    this_way = discounted(this_way)
                confidences = round(min(joined, MAX_MISSING_CONFIDENCE), 3), round(this_way, 3)
                edges.append(Edge(names[arc[0]], names[arc[1]], direction, None, *confidences))
        return tuple(edges)
