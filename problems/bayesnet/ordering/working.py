"""The problem that a guided algorithm works on: each graph is improved by an order search.

Work is counted in rough nanoseconds and never timed, so that a seed repeats a run.
"""

from collections.abc import Callable
from functools import reduce
from itertools import combinations

import attrs
import numpy as np

import edakit as ek
from edakit.arrays import Floats, Integers, Solutions
from edakit.compiled import streams
from edakit.dag import Scorer
from edakit.parallel import thread_map
from edakit.storage import stored
from problems.bayesnet.constraints import Constraints
from problems.bayesnet.genome import Genome, Graph
from problems.bayesnet.network import Network
from problems.bayesnet.ordering.expansion import Expanded, Growth, new_scratch
from problems.bayesnet.ordering.growth import Plan, grow, rotations
from problems.bayesnet.ordering.local_search import search
from problems.bayesnet.ordering.moves import CHOICE, Walk, new_walk, positions_in
from problems.bayesnet.ordering.parent_sets import Families, ParentSets, Places, new_parent_sets
from problems.bayesnet.ordering.progress import Progress
from problems.bayesnet.ordering.slots import Slots, new_slots, write_graph
from problems.bayesnet.ordering.traversal import better_parts, random_order
from problems.bayesnet.ordering.uses import index_uses
from problems.bayesnet.probabilities import Parents

MOST_ADDED_PARENTS = 12
MOST_ENUMERATED = 8  # variables, for listing every parent set at once
MOST_SETS = 2**19
SETS_A_VARIABLE = 128, 2048
SEARCH_WORK = 15_000  # for each variable of each solution
GROWTH_WORK = 100_000  # for each variable in each round
LEAST_EXPANSIONS = 2
RAMP = 5  # generations until the full effort
QUICK_WORK = 500_000_000  # may be done after the time is up
CALL_WORK = 20_000_000


def _effort(context: ek.Context) -> float:
    """Early generations are short: orders and parent sets need many turns to suit each other."""
    return min(1.0, context.generation / RAMP) ** 2


@stored("order-search", version_1="problems.bayesnet.ordering.working:State")
@attrs.define
class State:
    sets: ParentSets
    expanded: Expanded
    slots: Slots
    progress: Progress = attrs.Factory(Progress)
    leader: Places | None = None  # the ranks of the last generation's best graph
    positions: list[Places] = attrs.Factory(list)  # of the orders to find sets for


