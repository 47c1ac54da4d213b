"""One generation of the search: walk from the best graph and from sampled ones, and combine.

Work is counted in rough nanoseconds and never timed, so that a seed repeats a run.
"""

import math
import threading
from functools import reduce
from typing import NamedTuple

import attrs
import numpy as np

import edakit as ek
from edakit.arrays import Floats, Integers, Solutions, Words
from edakit.compiled import streams
from edakit.dag import FamilyScorer, MixedScorer
from edakit.parallel import thread_map
from edakit.storage import stored
from problems.bayesnet.ordering.encoding import Encoding
from problems.bayesnet.ordering.refitted.grow_shrink import Rules
from problems.bayesnet.ordering.refitted.local_search import (
    KICKS,
    USUAL_REACH,
    advance,
    new_schedule,
    wind_up,
    work_of,
)
from problems.bayesnet.ordering.refitted.memo import Memo, new_memo
from problems.bayesnet.ordering.refitted.moves import MIN_GAIN
from problems.bayesnet.ordering.refitted.start import first_families, pivoted_order
from problems.bayesnet.ordering.refitted.walk import new_walk
from problems.bayesnet.ordering.stopping import CALL_WORK, SECOND, Improved
from problems.bayesnet.ordering.traversal import (
    Families,
    better_parts,
    finishing_order,
    random_order,
)
from problems.bayesnet.space.constraints import Constraints
from problems.bayesnet.space.genome import Genome, Graph

MAX_ADDED_PARENTS = 127  # enough for the total of a long questionnaire
SLOTS_A_PARENT = 2  # for the best graph and the next; others differ from these in few parents
MAX_WALK_WORK = 4 * SECOND  # a checkpoint or a target has to wait for it
# For each variable: a walk starts no further kick past the first, and a generation has so many
# walks from samples as fit the second.
KICKING_WORK, SAMPLED_WORK = SECOND // 400, SECOND // 200
MIN_WORK = SECOND // 200  # a variable; the best graph mostly comes in a fifth of this
SETUP_WORK = 300_000  # of a walk, in Python
# Of the walks from the best graph. The second frees a large family that is far astray.
REACHES = USUAL_REACH, 10 * USUAL_REACH
KICKS_A_VARIABLE = 0.5  # in a walk; 0.25 to 3 did alike


class Start(NamedTuple):
    order: Integers
    solution: Solutions  # its edges are the first parents to try
    reach: float = USUAL_REACH


class Outcome(NamedTuple):
    families: Families
    scores: Floats
    work: int

    @property
    def score(self) -> float:
        return float(self.scores.sum())


@stored("order-search.refitted")
@attrs.define
class Effort:
    first_walk: int = 0  # its work, and about that of a walk from any poor graph


