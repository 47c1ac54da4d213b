"""The parameter-less population pyramid, after Goldman and Punch (2014), in wide batches."""

import math

import attrs
import numpy as np

from edakit.algorithms.base import Algorithm
from edakit.algorithms.pyramid.climber import Climber
from edakit.algorithms.pyramid.moves import group_moves, single_moves
from edakit.arrays import Solutions
from edakit.checks import having, number, whole
from edakit.context import Context
from edakit.models.categorical.linkage_tree.model import FittedTree, LinkageTree, describe
from edakit.operators.novelty import Novelty
from edakit.population import Population, Proposal
from edakit.storage import Migration, stored

# A level keeps its latest solutions only, so memory is bounded.
MAX_LEVELS = 32
MIN_LEVEL_ROWS, MAX_LEVEL_ROWS = 16, 2048
LEVEL_CELLS = 2**22
MAX_KNOWN = 64  # known solutions to climb from, so that a long list leaves time for new starts

# One lane ends soonest, and many lanes judge fewer moves from a stale solution. So a lane is
# added for every few that have ended, until each has only a few rows of the batch.
ENDED_PER_LANE = 3
ROWS_PER_LANE = 4

# In a nearly exhausted space, stage after stage has nothing new to try.
MAX_STAGES_A_BATCH = 16


@stored(
    "pyramid.lane",
    Migration("edakit.algorithms.pyramid:Lane", removed=("rows",), memo=lambda old, _: old["rows"]),
)
@attrs.define
class Lane:
    """One solution's way up: passes of single changes, then one mix with each level."""

    climber: Climber
    passes: int = 1
    level: int = -1


@stored(
    "pyramid",
    Migration(
        "edakit.algorithms.pyramid:Levels",
        memo=lambda old, rows: [(lane.climber, rows(lane)) for lane in old["lanes"] if rows(lane)],
    ),
)
@attrs.define
class Levels:
    solutions: list[Solutions] = attrs.Factory(list)
    lanes: list[Lane] = attrs.Factory(list)
    known: Population | None = None
    ended: int = 0
    second_passes: int = 0
    useful_second_passes: int = 0


@attrs.frozen
class FittedPyramid:
    """The number of solutions on each level, from the bottom, and the bottom level's tree."""

    levels: list[int]
    tree: FittedTree


@attrs.frozen
class Pyramid(Algorithm[Levels]):
    """Climbs from a random solution, then copies linked groups into it from level after level.

    A solution joins the bottom level after its climb, and the next level after each mix that
    improves it. Every generation has `batch` solutions that the cache does not hold. The share
    `contrary` of the climbs starts away from the labels that earlier climbs ended on.

    >>> import edakit as ek
    >>> ek.maximize(sum, ek.Binary(30), ek.Pyramid(), target=30, seed=1).value
    30.0
    """

    model: LinkageTree = attrs.field(default=LinkageTree(), validator=having("learn"))
    batch: int = attrs.field(default=32, validator=whole())
    contrary: float = attrs.field(default=0.5, validator=number(0, 1))
    cache: int = attrs.field(default=2**20, validator=whole(0))

    def begin(self, context: Context) -> Levels:
        context.check_room(self.batch, kept=MAX_LEVELS * MIN_LEVEL_ROWS)
        return Levels()

    def adopt(self, state: Levels, population: Population, context: Context) -> None:
        known = population if state.known is None else population + state.known
        state.known = known.best(MAX_KNOWN)

    def propose(self, state: Levels, context: Context) -> Proposal:
        """The memo lists the climbers whose trials these are, with the number of each one's."""
        width = min(1 + state.ended // ENDED_PER_LANE, self.batch // ROWS_PER_LANE)
        parts: list[Solutions] = []
        memo: list[tuple[Climber, int]] = []
        room, stages = self.batch, 0
        while room and stages < MAX_STAGES_A_BATCH:
            if len(parts) == len(state.lanes):
                state.lanes.append(Lane(self._climber(state, context)))
            lane = state.lanes[len(parts)]
            share = math.ceil(room / max(1, width - len(parts)))
            trials = lane.climber.trials(share, context)
            if len(trials):
                parts.append(trials)
                memo.append((lane.climber, len(trials)))
                room -= len(trials)
                continue
            stages += 1
            if not _climb_again(state, lane, context) and not self._mix(state, lane, context):
                del state.lanes[len(parts)]
                state.ended += 1
        if room:
            parts.append(context.label_space.random(room, context.rng))
        return Proposal(Novelty().mutate(np.concatenate(parts), context), memo)

    def learn(self, state: Levels, population: Population, context: Context) -> None:
        first = 0
        for climber, rows in population.memo:
            climber.learn(population[first : first + rows])
            first += rows

    def inspect(self, state: Levels, context: Context) -> FittedPyramid:
        if not state.solutions:
            return FittedPyramid([], FittedTree([], []))
        # Looking at a run must not draw from its generator.
        tree = self.model.learn(state.solutions[0], np.random.default_rng(0))
        return FittedPyramid(list(map(len, state.solutions)), describe(tree, context.label_space))

    def _climber(self, state: Levels, context: Context) -> Climber:
        space, rng = context.label_space, context.rng
        if state.known:
            solution, fitness = state.known.solutions[0], float(state.known.fitness[0])
            state.known = state.known[1:]
            return Climber(solution, fitness, single_moves(solution, space, rng))
        start = space.random(1, rng)
        if state.solutions and rng.random() < self.contrary:
            optima = state.solutions[0]
            usual = optima[rng.integers(len(optima), size=len(space)), np.arange(len(space))]
            start = np.where(start == usual, space.random(1, rng), start)
        solution = Novelty().mutate(start, context)[0]
        return Climber(solution, math.nan, single_moves(solution, space, rng), bundle=solution)

    def _mix(self, state: Levels, lane: Lane, context: Context) -> bool:
        """Go up a level and take on its moves, unless the lane has reached the top."""
        climber, height = lane.climber, len(state.solutions)
        lane.level += 1
        if (lane.level == 0 or climber.improved) and lane.level < MAX_LEVELS:
            _join(state.solutions, lane.level, climber.solution)
        if lane.level >= height:
            return False
        donors = state.solutions[lane.level]
        tree = self.model.learn(donors, context.rng)
        climber.take_on(group_moves(climber.solution, tree, donors, context.rng))
        return True


def _climb_again(state: Levels, lane: Lane, context: Context) -> bool:
    """Passes repeat while they improve. Often one is enough: a second runs as often as it helps."""
    if lane.level >= 0:
        return False
    climber, chance = lane.climber, 1.0
    if lane.passes == 1:
        chance = (state.useful_second_passes + 1) / (state.second_passes + 1)
    elif lane.passes == 2:
        state.second_passes += 1
        state.useful_second_passes += climber.improved
    if not climber.improved or context.rng.random() >= chance:
        return False
    lane.passes += 1
    climber.take_on(single_moves(climber.solution, context.label_space, context.rng))
    return True


def _join(levels: list[Solutions], level: int, solution: Solutions) -> None:
    if level == len(levels):
        levels.append(np.empty((0, len(solution)), solution.dtype))
    rows = min(max(LEVEL_CELLS // len(solution), MIN_LEVEL_ROWS), MAX_LEVEL_ROWS)
    levels[level] = np.concatenate([levels[level][1 - rows :], solution[None]])