class OrderSearch:
    """A graph here is a *choice*: the rank of one listed parent set for each variable."""

    direction = "max"

    def __init__(
        self, scorer: Scorer, constraints: Constraints, network: Callable[[Parents], Network]
    ) -> None:
        self.scorer, self.constraints, self.network = scorer, constraints, network
        self.size = size = len(scorer)
        self.variables = np.arange(size)
        self.required = Graph.of(constraints.required)
        largest = max(map(len, constraints.start)) + MOST_ADDED_PARENTS
        self.max_parents = min(constraints.max_parents, size - 1, largest)
        capacity = int(np.clip(MOST_SETS // size, *SETS_A_VARIABLE))
        tolerance = 1e-9 + 2e-12 * scorer.data.total
        width = min(size, 4 * largest)
        self.state = State(
            new_parent_sets(size, capacity, self.max_parents, tolerance),
            Expanded(
                np.zeros((size, capacity), np.uint64),
                np.zeros((size, capacity)),
                np.zeros(size, np.int64),
            ),
            new_slots(size, width),
        )
        self.space = ek.Binary(size * width)
        self.children = np.repeat(self.variables, width).astype(np.uint16)
        self.initial: Solutions | None = None
        if constraints.start != constraints.required:
            self.initial = self._encode(self._padded(constraints.start), 0)[None]

    @property
    def genome(self) -> Genome:
        return Genome(self.state.slots.parents.ravel(), self.children, self.required)

    @property
    def prior(self) -> Floats:
        """No edges: the first graphs come from random orders."""
        return np.tile([1.0, 0.0], (len(self.space), 1))

    def evaluate(self, solutions: Solutions) -> Floats:
        return self.genome.scores(self.scorer, solutions)

    def decode(self, solution: Solutions) -> Network:
        return self.network(self.genome.families(solution))

    def solved(self, context: ek.Context) -> bool:
        return not self.constraints.free.any()

    def settled(self, context: ek.Context) -> bool:
        return self.state.progress.has_settled(self.size)

    def improve(self, solutions: Solutions, context: ek.Context) -> Solutions:
        """Find more parent sets, search from each solution's order, and combine the outcomes."""
        state, rng = self.state, context.rng
        self._find_sets(context)
        best = context.best.solution if context.best else solutions[0]
        incumbent, *walks = self._search([best, *solutions], context)
        choices = [walk.state[CHOICE, :-1] for walk in walks or [incumbent]]
        choices.sort(key=self._score, reverse=True)
        leader = reduce(self._combine, choices)
        overall = self._combine(incumbent.state[CHOICE, :-1], leader)
        # Bringing back an old best would undo a spread.
        if not context.best or self._score(overall) > context.best.value + state.sets.tolerance:
            leader = overall
        for choice in (*choices, overall):
            state.sets.last_used[self.variables, choice] = context.generation + 1
        state.slots.last_used.ravel()[best > 0] = context.generation
        improved = np.stack(
            [
                self._encode(self._families(each), context.generation)
                for each in [leader, *choices[:-1]]
            ]
        )
        orders = improved[0], rng.choice(improved)
        state.positions = [positions_in(random_order(self.genome, each, rng)) for each in orders]
        state.leader = leader
        state.progress.note(self._score(overall))
        return improved[np.arange(len(solutions)) % len(improved)]

    def _find_sets(self, context: ek.Context) -> None:
        state, size = self.state, self.size
        if state.leader is None:
            # Single parents only, so that there is a network early.
            anywhere = positions_in(context.rng.permutation(size))
            self._grow(Plan.of(size, *self._first_proposals(), 0, 0), anywhere, context, True)
            is_quick = size * self.scorer.data.bits.size < QUICK_WORK
            self._grow(Plan.of(size, *self._no_proposals(), 1, 0), anywhere, context, is_quick)
            return
        proposals = rotations(state.sets, state.leader, context.generation)
        quota = int(GROWTH_WORK * _effort(context))
        for position in state.positions:
            self._grow(Plan.of(size, *proposals, LEAST_EXPANSIONS, quota), position, context)
            proposals = self._no_proposals()

    def _first_proposals(self) -> tuple[Integers, Families]:
        """The required parents and the starting ones; on a small table, every set."""
        everyone, others = range(self.size), []
        if self.size <= MOST_ENUMERATED:
            others = [s for k in range(self.max_parents) for s in combinations(everyone, k + 1)]
        children = np.tile(self.variables, 2 + len(others))
        repeated = np.repeat(self._padded(tuple(others)), self.size, axis=0)
        given = self._padded(self.constraints.required + self.constraints.start)
        return children, np.vstack([given, repeated])

    def _no_proposals(self) -> tuple[Integers, Families]:
        return self.variables[:0], self._padded(())

    def _grow(
        self, plan: Plan, position: Places, context: ek.Context, must_finish: bool = False
    ) -> None:
        state, size, free = self.state, self.size, self.constraints.free
        growth = Growth(
            state.sets,
            state.expanded,
            self.required,
            free,
            self.max_parents,
            position,
            context.generation + 1,
        )
        seeds = streams(context.rng, size)

        def grow_part(children: Integers) -> int:
            if context.expired() and not must_finish:
                return 0
            return grow(growth, plan, self.scorer.counter, new_scratch(size), children, seeds)

        work = size * max(plan.quota, plan.least_expansions * self.scorer.data.bits.size)
        parts = np.array_split(self.variables, min(size, 4 + work // CALL_WORK))
        state.progress.work += sum(thread_map(grow_part, parts))

    def _search(self, solutions: list[Solutions], context: ek.Context) -> list[Walk]:
        """The first is only climbed from, whatever the time. Others are left out once it is up."""
        sets, uses, rng = self.state.sets, index_uses(self.state.sets), context.rng
        budget = int(SEARCH_WORK * self.size * _effort(context))
        walks = [
            new_walk(random_order(self.genome, solution, rng), stream, context.generation + 1)
            for solution, stream in zip(solutions, streams(rng, len(solutions)), strict=True)
        ]

        def search_from(walk: Walk) -> int:
            if walk is walks[0]:
                return search(sets, uses, walk, 0)
            return 0 if context.expired() else search(sets, uses, walk, budget)

        work = thread_map(search_from, walks)
        self.state.progress.work += sum(work)
        return [walk for walk, done in zip(walks, work, strict=True) if done]

    def _combine(self, first: Places, second: Places) -> Places:
        scores = self.state.sets.scores
        gains = scores[self.variables, second] - scores[self.variables, first]
        take = better_parts(self._families(first), self._families(second), gains)
        return np.where(take, second, first)

    def _score(self, choice: Places) -> float:
        return float(self.state.sets.scores[self.variables, choice].sum())

    def _families(self, choice: Places) -> Families:
        families: Families = self.state.sets.members[self.variables, choice]
        return families

    def _padded(self, families: Parents) -> Families:
        padded = np.full((len(families), self.state.sets.members.shape[2]), self.size, np.uint16)
        for row, family in zip(padded, families, strict=True):
            row[: len(family)] = family
        return padded

    def _encode(self, families: Families, generation: int) -> Solutions:
        bits = np.zeros(self.state.slots.parents.shape, np.int8)
        write_graph(self.state.slots, self.constraints.free, families, generation, bits)
        return bits.ravel()
