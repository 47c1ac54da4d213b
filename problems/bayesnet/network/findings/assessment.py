"""A graph's score, and what each edge is worth on the rows that really bear on it."""

from functools import cached_property
from pathlib import PurePath
from typing import Any, Protocol, runtime_checkable

import attrs
import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Floats, Integers
from edakit.dag import Clusters, Costs, FamilyScorer, Score
from problems.bayesnet.data.scoring import known_shares
from problems.bayesnet.data.table import Table
from problems.bayesnet.network.equivalence import Arc, compelled_arcs, other_parents, separated_arcs
from problems.bayesnet.network.findings.cross_tables import cross_tables
from problems.bayesnet.network.findings.records import Findings
from problems.bayesnet.network.findings.subjects import clusters_of, costs_of, scorer_among
from problems.bayesnet.network.probabilities import Parents

MIN_KNOWN_SHARE = 1e-6  # a required edge may join columns that are never known together


@runtime_checkable
class _Penalised(Protocol):
    penalty: float


@attrs.frozen(eq=False, slots=False)
class Assessment:
    """Makes the findings when they are first wanted. `completed` is `table` with blanks filled."""

    table: Table
    completed: Table
    parents: Parents
    score: Score
    _scorer: FamilyScorer | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the scorer, which can be far larger than the table."""
        return Assessment, (self.table, self.completed, self.parents, self.score)

    def __call__(self) -> Findings:
        table = self.table
        arcs = [(parent, child) for child, family in enumerate(self.parents) for parent in family]
        ends = np.array(arcs, np.int64).reshape(-1, 2).T
        gains = np.array(self._gains()) - self.surcharges(*ends)
        return Findings(
            self.score.name,
            self.scorer.graph(self.parents),
            table.rows,
            tuple((gains / self.inflations(*ends)).tolist()),
            tuple(map(str, table.decisions)),
            cross_tables(table, arcs),
            source=table.source and PurePath(table.source).name,
            subjects=None if table.subjects is None else len(np.unique(table.subjects)),
            penalty=self.score.penalty if isinstance(self.score, _Penalised) else None,
            is_learned=False,
            has_filled_blanks=not table.is_complete,
            effective_rows=None if table.weights is None else table.sample_size,
            experiments=tuple(
                tuple(table.names[at] for at in own) for own in table.experiments if own
            ),
        )

    @cached_property
    def separated(self) -> set[Arc]:
        return separated_arcs(self.parents, self.table.experiments)

    @cached_property
    def clusters(self) -> Clusters | None:
        return clusters_of(self.table)

    @cached_property
    def scorer(self) -> FamilyScorer:
        return self._scorer or scorer_among(self.clusters, self.completed, self.score)

    def inflations(self, one: Integers, other: Integers) -> Floats:
        """For pairs of variables, how many of the scored rows are worth one independent row.

        Fillings echo the graph that drew them, so an edge gains in all rows what it gains in those
        where both ends are known.
        """
        inflations = np.ones(len(one))
        if not self.table.is_complete:
            inflations /= self._known_shares[one, other]
        if self.clusters is not None:
            inflations *= self.clusters.design_effects(one, other)
        return inflations

    def surcharges(self, one: Integers, other: Integers) -> Floats:
        """How much more their edge must cost, for the blanks. The scorer allows for subjects."""
        allowed_for = 1 if self.clusters is None else self.clusters.design_effects(one, other)
        return (self.inflations(one, other) - allowed_for) * self._costs.between(one, other)

    @cached_property
    def _costs(self) -> Costs:
        return costs_of(self.table, self.score)

    @cached_property
    def _known_shares(self) -> NDArray[np.float32]:
        return known_shares(self.table).clip(MIN_KNOWN_SHARE, 1)

    def _gains(self) -> list[float]:
        """A score that prefers one of two equivalent directions is taken at the better."""
        compelled, family = compelled_arcs(self.parents, self.separated), self.scorer.family

        def gain(parent: int, child: int, others: list[int]) -> float:
            forwards = family(child, [*others, parent]) - family(child, others)
            if (parent, child) in compelled:
                return forwards
            return max(forwards, family(parent, [*others, child]) - family(parent, others))

        return [
            min(gain(*arc, others) for others in choices)
            for arc, choices in other_parents(self.parents, compelled).items()
        ]
