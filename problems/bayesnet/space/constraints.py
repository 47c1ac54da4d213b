"""What is known about a network before the search: by name, then checked and by index."""

import difflib
from collections.abc import Iterator
from typing import TypeAlias

import attrs
import numpy as np

from edakit.arrays import Flags, Floats
from edakit.dag import topological_order
from problems.bayesnet.data.table import Table
from problems.bayesnet.network.equivalence import Arc, compelled_arcs, reached, separated_arcs
from problems.bayesnet.network.probabilities import Parents
from problems.bayesnet.space.evidence import unfounded_edges

MIN_ASKED = 0.4  # with less, most of what an edge's score rests on is made up

NamedEdges: TypeAlias = tuple[tuple[str, str], ...]
Tiers: TypeAlias = tuple[tuple[str, ...], ...]


@attrs.frozen(eq=False)
class Constraints:
    """A graph keeps to them if it has the required edges, and beyond those only free ones."""

    required: Parents
    free: Flags  # child x parent
    max_parents: int
    start: Parents  # with the required edges
    unfounded: Flags | None = None  # child x parent: not free, for the blanks alone
    experiments: tuple[tuple[int, ...], ...] = ()  # the variables that each one set
    given: int = 0  # the last so many variables are lags and terms of a clock

    @property
    def present(self) -> int:
        return len(self.required) - self.given

    def imposes(self, parent: int, child: int) -> bool:
        """Whether the user has ruled out the reverse of this arc."""
        return not (self.free[parent, child] or self._is_untested(parent, child))

    def imposed(self, parents: Parents) -> list[Arc]:
        return [arc for arc in _arcs(parents) if self.imposes(*arc)]

    def directed(self, parents: Parents) -> set[Arc]:
        """The arcs that the data or the user directs. One that the blanks direct proves nothing."""
        untested = [arc for arc in _arcs(parents) if self._is_untested(*arc)]
        separated = separated_arcs(parents, self.experiments).difference(untested)
        return compelled_arcs(parents, [*self.imposed(parents), *separated], untested)

    def _is_untested(self, parent: int, child: int) -> bool:
        return self.unfounded is not None and bool(self.unfounded[parent, child])

    @classmethod
    def resolve(
        cls,
        table: Table,
        required: NamedEdges,
        forbidden: NamedEdges,
        tiers: Tiers,
        max_parents: int | None,
        start: NamedEdges,
    ) -> "Constraints":
        """Refuses unknown names and contradictions."""
        rules = _Rules(table, forbidden, tiers, max_parents)
        rules.graph(required, "the required edges")  # so that a fault in them is named as theirs
        required += rules.skip_edges(rules.graph(start + required, "the starting network"))
        if table.timeline and max_parents is None:  # under a limit, they compete for its places
            for place, term in enumerate(table.timeline.terms, len(table.timeline.sources)):
                children = (child for child in term.children if rules.allowed[child, place])
                required += tuple((table.names[place], table.names[child]) for child in children)
        fixed = rules.graph(required, "the required edges")
        first = rules.graph(start + required, "the starting network")
        free = rules.allowed & table.varies & table.varies[:, None]
        for child, parents in enumerate(fixed):
            free[child, list(parents)] = free[list(parents), child] = False
            if len(parents) == rules.max_parents:
                free[child] = False
        unfounded = None
        if not table.is_complete:  # where the user has ruled out one way, the other stays open
            unfounded = free & unfounded_edges(table, MIN_ASKED) & rules.allowed.T
            free &= ~unfounded
        first = tuple(
            tuple(parent for parent in parents if free[child, parent] or parent in fixed[child])
            for child, parents in enumerate(first)
        )
        given = len(table.names) - table.timeline.present if table.timeline else 0
        return cls(
            fixed, free, rules.max_parents, first, unfounded, tuple(table.experiments), given
        )


def _arcs(parents: Parents) -> Iterator[Arc]:
    return ((parent, child) for child, family in enumerate(parents) for parent in family)


