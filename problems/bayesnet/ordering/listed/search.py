"""One generation of the search: find more parent sets, search from each order, and combine.

Work is counted in rough nanoseconds and never timed, so that a seed repeats a run.
"""

from functools import partial, reduce
from itertools import combinations

import attrs
import numpy as np

import edakit as ek
from edakit.arrays import Integers, Solutions
from edakit.compiled import streams
from edakit.dag import FamilyScorer
from edakit.parallel import thread_map
from edakit.storage import stored
from problems.bayesnet.network.probabilities import Parents
from problems.bayesnet.ordering.encoding import Encoding
from problems.bayesnet.ordering.listed.expansion import Expanded, Growth, new_scratch
from problems.bayesnet.ordering.listed.growth import Plan, grow, rotations
from problems.bayesnet.ordering.listed.local_search import search
from problems.bayesnet.ordering.listed.memberships import index_memberships
from problems.bayesnet.ordering.listed.moves import CHOICE, new_walk
from problems.bayesnet.ordering.listed.parent_sets import ParentSets, new_parent_sets
from problems.bayesnet.ordering.stopping import CALL_WORK, SECOND, Improved
from problems.bayesnet.ordering.traversal import (
    Families,
    Places,
    better_parts,
    padded,
    positions_in,
    random_order,
)
from problems.bayesnet.space.constraints import Constraints
from problems.bayesnet.space.genome import Genome, Graph

MAX_ADDED_PARENTS = 12  # even in bits, one more would need a table of 8,192 rows
MAX_ENUMERATED = 8  # variables, for listing every parent set at once: 256 each
MAX_SETS = 2**19  # in all, which take about 25 MB
SETS_A_VARIABLE = 128, 2048  # the least and the most
SLOTS_A_PARENT = 4  # room for the graphs of one generation to differ
SEARCH_WORK = 15_000  # for each variable of each solution
GROWTH_WORK = 100_000  # for each variable in each round; two rounds then about equal the searches
MIN_EXPANSIONS = 2  # so that a long table, on which one passes the quota, still advances
RAMP = 5  # generations until the full effort
QUICK_WORK = 500_000_000  # may be done after the time is up


def _effort(context: ek.Context) -> float:
    """Early generations are short: orders and parent sets need many turns to suit each other."""
    return min(1.0, context.generation / RAMP) ** 2


@stored("order-search.lists")
@attrs.define
class Lists:
    sets: ParentSets
    expanded: Expanded
    leader: Places | None = None  # the ranks of the last generation's best graph
    positions: list[Places] = attrs.Factory(list)  # of the orders to find sets for


