"""The parameter-less population pyramid, after Goldman and Punch (2014), in wide batches."""

import math
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from edakit.algorithms.base import Algorithm
from edakit.algorithms.pyramid.climbers import CLIMBING, Climbers, fill_trials, take_best
from edakit.algorithms.pyramid.levels import MAX_LEVELS, Levels
from edakit.arrays import Solutions
from edakit.cache import Cache, withdraw
from edakit.checks import having, number, whole
from edakit.compiled import streams
from edakit.context import Context
from edakit.models.categorical.linkage_tree.model import FittedLinkage, FittedTree, LinkageTree
from edakit.operators.novelty import Novelty
from edakit.population import Population, Proposal
from edakit.storage import stored

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


# In a nearly exhausted space, stage after stage has nothing new to try.
MAX_STAGES_A_BATCH = 16

MIN_CONTRARY = 0.1  # of the share that is allowed, so that the evidence keeps coming
FULL_LEAD = 0.6  # contrary starts get all of it if they win four comparisons in five
PATIENT_FOR_A_TARGET = 500_000  # evaluations
NOBODY = -1


@stored("pyramid.ascent")
@attrs.define
class Ascent:
    """One solution's way up: passes of single changes, then one mix with each level."""

    is_contrary: bool = False
    passes: int = 1


@stored("pyramid")
@attrs.define
class PyramidState:
    levels: Levels
    climbers: Climbers
    ascents: list[Ascent] = attrs.Factory(list)  # one for each climber
    known: Population | None = None
    ended: int = 0
    second_passes: int = 0
    useful_second_passes: int = 0
    plain_fitness: float = -math.inf  # where the latest climb from a random start ended
    contrary_climbs: int = 0
    contrary_lead: int = 0  # those that ended above that climb, less those that ended below


@attrs.frozen
class FittedPyramid:
    """What a pyramid has learned.

    Attributes:
        levels: The number of solutions on each level, from the bottom.
        tree: The bottom level's linkage tree.
    """

    levels: list[int]
    tree: FittedTree

    def likeliest(self) -> Any:
        """The likeliest solution under the bottom level's tree."""
        return self._fitted().likeliest()

    def plot(self, axes: "Axes | None" = None) -> "Figure":
        """Draws the bottom level's tree, on `axes` or on a new figure, and returns the figure."""
        return self._fitted().plot(axes)

    def _fitted(self) -> FittedLinkage:
        if not isinstance(self.tree, FittedLinkage):
            raise ValueError("the pyramid has no model yet: the run ended in its first climb")
        return self.tree