class _Rules:
    """Which edges may be, and why not."""

    def __init__(
        self, table: Table, forbidden: NamedEdges, tiers: Tiers, max_parents: int | None
    ) -> None:
        self.table = table
        self.indexes = {name: index for index, name in enumerate(table.names)}
        size = len(table.names)
        self.max_parents = size if max_parents is None else min(int(max_parents), size)
        self.tier = np.full(size, np.nan)  # NaN is neither earlier nor later than any tier
        for number, tier in enumerate(tiers, 1):
            for name in tier:
                variable = self.index(name, "the tiers")
                if (other := self.tier[variable]) > 0:
                    raise ValueError(f"{name!r} is in two tiers, {other:g} and {number}")
                self.tier[variable] = number
        timeline = table.timeline
        if len(numbers := np.unique(self.tier[self.tier > 0])) == 1:
            self._place_the_rest(self.tier[: timeline and timeline.present], numbers[0] == 1)
        self.sources = np.arange(size)  # what is said of a variable holds for its lags
        if timeline:
            self.sources[: len(timeline.sources)] = [each for each, _ in timeline.sources]
            self.tier = np.where(np.isnan(self.tier), self.tier[self.sources], self.tier)
        self.allowed = ~(self.tier[:, None] < self.tier)
        np.fill_diagonal(self.allowed, False)
        for edge in forbidden:
            parent, child = (self.index(name, "the forbidden edges") for name in edge)
            self.allowed[child, parent] = False
            if timeline:
                self.allowed[child, self.sources == parent] = False
        if timeline:  # nothing changes the past or the clock, and nothing that changes sets a trait
            self.allowed[timeline.present :] = False
            self.allowed[timeline.traits] &= np.isin(np.arange(size), timeline.traits)

    @staticmethod
    def _place_the_rest(tier: Floats, is_first: bool) -> None:
        """A lone tier comes before all other variables; or after them, if empty tiers lead it."""
        if not (rest := np.isnan(tier)).any():
            raise ValueError(
                "all variables are in one tier, which rules nothing out: give each tier as a list "
                "of its own, or with a --tier of its own"
            )
        tier[rest] = 2 if is_first else 1

    def index(self, name: str, source: str) -> int:
        if name in self.indexes:
            return self.indexes[name]
        told = [str(decision) for decision in self.table.decisions if decision.column == name]
        close = [
            f"did you mean {near!r}?" for near in difflib.get_close_matches(name, self.indexes)
        ]
        raise ValueError(
            "; ".join(
                [f"{name!r}, in {source}, is not a variable of the table", *(told + close)[:1]]
            )
        )

    def graph(self, edges: NamedEdges, source: str) -> Parents:
        names = self.table.names
        families: list[set[int]] = [set() for _ in names]
        for edge in edges:
            parent, child = (self.index(name, source) for name in edge)
            if not self.allowed[child, parent]:
                fault = self._fault(parent, child)
                raise ValueError(f"{edge[0]!r} -> {edge[1]!r}, in {source}, {fault}")
            families[child].add(parent)
        graph = tuple(tuple(sorted(family)) for family in families)
        for name, parents in zip(names, graph, strict=True):
            if len(parents) > self.max_parents:
                raise ValueError(
                    f"{name!r} has {len(parents)} parent{'s' * (len(parents) > 1)} in {source}, "
                    f"but max_parents is {self.max_parents}"
                )
        try:
            topological_order(graph, names)
        except ValueError as error:
            raise ValueError(f"in {source}, {error}") from None
        return graph

    def skip_edges(self, graph: Parents) -> NamedEdges:
        """A question depends on its filter, as far as that can be added to the graph."""
        families, names, edges = [set(family) for family in graph], self.table.names, []
        for parent, child in ((skip.filter, skip.variable) for skip in self.table.skips):
            has_room = len(families[child] | {parent}) <= self.max_parents
            if (
                has_room
                and self.allowed[child, parent]
                and child not in reached(families, [parent])
            ):
                families[child].add(parent)
                edges.append((names[parent], names[child]))
        return tuple(edges)

    def _fault(self, parent: int, child: int) -> str:
        if parent == child:
            return "joins a variable to itself"
        if self.tier[parent] > self.tier[child]:
            return f"leads back from tier {self.tier[parent]:g} to tier {self.tier[child]:g}"
        if (timeline := self.table.timeline) and child >= timeline.present:
            return "leads into the past"
        if timeline and child in timeline.traits and parent not in timeline.traits:
            return "leads from what changes to what never does"
        return "is forbidden"
