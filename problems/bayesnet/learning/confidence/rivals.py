"""Graphs that the data might as well have given, by perturb-and-MAP (Papandreou & Yuille 2011).

Each variable gets a list of good parent sets, as in the default search. For each rival, every set's
score gets Gumbel noise, and a short search over orders starts from the learned graph. For a fixed
order that draws exactly from the tempered posterior over the listed sets. No rival reads the rows.
"""

import attrs
import numpy as np

import edakit as ek
from edakit.arrays import Floats, Integers
from edakit.compiled import clock, streams
from edakit.dag import Sparse, topological_order
from edakit.parallel import thread_map
from problems.bayesnet.network.equivalence import neighbours_in
from problems.bayesnet.network.findings.assessment import Assessment
from problems.bayesnet.network.findings.subjects import costs_of
from problems.bayesnet.network.probabilities import Parents
from problems.bayesnet.ordering.listed.local_search import search
from problems.bayesnet.ordering.listed.memberships import index_memberships
from problems.bayesnet.ordering.listed.moves import CHOICE, ORDER, new_walk
from problems.bayesnet.ordering.listed.parent_sets import ParentSets, new_parent_sets
from problems.bayesnet.ordering.listed.search import RAMP, ListedSearch
from problems.bayesnet.ordering.traversal import Families, padded, positions_in
from problems.bayesnet.space.constraints import Constraints

TEMPERATURES, WIDTHS = (1.0, 1.5), (8, 25)
"""Of the noise, in nats, on tables up to and from so many variables. On wide tables 1 overclaims,
and 2 leaves many true arrows open. On narrow ones edges are cheap, and over 1 would invent them."""
MIN_SHIELD_COST = 6.0
"""Of an edge between a collider's parents. It turns one graph into six equivalent ones, each with a
draw of its own. At a narrow table's edge cost they would often win, and no collider be sure."""
ROUNDS = 3, 16  # of listing: the least and the most
RIVALS = 20, 100  # likewise
LISTING_SHARE, RIVALS_SHARE = 0.25, 0.25  # of the work that the search did
NEAR_MISSES, MAX_SHORTFALL = 3, 10.0  # for each variable; in nats
# Work, in rough nanoseconds.
WALK_WORK = 40_000  # for each variable of a rival
SET_WORK, EDGE_WORK, RIVAL_WORK = 100, 15_000, 400_000  # in numpy and Python


