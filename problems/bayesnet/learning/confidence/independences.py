"""Whether the data bears out the independences from which a graph's directions follow.

Every direction rests on two variables that share a neighbour and have no edge themselves. A score
can also prefer a direction for its fewer parameters, or for the form of its regression. Rivals and
resamples repeat such a preference faithfully, so these pairs are tested on the rows themselves.
"""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import attrs
import numpy as np

from edakit.dag import FamilyScorer, Rule, Sparse, is_flexible, topological_order
from problems.bayesnet.network.equivalence import Arc, compelled_arcs, neighbours_in
from problems.bayesnet.network.findings.assessment import Assessment
from problems.bayesnet.network.findings.subjects import rescored, scorer_among
from problems.bayesnet.space.constraints import Constraints

EDGE_COST, SEEN_COST = 2.0, 0.75  # which join about 2% of the pairs in samples
MAX_JOINED_SHARE = 0.1  # in surveys it is mostly 15% or more
MIN_JOINED = 2  # one among few pairs may well be chance
MIN_TESTED = 12  # with fewer pairs, even a table in which a fifth fail often passes
MIN_CONTRAST = 2.0  # in nats: the least dependence that a collider must make, or a mediator explain
MIN_CONTRAST_A_ROW = 0.01
"""Likewise, with too few pairs to tell a misfit. It is a partial correlation of 0.14. In surveys,
weaker effects often cancel, and a common cause then looks like a collider."""
MIN_PREMISE_CONFIDENCE = 0.75  # of an edge from which a direction is deduced
UNSHOWN_TRUST = 0.5  # what is left of a direction's lead, if the tests do not show it


class _Lenient(Sparse):
    def rule(self, rows: float, variables: int) -> Rule:
        return super().rule(rows, variables)._replace(edge_cost=EDGE_COST, seen_cost=SEEN_COST)


class _Pairs(NamedTuple):
    """Counts of the pairs of variables that share a neighbour."""

    tested: int  # those with no edge
    joined: int  # those of them that a lenient score would join
    in_triangles: int


def discounted(direction_confidence: float) -> float:
    return 0.5 + UNSHOWN_TRUST * (direction_confidence - 0.5)


