"""A Bayesian network over named variables. It knows no file format and no drawing."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from numbers import Real
from typing import Any, Self

import attrs
import numpy as np

from edakit.arrays import Floats
from edakit.checks import check_whole
from edakit.dag import Score, topological_order
from problems.bayesnet.data.scoring import chosen_score, suited_to
from problems.bayesnet.data.skips import NOT_APPLICABLE, Skip
from problems.bayesnet.data.table import Labels, Table
from problems.bayesnet.data.time.timeline import Timeline
from problems.bayesnet.network import validation
from problems.bayesnet.network.equivalence import Arc, compelled_arcs, separated_arcs
from problems.bayesnet.network.filling.imputation import completed_by
from problems.bayesnet.network.findings import Confidences, Curve, Direction, Edge, Findings
from problems.bayesnet.network.findings.assessment import Assessment
from problems.bayesnet.network.findings.curves import edge_curves
from problems.bayesnet.network.findings.moments import Moments, moments_of
from problems.bayesnet.network.fitting import FittedDistributions, distributions_for
from problems.bayesnet.network.probabilities import Parents, Tables, draw_table
from problems.sheets import suggestion

MAX_SAMPLED_CELLS = 1_000_000_000  # 2 GB
SURE = 0.9  # the confidence in an edge times that in its direction, from which its arrow is settled
CELLS_A_NUMBER = 5  # a measurement takes the memory of so many


@attrs.frozen(eq=False, repr=False, slots=False)
class NetworkModel:
    """Variables, the parents of each (as indices into `names`), and a distribution for each.

    A measurement has no states. `tables` takes a `Distribution` for each variable, or for a
    category its table: a row for each configuration of the parents, the first parent changing
    slowest, and a column for each state.
    """

    names: tuple[str, ...] = attrs.field(converter=validation.as_names)
    states: tuple[tuple[str, ...], ...] = attrs.field(converter=validation.as_states)
    parents: Parents = attrs.field(converter=validation.as_parents)
    distributions: Sequence[Any] = attrs.field(alias="tables", converter=validation.as_sequence)
    imposed: frozenset[Arc] = attrs.field(
        default=frozenset(), converter=validation.as_arcs, kw_only=True
    )
    """The (parent, child) indices whose reversal the search's constraints ruled out."""
    skips: tuple[Skip, ...] = attrs.field(default=(), converter=tuple[Skip, ...], kw_only=True)
    """The rules by which questions are skipped."""
    timeline: Timeline | None = attrs.field(default=None, kw_only=True)
    """If the network is dynamic: which variables are lags, and which are terms of the clock."""
    _confidences: Confidences | Callable[[], Confidences | None] | None = attrs.field(
        default=None, kw_only=True
    )
    _curves: tuple[Curve | None, ...] = attrs.field(default=(), kw_only=True)
    _moments: Moments | None = attrs.field(default=None, kw_only=True)
    _labels: Labels | None = attrs.field(default=None, kw_only=True)
    _findings: Findings | Callable[[], Findings] | None = attrs.field(default=None, kw_only=True)

    def __attrs_post_init__(self) -> None:
        validation.check_graph(self)
        validation.check_skips(self)
        if not self.imposed <= set(self.arcs):
            raise ValueError("an imposed direction must be an edge of the network")
        object.__setattr__(self, "distributions", validation.checked_distributions(self))

    @classmethod
    def fit(
        cls,
        table: Any,
        parents: Iterable[Iterable[int]] | Iterable[Iterable[str]],
        score: str | Score = "sparse",
        equivalent_sample_size: float = 1.0,
        imposed: Iterable[Arc] = (),
        *,
        flexible: bool | None = None,
        completed: Table | None = None,
    ) -> Self:
        """Fit distributions to a table, for a graph that you give.

        Args:
            table: A `Table`, or whatever `Table.read` takes. Blanks are filled by stochastic EM.
            parents: (parent, child) pairs of names, or for each column the indices of its parents.
            score: The score of the findings.
            equivalent_sample_size: The weight of the tables' prior, under any other score.
            imposed: The (parent, child) indices whose direction is to be marked as imposed.
            flexible: Whether to fit curves, any shape and spread, and the order of states. It
                applies to "sparse", "bic" and "aic"; by default only "sparse" has them.
            completed: The table with its blanks filled, if a search has already made it.
        """
        if not equivalent_sample_size > 0:
            raise ValueError(f"equivalent_sample_size must be above 0: {equivalent_sample_size}")
        data = Table.read(table)
        graph = validation.as_graph(parents, data.names)
        score = chosen_score(score, flexible, equivalent_sample_size=equivalent_sample_size)
        if completed is None:  # a search has suited its table already
            data = suited_to(score, data)
        fitted = distributions_for(data, graph, score, equivalent_sample_size)
        if completed is None:
            completed = data if data.is_complete else completed_by(fitted)
        return cls(
            data.names,
            data.states,
            graph,
            attrs.evolve(fitted, complete=completed),
            imposed=imposed,
            skips=data.skips,
            timeline=data.timeline,
            labels=data.labels,
            findings=Assessment(data, completed, graph, score),
        )

    @property
    def variables(self) -> tuple[str, ...]:
        """The `names`, without a dynamic network's lags, trend and seasons."""
        return self.names[: self.timeline and self.timeline.present]

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """The number of states of each variable; 0 for a measurement."""
        return tuple(map(len, self.states))

    @property
    def labels(self) -> Labels:
        """Each of `states` as the data had it: 1 and True are not "1" and "True"."""
        return self._labels or self.states

    @property
    def tables(self) -> Sequence[Floats]:
        """The probability table of each category whose parents are categories."""
        return Tables(self)

    @cached_property
    def order(self) -> tuple[int, ...]:
        """The variables, each after its parents."""
        return tuple(topological_order(self.parents))

    @cached_property
    def arcs(self) -> tuple[Arc, ...]:
        """The edges as (parent, child) indices."""
        return tuple((p, child) for child, family in enumerate(self.parents) for p in family)

    @cached_property
    def by_design(self) -> frozenset[Arc]:
        """The arcs from a filter to a question that it skips, which owe nothing to constraints."""
        return frozenset((skip.filter, skip.variable) for skip in self.skips).intersection(
            self.arcs
        )

    @property
    def edges(self) -> list[tuple[str, str]]:
        """The edges as (parent, child) names. What a trend or a season does is no edge."""
        return [edge for edge in self.named_arcs if edge[0] not in self._terms]

    @property
    def named_arcs(self) -> list[tuple[str, str]]:
        """All of `arcs` by name."""
        return [(self.names[parent], self.names[child]) for parent, child in self.arcs]

    @cached_property
    def _terms(self) -> set[str]:
        return {*self.names[len(self.timeline.sources) :]} if self.timeline else set()

    @cached_property
    def children(self) -> Parents:
        """For each variable, the indices of its children."""
        children: list[list[int]] = [[] for _ in self.names]
        for parent, child in self.arcs:
            children[parent].append(child)
        return validation.as_parents(children)

    @cached_property
    def findings(self) -> Findings | None:
        """The score, strengths and decisions on the data, if the network was fitted to any."""
        return self._findings() if callable(self._findings) else self._findings

    @cached_property
    def confidences(self) -> Confidences | None:
        """For each edge of a learned network: the confidence in it, and in its direction."""
        return self._confidences() if callable(self._confidences) else self._confidences

    @cached_property
    def curves(self) -> tuple[Curve | None, ...]:
        """For each edge of a fitted network: the child's means along the parent, in the data and in
        the network. Unlike the findings, they need every distribution to be fitted."""
        fitted = self.distributions
        if isinstance(fitted, FittedDistributions):
            return edge_curves(fitted.data, self.parents, fitted)
        return self._curves

    @cached_property
    def moments(self) -> Moments | None:
        """Of a learned network: covariances by which `do` makes up for the edges that it lacks."""
        fitted = self.distributions
        if isinstance(fitted, FittedDistributions) and self.findings and self.findings.is_learned:
            return moments_of(self, fitted.data, fitted.complete)
        return self._moments

    @cached_property
    def edge_details(self) -> list[Edge]:
        """Each of `edges` with its direction's status, its strength and its confidence."""
        return [edge for edge in self.arc_details if edge.parent not in self._terms]

    @cached_property
    def arc_details(self) -> list[Edge]:
        """The same for each of `arcs`."""
        details = []
        for index, direction in enumerate(self._directions()):
            parent, child = (self.names[end] for end in self.arcs[index])
            strength = self.findings.strengths[index] if self.findings else None
            confidence = self.confidences[index] if self.confidences else (None, None)
            details.append(Edge(parent, child, direction, strength, *confidence))
        return details

    def _directions(self) -> list[Direction]:
        """Only confidences can support an arrow. A graph that was given imposes its own."""
        findings, supported = self.findings, set[Arc]()
        experiments = (map(self.index, own) for own in findings.experiments) if findings else ()
        separated = separated_arcs(self.parents, experiments) - self.imposed
        # Time directs these, and unlike a constraint it is a fact that others may rest on.
        timed = {arc for arc in self.imposed if arc[0] >= len(self.variables)}
        settled = compelled_arcs(self.parents, self.imposed | separated)
        if self.confidences:
            settled = separated if findings and findings.misfit else settled
            shares = zip(self.arcs, self.confidences, strict=True)
            settled = settled & {
                arc for arc, (joined, this_way) in shares if joined * this_way >= SURE
            }
            compelled = compelled_arcs(self.parents, separated | timed, self.imposed - timed)
            supported = settled & compelled - self.imposed
        elif findings and findings.is_learned:
            settled = set()
        settled |= self.imposed
        return [
            "supported" if arc in supported else "imposed" if arc in settled else "arbitrary"
            for arc in self.arcs
        ]

    def index(self, name: str) -> int:
        """The position of a variable in `names`, `states`, `parents` and `distributions`."""
        if name not in self.names:
            raise ValueError(
                f"the network has no variable {name!r}: {suggestion(name, self.names)}"
            )
        return self.names.index(name)

    def probabilities(self, name: str, given: Mapping[str, Any] | None = None) -> dict[str, float]:
        """A category's distribution, given a state or a number for each of its parents."""
        child, given = self._category(name), given or {}
        wanted = [self.names[parent] for parent in self.parents[child]]
        if set(given) != set(wanted):
            raise ValueError(f"give a value for exactly the parents of {name!r}: {wanted}")
        row = [self._cell(parent, given[self.names[parent]]) for parent in self.parents[child]]
        shares = self.distributions[child].probabilities(np.array([row], np.float64))
        return dict(zip(self.states[child], shares[0].tolist(), strict=True))

    def sample(self, rows: int, seed: int | None = None) -> Table:
        """Draw a table of so many independent rows. The same seed gives the same table."""
        self._check_rows(rows, sum(1 if size else CELLS_A_NUMBER for size in self.sizes))
        self.check_static("draw independent rows: use forecast")
        if seed is not None:
            check_whole("seed", seed, 0)
        return draw_table(self, rows, np.random.default_rng(seed))

    def check_static(self, action: str) -> None:
        """Refuse what needs a joint distribution of the lags, which a dynamic network lacks."""
        if self.timeline:
            raise ValueError(f"a dynamic network cannot {action}")

    def __repr__(self) -> str:
        return f"<Network of {len(self.variables):,} variables and {len(self.edges):,} edges>"

    def __eq__(self, other: object) -> bool:
        """Equal networks are the same model, whatever is known of their origin."""
        return (
            isinstance(other, NetworkModel)
            and (self.names, self.states, self.parents)
            == (other.names, other.states, other.parents)
            and (
                self.distributions == other.distributions  # the same fit may be too large to make
                or list(self.distributions) == list(other.distributions)
            )
        )

    def __hash__(self) -> int:
        return hash((self.names, self.parents))

    @staticmethod
    def _check_rows(rows: int, width: int) -> None:
        check_whole("rows", rows)
        if rows > (most := MAX_SAMPLED_CELLS // width):
            raise ValueError(f"{rows:,} rows make too many cells: draw at most {most:,}")

    def _category(self, name: str) -> int:
        if not self.sizes[self.index(name)]:
            raise ValueError(f"{name!r} is a measurement, so it has no states: use predict")
        return self.index(name)

    def _cell(self, variable: int, value: Any) -> float:
        name, states = self.names[variable], self.states[variable]
        if states:
            if value not in states:
                raise ValueError(f"{name!r} has no state {value!r}")
            return states.index(value)
        if value == NOT_APPLICABLE and self.distributions[variable].can_skip:
            return NOT_APPLICABLE
        if not isinstance(value, Real) or not math.isfinite(value):
            raise ValueError(f"{name!r} is a measurement, so give it a number, not {value!r}")
        return float(value)