def rivals(
    assessment: Assessment,
    constraints: Constraints,
    work: int,
    listed: ParentSets | None,
    deadline: float,
) -> list[Parents]:
    """Within `work` and the deadline, if those allow the least numbers. The seed is fixed."""
    rng, halfway = np.random.default_rng(0), (clock() + deadline) / 2
    order = np.array(topological_order(assessment.parents))
    budget = int(LISTING_SHARE * work)
    sets = listed or _list_sets(assessment, constraints, order, budget, halfway, rng)
    choices = Choices(assessment, sets, _near_misses(assessment, constraints, order))
    count = int(np.clip(RIVALS_SHARE * work // choices.work, *RIVALS))
    generators = rng.spawn(count)

    def rival(number: int) -> Parents | None:
        if number >= RIVALS[0] and clock() >= deadline:
            return None
        return choices.graph(choices.draw(order, generators[number])[0])

    return [graph for graph in thread_map(rival, range(count)) if graph]


class Choices:
    """All variables' parent sets in one run of rows: those of the lists, then some `more`."""

    def __init__(
        self, assessment: Assessment, sets: ParentSets, more: dict[tuple[int, ...], float]
    ) -> None:
        """`more` has a score for each of its (child, parent, parent, ...)."""
        size, width = len(sets.counts), sets.members.shape[2]
        listed = np.nonzero(np.arange(sets.scores.shape[1]) < sets.counts[:, None])
        self.size, self.tolerance, self.ranks = size, sets.tolerance, listed[1]
        self.children = np.append(listed[0], np.array([family[0] for family in more], np.int64))
        self.members: Families = np.vstack(
            [sets.members[listed], padded(tuple(family[1:] for family in more), size, width)]
        )
        self.scores = np.append(sets.scores[listed], [*more.values()])
        rows, places = np.nonzero(self.members < size)
        parents = self.members[rows, places].astype(np.int64)
        surcharges = _surcharges(assessment, parents, self.children[rows])
        self.scores -= np.bincount(rows, surcharges, len(self.scores))
        self.barest = (sets.counts.cumsum() - 1)[self.children]  # the required parents alone
        self.temperatures = _temperatures(assessment)[self.children]
        edges = sum(map(len, assessment.parents))
        self.work = RIVAL_WORK + WALK_WORK * size + SET_WORK * len(self.scores) + EDGE_WORK * edges

    def draw(self, order: Integers, rng: np.random.Generator) -> tuple[Integers, Integers]:
        """Each variable's row in the best graph under new noise, and an order of that graph."""
        scores = self.scores + self.temperatures * rng.gumbel(size=len(self.scores))
        rows = np.flatnonzero(scores >= scores[self.barest])
        rows = rows[np.lexsort((rows == self.barest[rows], -scores[rows], self.children[rows]))]
        children = self.children[rows]
        counts = np.bincount(children)
        firsts = counts.cumsum() - counts
        places = children, np.arange(len(rows)) - firsts[children]
        sets = new_parent_sets(self.size, counts.max(), self.members.shape[1], self.tolerance)
        sets.members[places], sets.scores[places] = self.members[rows], scores[rows]
        sets.counts[:] = counts
        walk = new_walk(order, streams(rng, 1)[0], 1)
        search(sets, index_memberships(sets), walk, WALK_WORK * self.size)
        return rows[firsts + walk.state[CHOICE, :-1]], walk.state[ORDER, :-1].astype(np.int64)

    def graph(self, rows: Integers) -> Parents:
        families = self.members[rows]
        sizes = (families < self.size).sum(axis=1).tolist()
        return tuple(tuple(row[:size]) for row, size in zip(families.tolist(), sizes, strict=True))


def _surcharges(assessment: Assessment, parents: Integers, children: Integers) -> Floats:
    """For blanks and shields; and up to the default costs, or AIC's chance edges look sure."""
    usual, own = (costs_of(assessment.table, score) for score in (Sparse(), assessment.score))
    more = np.maximum(usual.between(parents, children) - own.between(parents, children), 0)
    if usual.edge < MIN_SHIELD_COST:
        size, neighbours = len(assessment.parents), neighbours_in(assessment.parents)
        is_shield = np.zeros((size, size), np.bool_)
        for family in assessment.parents:
            for one in family:
                is_shield[one, [*set(family) - neighbours[one]]] = True
        more += (MIN_SHIELD_COST - usual.edge) * is_shield[parents, children]
    inflations = assessment.inflations(parents, children)
    return np.asarray(assessment.surcharges(parents, children) + more * inflations)


def _temperatures(assessment: Assessment) -> Floats:
    """Higher for a variable whose edges rest on fillings, or on rows that share a subject."""
    size = len(assessment.parents)
    families = [(child, *family) for child, family in enumerate(assessment.parents)]
    children = np.repeat(np.arange(size), [*map(len, families)])
    members = np.concatenate(families)
    worths = 1 / assessment.inflations(members, children)
    ends = np.append(members, children)
    usual = np.interp(size, WIDTHS, TEMPERATURES)
    return np.asarray(usual * np.bincount(ends) / np.bincount(ends, np.tile(worths, 2)))


def _list_sets(
    assessment: Assessment,
    constraints: Constraints,
    order: Integers,
    budget: int,
    deadline: float,
    rng: np.random.Generator,
) -> ParentSets:
    """Each round looks for sets that suit the learned graph's order, and a rival's."""
    lister = ListedSearch(assessment.scorer, attrs.evolve(constraints, start=assessment.parents))
    lists, work, (least, most) = lister.begin(), 0, ROUNDS
    learned = np.array([assessment.scorer.family(*each) for each in enumerate(assessment.parents)])
    for number in range(most):
        work += lister.find_sets(lists, ek.Context(None, rng, generation=RAMP + number))
        if number + 1 == most or (number + 1 >= least and (work >= budget or clock() >= deadline)):
            break
        choices = Choices(assessment, lists.sets, {})
        rows, other_order = choices.draw(order, rng)
        lists.leader = choices.ranks[rows].astype(np.int32)
        # A full list forgets its stalest set, which must not be a learned one or the rival's.
        is_used = np.abs(lists.sets.scores - learned[:, None]) <= lists.sets.tolerance
        is_used[lister.variables, lists.leader] = True
        lists.sets.last_used[is_used] = RAMP + number + 1
        lists.positions = [positions_in(other_order), positions_in(order)]
        work += 2 * choices.work
    return lists.sets


def _near_misses(
    assessment: Assessment, constraints: Constraints, order: Integers
) -> dict[tuple[int, ...], float]:
    """The learned families with one more parent that does not quite pay. Lists leave those out."""
    scorer, position, found = assessment.scorer, positions_in(order)[:-1], {}
    for child, family in enumerate(assessment.parents):
        if len(family) < constraints.max_parents:
            scores = scorer.extensions(child, family)
            shortfalls = scorer.family(child, family) - scores
            is_open = constraints.free[child] & (position < position[child])
            near = np.flatnonzero(is_open & (shortfalls >= 0) & (shortfalls < MAX_SHORTFALL))
            for parent in near[np.argsort(shortfalls[near], kind="stable")[:NEAR_MISSES]].tolist():
                found[(child, *family, parent)] = float(scores[parent])
    return found