class ListedSearch:
    """A graph here is a *choice*: the rank of one listed parent set for each variable."""

    min_work = SECOND // 40  # a variable: a short wait, which spares small tables an early stop

    def __init__(self, scorer: FamilyScorer, constraints: Constraints) -> None:
        self.scorer, self.constraints = scorer, constraints
        self.size = len(scorer)
        self.variables = np.arange(self.size)
        self.required = Graph.of(constraints.required)
        largest = max(map(len, constraints.start)) + MAX_ADDED_PARENTS
        self.max_parents = min(constraints.max_parents, self.size - 1, largest)
        self.slots = min(self.size, SLOTS_A_PARENT * largest)

    def begin(self) -> Lists:
        capacity = int(np.clip(MAX_SETS // self.size, *SETS_A_VARIABLE))
        shape = self.size, capacity
        return Lists(
            new_parent_sets(*shape, self.max_parents, self.scorer.tolerance),
            Expanded(np.zeros(shape, np.uint64), np.zeros(shape), np.zeros(self.size, np.int64)),
        )

    def improve(
        self, lists: Lists, encoding: Encoding, solutions: Solutions, context: ek.Context
    ) -> Improved:
        sets, genome, rng = lists.sets, encoding.genome, context.rng
        score, combine = partial(_score, sets), partial(_combine, sets)
        growth_work = self.find_sets(lists, context)
        best = context.best.solution if context.best else solutions[0]
        (incumbent, *choices), search_work = self._search(sets, genome, [best, *solutions], context)
        choices = sorted(choices or [incumbent], key=score, reverse=True)
        leader = reduce(combine, choices)
        overall = combine(incumbent, leader)
        # Bringing back an old best would undo a spread.
        if not context.best or score(overall) > context.best.value + sets.tolerance:
            leader = overall
        for choice in (*choices, overall):
            sets.last_used[self.variables, choice] = context.generation + 1
        encoding.keep(best, context.generation)
        graphs = [_families(sets, choice) for choice in [leader, *choices[:-1]]]
        improved = np.stack([encoding.encode(graph, context.generation) for graph in graphs])
        orders = improved[0], rng.choice(improved)
        lists.positions = [positions_in(random_order(genome, each, rng)) for each in orders]
        lists.leader = leader
        return Improved(improved, score(overall), growth_work + search_work)

    def find_sets(self, lists: Lists, context: ek.Context) -> int:
        size, none = self.size, (self.variables[:0], self._padded(lists, ()))
        if lists.leader is None:
            # Single parents only, so that there is a network early.
            anywhere = positions_in(context.rng.permutation(size))
            given, singles = (
                Plan.of(size, *self._first_sets(lists), 0, 0),
                Plan.of(size, *none, 1, 0),
            )
            is_quick = size * self.scorer.extension_work < QUICK_WORK
            work = self._grow(lists, given, anywhere, context, must_finish=True)
            return work + self._grow(lists, singles, anywhere, context, must_finish=is_quick)
        proposals = rotations(lists.sets, lists.leader, context.generation)
        quota, work = int(GROWTH_WORK * _effort(context)), 0
        for position in lists.positions:
            plan, proposals = Plan.of(size, *proposals, MIN_EXPANSIONS, quota), none
            work += self._grow(lists, plan, position, context, must_finish=False)
        return work

    def _first_sets(self, lists: Lists) -> tuple[Integers, Families]:
        """The required parents and the starting ones; on a small table, every set."""
        everyone, others = range(self.size), []
        if self.size <= MAX_ENUMERATED:
            others = [s for k in range(self.max_parents) for s in combinations(everyone, k + 1)]
        children = np.tile(self.variables, 2 + len(others))
        repeated = np.repeat(self._padded(lists, tuple(others)), self.size, axis=0)
        given = self._padded(lists, self.constraints.required + self.constraints.start)
        return children, np.vstack([given, repeated])

    def _grow(
        self, lists: Lists, plan: Plan, position: Places, context: ek.Context, must_finish: bool
    ) -> int:
        growth = Growth(
            lists.sets,
            lists.expanded,
            self.required,
            self.constraints.free,
            self.max_parents,
            position,
            context.generation + 1,
        )
        size, seeds = self.size, streams(context.rng, self.size)

        def grow_part(children: Integers) -> int:
            if context.expired() and not must_finish:
                return 0
            return grow(growth, plan, self.scorer.workspace, new_scratch(size), children, seeds)

        work = size * max(plan.quota, plan.least_expansions * self.scorer.extension_work)
        parts = np.array_split(self.variables, min(size, 4 + work // CALL_WORK))
        return sum(thread_map(grow_part, parts))

    def _search(
        self, sets: ParentSets, genome: Genome, solutions: list[Solutions], context: ek.Context
    ) -> tuple[list[Places], int]:
        """The first is only climbed from, whatever the time. Others are left out once it is up."""
        memberships, rng = index_memberships(sets), context.rng
        budget = int(SEARCH_WORK * self.size * _effort(context))
        walks = [
            new_walk(random_order(genome, solution, rng), stream, context.generation + 1)
            for solution, stream in zip(solutions, streams(rng, len(solutions)), strict=True)
        ]

        def search_from(number: int) -> int:
            if number == 0:
                return search(sets, memberships, walks[0], 0)
            return 0 if context.expired() else search(sets, memberships, walks[number], budget)

        work = thread_map(search_from, range(len(walks)))
        choices = [walk.state[CHOICE, :-1] for walk, done in zip(walks, work, strict=True) if done]
        return choices, sum(work)

    def _padded(self, lists: Lists, families: Parents) -> Families:
        return padded(families, self.size, lists.sets.members.shape[2])


def _combine(sets: ParentSets, first: Places, second: Places) -> Places:
    variables = np.arange(len(first))
    gains = sets.scores[variables, second] - sets.scores[variables, first]
    take = better_parts(_families(sets, first), _families(sets, second), gains)
    return np.where(take, second, first)


def _score(sets: ParentSets, choice: Places) -> float:
    return float(sets.scores[np.arange(len(choice)), choice].sum())


def _families(sets: ParentSets, choice: Places) -> Families:
    families: Families = sets.members[np.arange(len(choice)), choice]
    return families