@attrs.frozen(eq=False, slots=False)
class Independences:
    """Two variables count as dependent if a lenient score would join them."""

    assessment: Assessment
    constraints: Constraints

    @property
    def is_misfit(self) -> bool:
        """Whether everything depends a little on everything, so that a pair without an edge has
        only fallen short of one. Too many pairs then fail their test; or they are too few to tell,
        in a graph where most variables that share a neighbour have an edge."""
        tested, joined, in_triangles = self._pairs
        if 0 < tested < min(MIN_TESTED, in_triangles):
            return True
        return joined >= MIN_JOINED and joined > MAX_JOINED_SHARE * tested

    def checked(self, shares: Mapping[Arc, tuple[float, float]]) -> list[tuple[float, float]]:
        """Each arc's confidence and direction confidence, with the second discounted unless the
        direction is imposed or the tests show it."""
        parents = self.assessment.parents
        timed = {arc for arc in shares if arc[0] >= self.constraints.present}
        imposed = set(self.constraints.imposed(parents)) - timed
        tried = timed | set(filter(self._is_tried, self.assessment.separated - imposed - timed))
        shown = set(tried)
        if not self.is_misfit:
            premises = {arc for arc, share in shares.items() if share[0] >= MIN_PREMISE_CONFIDENCE}
            shown = tried | self._deduced(premises - imposed, tried & premises)
            if imposed:  # what would be marked as supported must owe nothing to them
                compelled = compelled_arcs(
                    parents, self.assessment.separated - imposed | timed, imposed
                )
                shown |= self._deduced(premises, imposed | tried & premises) - compelled
        shown |= imposed
        return [
            (joined, this_way if arc in shown else discounted(this_way))
            for arc, (joined, this_way) in shares.items()
        ]

    def _is_tried(self, arc: Arc) -> bool:
        """Whether the arc beats its reverse, by a lead that depends on the experiments. A lead from
        the form of a regression is the same if they are ignored."""
        (parent, child), parents = arc, self.assessment.parents
        given = {*parents[parent], *parents[child]} - {parent}
        lead, pooled = (
            own.family(child, [*given, parent])
            - own.family(child, [*given])
            - own.family(parent, [*given, child])
            + own.family(parent, [*given])
            for own in (self.assessment.scorer, self._pooled)
        )
        least = MIN_CONTRAST * self.assessment.inflations(np.array([parent]), np.array([child]))[0]
        return bool(min(lead, abs(lead - pooled)) > least)

    @cached_property
    def _pooled(self) -> FamilyScorer:
        own = self.assessment
        return scorer_among(
            own.clusters, attrs.evolve(own.completed, interventions=None), own.score
        )

    def _deduced(self, premises: set[Arc], imposed: set[Arc]) -> set[Arc]:
        """The arcs of the colliders that pass their test, and what Meek's first two rules add."""
        shown, parents, neighbours = set(imposed), self.assessment.parents, self._neighbours
        positions = np.argsort(self._order)
        for child in self._order:
            family = [parent for parent in parents[child] if (parent, child) in premises]
            for one, other in combinations(family, 2):
                arcs = {(one, child), (other, child)}
                is_open = one not in neighbours[other] and not arcs <= shown
                if is_open and (
                    self._collide(one, other, child) or self._collide(other, one, child)
                ):
                    shown |= arcs
            for parent in sorted(family, key=lambda each: -positions[each]):
                if (parent, child) not in shown and self._follows(parent, child, shown):
                    shown.add((parent, child))
        return shown

    def _follows(self, parent: int, child: int, shown: set[Arc]) -> bool:
        """Whether the reverse of the arc would close a cycle, or make a collider that is none."""
        parents = self.assessment.parents
        return any({(parent, other), (other, child)} <= shown for other in parents[child]) or any(
            (source, parent) in shown
            and source not in self._neighbours[child]
            and self._mediates(source, parent, child)
            for source in parents[parent]
        )

    def _collide(self, one: int, other: int, child: int) -> bool:
        """Whether the two are independent given the other's parents, and less so with the child."""
        given = self.assessment.parents[other]
        if (apart := self._gain(one, other, given)) >= 0:
            return False
        least = MIN_CONTRAST
        if self._pairs.tested < MIN_TESTED:
            least = max(least, MIN_CONTRAST_A_ROW * self._scorer.rows)
        inflation = self.assessment.inflations(np.array([one]), np.array([other]))[0]
        return bool(self._gain(one, other, [*given, child]) - apart > least * inflation)

    def _mediates(self, source: int, middle: int, child: int) -> bool:
        """Whether the child clearly depends on the source, until the middle one is given."""
        family = self.assessment.parents[child]
        without = self._gain(source, child, set(family) - {middle})
        is_screened = without > MIN_CONTRAST and self._gain(source, child, family) < 0
        return is_screened and not self._decides(middle, child)

    def _decides(self, parent: int, child: int) -> bool:
        """Whether the parent's state leaves the child just one, in most rows. The child is then
        independent of everything given it, even if the parent was computed from the child."""
        table = self.assessment.completed
        if not (table.sizes[parent] and (size := int(table.sizes[child]))):
            return False
        states = table.codes[:, parent].astype(np.int64)
        options = np.bincount(np.unique(states * size + table.codes[:, child]) // size)
        return bool(np.average(options[states] == 1, weights=table.row_weights) > 0.5)

    def _gain(self, parent: int, child: int, given: Iterable[int]) -> float:
        return self._scorer.family(child, [*given, parent]) - self._scorer.family(child, [*given])

    @cached_property
    def _order(self) -> list[int]:
        return list(topological_order(self.assessment.parents))

    @cached_property
    def _neighbours(self) -> list[set[int]]:
        return neighbours_in(self.assessment.parents)

    @cached_property
    def _scorer(self) -> FamilyScorer:
        own, lenient = self.assessment, _Lenient(flexible=is_flexible(self.assessment.score))
        return rescored(own.scorer, own.clusters, own.completed, lenient)

    @cached_property
    def _pairs(self) -> _Pairs:
        parents, neighbours, scorer = self.assessment.parents, self._neighbours, self._scorer
        tested, joined, in_triangles = 0, 0, 0
        is_earlier = np.zeros(len(parents), np.bool_)
        for child in self._order:
            family = parents[child]
            nearby = set().union(*(neighbours[each] for each in neighbours[child]))
            in_triangles += len(nearby.intersection(family))
            others = np.array([*nearby - neighbours[child]], np.int64)
            others = others[is_earlier[others] & self.constraints.free[child, others]]
            is_earlier[child] = True
            if len(others):
                gains = scorer.extensions(child, family) - scorer.family(child, family)
                tested, joined = tested + len(others), joined + int((gains[others] > 0).sum())
        return _Pairs(tested, joined, in_triangles)