class RefittedSearch:
    def __init__(self, scorer: FamilyScorer, plain: MixedScorer, constraints: Constraints) -> None:
        """`plain` is the scorer, or the one whose costs it raises for clusters."""
        self.scorer, self.plain, self.size = scorer, plain, len(scorer)
        self.empty_score = scorer.graph([()] * self.size)
        largest = max(map(len, constraints.start)) + MAX_ADDED_PARENTS
        max_parents = min(constraints.max_parents, self.size - 1, largest)
        is_given, required = np.arange(self.size) >= constraints.present, constraints.required
        self.rules = Rules(
            constraints.free, Graph.of(required), max_parents, plain.design.line_cost, is_given
        )
        self.present = constraints.present
        self.min_work = MIN_WORK * self.present // self.size
        self.idle_memos: list[Memo] = []
        self.slots = min(self.size, SLOTS_A_PARENT * largest)

    def begin(self) -> Effort:
        return Effort()

    def improve(
        self, effort: Effort, encoding: Encoding, solutions: Solutions, context: ek.Context
    ) -> Improved:
        genome, best = encoding.genome, context.best
        own, others = self._starts(effort, genome, solutions, context)
        outcomes = self._walks(genome, own + others, context)
        work = sum(outcome.work for outcome in outcomes)
        effort.first_walk = effort.first_walk or outcomes[0].work
        overall = reduce(_combine, sorted(outcomes, key=lambda each: -each.score))
        # Bringing back an old best would undo a spread.
        graphs = sorted(outcomes[len(own) :], key=lambda each: -each.score)
        if not best or not graphs or overall.score > best.value + MIN_GAIN:
            graphs = [overall, *graphs][: len(solutions)]
        if best:
            encoding.keep(best.solution, context.generation)
        improved = np.stack([encoding.encode(each.families, context.generation) for each in graphs])
        # The gain over no edges, unlike the score, does not depend on the columns' units.
        return Improved(improved, overall.score - self.empty_score, work)

    def _starts(
        self, effort: Effort, genome: Genome, solutions: Solutions, context: ek.Context
    ) -> tuple[list[Start], list[Start]]:
        """Those that carry on from the best graph so far, and those of the model's samples.

        Their numbers grow with the generations, so that an easy target is met early.
        """

        def start(solution: Solutions, reach: float = USUAL_REACH) -> Start:
            return Start(random_order(genome, solution, context.rng), solution, reach)

        known = [context.best.solution] if context.best else []
        if not effort.first_walk:
            order, _ = finishing_order(
                self.rules.required, pivoted_order(self.plain.correlations, self.plain.rows)
            )
            return [Start(order, np.zeros_like(solutions[0])), *map(start, known)], []
        own = [start(best, reach) for best in known for reach in REACHES[: context.generation]]
        samples = min(
            max(0, context.generation - 1),
            min(SAMPLED_WORK * self.present, MAX_WALK_WORK // 2) // effort.first_walk,
        )
        return own, list(map(start, solutions[:samples]))

    def _walks(self, genome: Genome, starts: list[Start], context: ek.Context) -> list[Outcome]:
        """The first gives a graph whatever the time. Others are left out once it is up."""
        seeds, is_abandoned = streams(context.rng, len(starts)), threading.Event()

        def walk_from(number: int) -> Outcome | None:
            if number and (context.expired() or is_abandoned.is_set()):
                return None
            return self._walk(genome, starts[number], seeds[number], context, is_abandoned)

        try:
            return [outcome for outcome in thread_map(walk_from, range(len(starts))) if outcome]
        finally:
            is_abandoned.set()  # after Ctrl-C, the other threads must not go on

    def _walk(
        self,
        genome: Genome,
        start: Start,
        stream: Words,
        context: ek.Context,
        is_abandoned: threading.Event,
    ) -> Outcome:
        edges = np.flatnonzero(start.solution)
        parents, children = np.array([genome.parents[edges], genome.children[edges]], np.int64)
        order = start.order[np.argsort(~self.rules.is_given[start.order], kind="stable")]
        families = first_families(self.rules, order, parents, children)
        try:
            memo = self.idle_memos.pop()
        except IndexError:
            memo = new_memo(self.size)
        walk = new_walk(self.rules, order, families, stream, memo)
        schedule, work = new_schedule(math.ceil(KICKS_A_VARIABLE * self.size), start.reach), 0
        while not advance(
            walk,
            self.scorer.workspace,
            schedule,
            work + min(CALL_WORK, KICKING_WORK * self.present),
        ):
            work = work_of(walk)
            if work >= KICKING_WORK * self.present:
                schedule[KICKS] = 0
            if work >= MAX_WALK_WORK or context.expired() or is_abandoned.is_set():
                wind_up(schedule)
        sizes = walk.families[:, :1]
        members = walk.families[:, 1 : 1 + sizes.max()]
        rows = np.where(np.arange(members.shape[1]) < sizes, members, self.size)
        work = SETUP_WORK + work_of(walk)
        self.idle_memos.append(memo)
        return Outcome(rows.astype(np.uint16), walk.scores, work)


def _combine(first: Outcome, second: Outcome) -> Outcome:
    take = better_parts(first.families, second.families, second.scores - first.scores)
    size, width = len(take), max(first.families.shape[1], second.families.shape[1])
    families = np.full((size, width), size, np.uint16)
    for outcome, taken in (first, ~take), (second, take):
        families[taken, : outcome.families.shape[1]] = outcome.families[taken]
    return Outcome(families, np.where(take, second.scores, first.scores), first.work + second.work)