@attrs.frozen
class Pyramid(Algorithm[PyramidState]):
    """The parameter-less population pyramid.

    It climbs from a random solution, and then copies linked groups into it from each level in turn.

    A solution joins the bottom level after its climb, and the next level after each mix that
    improves it.

    Args:
        model: Finds the linked groups of each level.
        batch: The solutions in each generation. The cache holds none of them.
        contrary: The largest share of the climbs that start away from the labels that earlier
            climbs ended on. They get that share only while they end higher than the others.
        cache: How many evaluations the run remembers.

    >>> import edakit as ek
    >>> ek.maximize(sum, ek.Binary(30), ek.Pyramid(), target=30, seed=1).value
    30.0
    """

    model: LinkageTree = attrs.field(default=LinkageTree(), validator=having("learn"))
    batch: int = attrs.field(default=32, validator=whole())
    contrary: float = attrs.field(default=0.5, validator=number(0, 1))
    cache: int = attrs.field(default=2**20, validator=whole(0))

    def begin(self, context: Context) -> PyramidState:
        space = context.label_space
        context.check_room(self.batch, kept=MAX_LEVELS)
        levels = Levels(np.empty((0, 0, len(space)), space.dtype))
        return PyramidState(levels, Climbers.blank(0, space))

    def adopt(self, state: PyramidState, population: Population, context: Context) -> None:
        known = population if state.known is None else population + state.known
        state.known = known.best(self.batch)  # a longer list would leave no time for new starts

    def propose(self, state: PyramidState, context: Context) -> Proposal:
        """The memo holds the climber that each row is a trial of."""
        space, cache, levels = context.label_space, context.cache or Cache(0), state.levels
        # One climber ends soonest, and many judge fewer moves from a stale solution.
        width = math.isqrt(1 + min(state.ended, 2 * self.batch))
        trials = np.empty((self.batch, len(space)), space.dtype)
        owners, stream = np.empty(self.batch, np.int64), streams(context.rng, 1)[0]
        cache.make_room(self.batch)
        climber = filled = stages = 0
        while stages < MAX_STAGES_A_BATCH:
            climber, filled = fill_trials(
                state.climbers,
                climber,
                width,
                space.sizes,
                levels.solutions,
                levels.counts,
                cache.keys,
                cache.slots,
                cache.count,
                stream,
                trials,
                owners,
                filled,
            )
            if filled == self.batch:
                break
            if climber == len(state.ascents):
                state.climbers = state.climbers.with_another(space)
                state.ascents.append(self._ascend(state, climber, context))
            else:
                stages += 1
                self._next_stage(state, climber, context)
        withdraw(cache.keys, cache.slots, cache.count, filled)
        if filled < self.batch:
            trials[filled:] = space.random(self.batch - filled, context.rng)
            owners[filled:] = NOBODY
            trials = Novelty().mutate(trials, context)
        return Proposal(trials, owners)

    def learn(self, state: PyramidState, population: Population, context: Context) -> None:
        owners = population.memo
        ranking = (-population.fitness).argsort(kind="stable")
        take_best(state.climbers, population.solutions, population.fitness, owners, ranking)

    def settled(self, state: PyramidState, context: Context) -> bool:
        """A target says that there is more to find, and a pyramid can be long between two gains."""
        found_at = context.best.evaluations if context.best else 0
        patience = max(PATIENT_FOR_A_TARGET, 2 * found_at) if context.has_target else 0
        has_climbed = state.ended > 0 or not context.sweep
        return (
            has_climbed
            and context.evaluations - found_at >= patience
            and super().settled(state, context)
        )

    def inspect(self, state: PyramidState, context: Context) -> FittedPyramid:
        levels = state.levels
        if not levels:
            return FittedPyramid([], FittedTree([], []))
        bottom = levels.members(0).copy()
        # Looking at a run must not draw from its generator.
        tree = self.model.learn(bottom, np.random.default_rng(0))
        fitted = LinkageTree().fitted(bottom, tree, context.label_space)
        return FittedPyramid(levels.counts[: len(levels)].tolist(), fitted)

    def _ascend(self, state: PyramidState, climber: int, context: Context) -> Ascent:
        """Start a climber anew, from a known solution if one is left."""
        space, rng, ascent = context.label_space, context.rng, Ascent()
        if state.known:
            start, fitness = state.known.solutions[0], float(state.known.fitness[0])
            state.known = state.known[1:]
        else:
            start, fitness = space.random(1, rng)[0], math.nan
            lead = (state.contrary_lead + 1) / (state.contrary_climbs + 1)
            earned = min(max(lead / FULL_LEAD, MIN_CONTRARY), 1)
            if state.levels and rng.random() < self.contrary * earned:
                start, ascent.is_contrary = (
                    _away_from(state.levels.members(0), start, context),
                    True,
                )
        state.climbers.start_at(climber, start, fitness)
        state.climbers.start_pass(climber, rng)
        return ascent

    def _next_stage(self, state: PyramidState, climber: int, context: Context) -> None:
        """After a pass or a mix comes another pass, a mix with the next level, or a new start."""
        climbers, levels, ascent = state.climbers, state.levels, state.ascents[climber]
        level, has_improved = int(climbers.levels[climber]), bool(climbers.has_improved[climber])
        if level == CLIMBING:
            if _climbs_again(state, ascent, has_improved, context.rng):
                climbers.start_pass(climber, context.rng)
                return
            _compare_starts(state, ascent, float(climbers.fitness[climber]))
        height = len(levels)
        if level == CLIMBING or has_improved:
            levels.join(level + 1, climbers.solutions[climber])
        if level + 1 < height:
            groups = levels.groups_of(level + 1, self.model, context.rng)
            climbers.start_mix(climber, level + 1, groups)
        else:
            state.ended += 1
            state.ascents[climber] = self._ascend(state, climber, context)


def _away_from(optima: Solutions, start: Solutions, context: Context) -> Solutions:
    """Draws a label again where the start has that of a random local optimum."""
    usual = optima[context.rng.integers(len(optima), size=len(start)), np.arange(len(start))]
    return np.where(start == usual, context.space.random(1, context.rng)[0], start)


def _compare_starts(state: PyramidState, ascent: Ascent, fitness: float) -> None:
    if ascent.is_contrary:
        state.contrary_climbs += 1
        state.contrary_lead += (fitness > state.plain_fitness) - (fitness < state.plain_fitness)
    else:
        state.plain_fitness = fitness


def _climbs_again(
    state: PyramidState, ascent: Ascent, has_improved: bool, rng: np.random.Generator
) -> bool:
    """Passes repeat while they improve. Often one is enough: a second runs as often as it helps."""
    chance = 1.0
    if ascent.passes == 1:
        chance = (state.useful_second_passes + 1) / (state.second_passes + 1)
    elif ascent.passes == 2:
        state.second_passes += 1
        state.useful_second_passes += has_improved
    ascent.passes += 1
    return has_improved and rng.random() < chance
